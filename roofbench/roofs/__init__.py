"""Roofs and their geometry. Imports no other part of the benchmark."""
