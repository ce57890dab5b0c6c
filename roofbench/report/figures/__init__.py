"""The figures: sheets of houses or floorplans, and charts."""
