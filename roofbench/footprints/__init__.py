"""Footprints, and the geometry that puts a roof on one. The task is ours, not the paper's."""
