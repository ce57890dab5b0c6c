"""The store of runs: their records, their layout, and their scores."""
