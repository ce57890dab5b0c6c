import numpy as np
import pytest
import shapely
import trimesh

from roofbench.roofs.mesh import solid_of
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import WALL_HEIGHT
from roofbench.roofs.surface import Facet, Surface
from tests.geometry import houses
from tests.geometry.houses import wild_roofs


def mesh_of(shape):
    """Vertices are merged by position, as a reader would."""
    solid = solid_of(shape)
    return trimesh.Trimesh(solid.vertices.round(6), solid.triangles()[0])


@pytest.mark.parametrize(
    ("shape", "volume", "euler_number"),
    [
        (houses.GABLE, 16 * 8 * (2 + 2), 2),
        (houses.STAGGERED, 16 * 8 * (2 + 2), 2),
        (houses.COURTYARD, (20**2 - 8**2) * (2 + 1.5), 0),
        (houses.CORNER_TO_CORNER, 2 * 8 * 4 * (2 + 1), 2),
    ],
    ids=["gable", "staggered", "courtyard", "corner to corner"],
)
def test_volumes_worked_by_hand(shape, volume, euler_number):
    mesh = mesh_of(shape)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(volume, abs=1e-4)
    assert mesh.euler_number == euler_number


def test_walls_close_the_eaves_and_gables_and_face_outwards():
    solid = solid_of(houses.GABLE)
    triangles, faces = solid.triangles()
    mesh = trimesh.Trimesh(solid.vertices, triangles, process=False)
    kinds = np.array([face.kind for face in solid.faces])[faces]
    assert mesh.area_faces[kinds == "wall"].sum() == pytest.approx(2 * (16 + 8) * 2 + 2 * 16)
    for kind, up in (("roof", 0.5**0.5), ("wall", 0), ("ground", -1)):
        assert mesh.face_normals[kinds == kind, 2] == pytest.approx(up)


def test_every_wild_roof_closes_around_its_whole_volume():
    drawn = wild_roofs(4000)
    # These once pinched at a hairline, crossed a step or lost a face to snapping.
    for shape in drawn[:400] + [drawn[index] for index in (1161, 1174, 1252, 2417, 2926, 3744, 3860, 3920)]:
        facets = surface_of(shape).facets
        volume = 0
        for facet in facets:
            triangles = shapely.constrained_delaunay_triangles(
                shapely.Polygon(facet.rings[0], facet.rings[1:])
            )
            for triangle in triangles.geoms:
                volume += triangle.area * (np.mean(triangle.exterior.coords[:3], axis=0)[2] + WALL_HEIGHT)
        if volume > 0.1:
            mesh = mesh_of(shape)
            assert mesh.is_volume, shape
            assert mesh.volume == pytest.approx(volume, rel=1e-3, abs=0.05), shape


def test_a_surveyed_surface_with_gaps_and_overlaps_closes_too():
    noise = np.random.default_rng(0)
    for shape in wild_roofs(60, seed=2, noises=(0,)):
        rings = [facet.rings[0] for facet in surface_of(shape).facets]
        facets = tuple(Facet((ring + noise.uniform(-0.05, 0.05, ring.shape),)) for ring in rings)
        assert mesh_of(Surface("noisy", facets)).is_volume, shape
