"""Methods that put roofs on footprints. Other packages add theirs through `roofbench.methods.footprints`."""

import functools
import importlib.metadata

_OWN = {"learned": "learned.model", "skeleton": "skeleton", "nearest": "nearest", "gable-rule": "gable_rule"}


@functools.cache
def method_modules() -> dict[str, str]:
    """Each method's name, and the module that holds its class as `METHOD`."""
    added = {point.name: point.module for point in importlib.metadata.entry_points(group=__name__)}
    return added | {name: f"{__name__}.{module}" for name, module in _OWN.items()}
