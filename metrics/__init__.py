"""Scores for sets of roofs and images."""
