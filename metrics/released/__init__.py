"""The distance between two roofs that the authors' code computes, and a fast search by it."""
