"""The methods. Each public module or package here is one, under its own name, with its class as `METHOD`.

Other packages add theirs through the entry-point group `roofbench.methods`. Listing them imports no torch.
"""

import functools
import importlib.metadata
import pkgutil

_NOT_ROOF_METHODS = ("shared", "kernels", "floorplans", "footprints")


@functools.cache
def method_modules() -> dict[str, str]:
    """Each method's name, and the module that holds it."""
    added = {point.name: point.module for point in importlib.metadata.entry_points(group=__name__)}
    names = (found.name for found in pkgutil.iter_modules(__path__) if found.name not in _NOT_ROOF_METHODS)
    return added | {name.replace("_", "-"): f"{__name__}.{name}" for name in names if name[0] != "_"}
