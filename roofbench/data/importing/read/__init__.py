"""From files to buildings, and from a building to its roof as it is seen from above."""
