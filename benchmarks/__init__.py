"""What each table runs, at which budget, and the figures that the papers give."""
