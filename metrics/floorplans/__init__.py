"""The metrics for floorplans. The references are true plans, and each sample has the id of its plan."""

from roofbench.floorplans.file import plans_digest as digest_of

__all__ = ["digest_of"]
