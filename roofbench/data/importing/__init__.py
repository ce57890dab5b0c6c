"""Real roofs from meshes and city models: file -> buildings -> surfaces -> fitted primitives."""

import sys
from collections.abc import Iterator
from pathlib import Path

from roofbench.roofs.surface import Surface


def read_surfaces(path: Path | str, scale: float | None = None, up: str | None = None) -> Iterator[Surface]:
    """Each building's roof, unfitted. Those that cannot be used are named and counted on standard error."""
    from roofbench.data.authors import holds_authors_houses, read_authors
    from roofbench.data.importing.building import Building, Rejected, nothing_usable
    from roofbench.data.importing.read.reading import read_buildings
    from roofbench.data.importing.read.surfaces import roof_surface
    from roofbench.roofs.polygons import surface_of

    if holds_authors_houses(Path(path)):
        yield from map(surface_of, read_authors(path))
        return
    used, skipped = 0, []
    for building in read_buildings(Path(path), scale, up):
        surface = roof_surface(building) if isinstance(building, Building) else building
        if isinstance(surface, Rejected):
            skipped.append(surface)
        else:
            used += 1
            yield surface
    if not used:
        raise nothing_usable(skipped)
    for rejected in skipped:
        print(f"Skipped {rejected}", file=sys.stderr)
    if skipped:
        print(f"{path}: skipped {len(skipped):,} of {used + len(skipped):,} buildings", file=sys.stderr)
