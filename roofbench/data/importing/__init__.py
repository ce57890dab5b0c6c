"""Real roofs from meshes and city models: file -> buildings -> surfaces -> fitted primitives."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.roofs.surface import Surface


def read_surfaces(
    path: Path | str, scale: float | None = None, up: str | None = None, in_place: bool = False
) -> Iterator[Surface]:
    """Each building's roof, unfitted. Buildings and files that cannot be used are named on standard error."""
    from roofbench.data.importing.building import NOT_READ, Building, Rejected, note, nothing_usable
    from roofbench.data.importing.read.reading import read_buildings
    from roofbench.data.importing.read.surfaces import roof_surface
    from roofbench.roofs.polygons import surface_of

    used, skipped = 0, []
    for building in read_buildings(Path(path), scale, up):
        shape = roof_surface(building, in_place) if isinstance(building, Building) else building
        if not isinstance(shape, Rejected):
            used += 1
            yield surface_of(shape)
        elif shape.reason == NOT_READ:
            note(f"Skipped {shape}")
        else:
            skipped.append(shape)
    if not used:
        raise nothing_usable(skipped)
    for rejected in skipped:
        note(f"Skipped {rejected}")
    if skipped:
        note(f"{path}: skipped {len(skipped):,} of {used + len(skipped):,} buildings")


def surface_of_mesh(
    id: str,
    vertices: ArrayLike,
    faces: np.ndarray | Sequence[Sequence[int]],
    up: str = "z",
    in_place: bool = False,
) -> Surface:
    """The roof of one house in memory, as `read_surfaces` would give it. Faces list vertex numbers from 0."""
    from roofbench.data.importing.building import Rejected
    from roofbench.data.importing.faces import Faces
    from roofbench.data.importing.read.mesh import Mesh
    from roofbench.data.importing.read.meshes import building_of
    from roofbench.data.importing.read.surfaces import roof_surface
    from roofbench.data.importing.read.up_axis import FRAMES, upright

    if up not in FRAMES:
        raise unknown_name("up axis", up, FRAMES)
    try:
        points = np.asarray(vertices, dtype=float)
        if points.shape[1:] != (3,):
            raise ValueError(f"its vertices have the shape {points.shape}, not (n, 3)")
        polygons = Faces.of_corners(*Mesh.of_polygons(id, points, faces)[1:])
    except (RoofbenchError, TypeError, ValueError) as error:
        raise RoofbenchError(f"the mesh {id[:80]!r}: {error}") from error
    building = building_of(id, "", upright(polygons, up))
    surface = building if isinstance(building, Rejected) else roof_surface(building, in_place)
    if isinstance(surface, Rejected):
        raise RoofbenchError(f"the mesh {id[:80]!r}: {surface.detail}")
    return surface
