"""The metrics for footprints. The references are true roofs, and each sample holds the answers for one."""

from roofbench.footprints.answers import items_digest as digest_of

__all__ = ["digest_of"]
