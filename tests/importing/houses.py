"""Houses written in each format directly, so that readers are not checked against our exporter alone."""

import json
import math

import numpy as np
import shapely
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive, Roof

ELL = Roof("ell", (Primitive("x", (0, 16), (0, 9), 38, 38), Primitive("y", (3, 9), (4.5, 17), 38)))
GABLE = Roof("gable", (Primitive("x", (0, 12), (0, 8), 40),))
HEADER = {"type": "CityJSON", "version": "2.0", "CityObjects": {}, "vertices": []}
HEADER["transform"] = {"scale": [0.001] * 3, "translate": [0, 0, 0]}


def roof_rings(roof=ELL, turn=0.0, at=(0, 0, 0)):
    """The facets' outlines in a Z-up world, with the eaves 3 m above `at`."""
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return [(facet.rings[0] * (1, -1, 1) + (0, 0, 3)) @ rotation + at for facet in surface_of(roof).facets]


def closed(rings):
    """With a wall under every edge and a floor under every facet."""
    ground = min(ring[:, 2].min() for ring in rings) - 3
    floors = [ring * (1, 1, 0) + (0, 0, ground) for ring in rings]
    walls = [
        np.array([ring[i - 1], ring[i], floor[i], floor[i - 1]])
        for ring, floor in zip(rings, floors, strict=True)
        for i in range(len(ring))
    ]
    return rings + walls + floors


def block(turn=0.0, at=(0, 0, 0)):
    return closed([ring * (1, 1, 0) + (0, 0, 6) for ring in roof_rings(ELL, turn, at)])


def obj(rings, name=None):
    lines = [f"o {name}"] if name else []
    for ring in rings:
        lines += [f"v {x:.8f} {y:.8f} {z:.8f}" for x, y, z in ring]
        lines.append("f " + " ".join(str(index) for index in range(-len(ring), 0)))
    return "\n".join(lines) + "\n"


def numbered(rings, first=0):
    ends = first + np.cumsum([len(ring) for ring in rings])
    return [list(range(end - len(ring), end)) for ring, end in zip(rings, ends, strict=True)]


def geometry(rings, lod="2.2", first=0):
    return {"type": "MultiSurface", "lod": lod, "boundaries": [[face] for face in numbered(rings, first)]}


def feature(name, rings, lod="2.2"):
    return {
        "type": "CityJSONFeature",
        "id": name,
        "CityObjects": {name: {"type": "Building", "geometry": [geometry(rings, lod)]}},
        "vertices": np.rint(np.vstack(rings) * 1000).astype(int).tolist(),
    }


def sequence(*features):
    return "".join(json.dumps(line) + "\n" for line in (HEADER, *features))


def gml_polygons(rings):
    lists = (" ".join(f"{value:.8f}" for value in np.vstack((ring, ring[0])).flat) for ring in rings)
    members = (
        "<gml:surfaceMember><gml:Polygon><gml:exterior><gml:LinearRing>"
        f"<gml:posList>{one}</gml:posList></gml:LinearRing></gml:exterior></gml:Polygon></gml:surfaceMember>"
        for one in lists
    )
    return "".join(members)


def gml_surfaces(rings, lod=2):
    tag = f"b:lod{lod}MultiSurface"
    return f"<{tag}><gml:MultiSurface>{gml_polygons(rings)}</gml:MultiSurface></{tag}>"


def citygml(*contents, version="2.0"):
    members = "".join(
        f'<cityObjectMember><b:Building gml:id="b{number}">{content}</b:Building></cityObjectMember>\n'
        for number, content in enumerate(contents)
    )
    return (
        f'<CityModel xmlns="http://www.opengis.net/citygml/{version}" xmlns:gml="http://www.opengis.net/gml" '
        f'xmlns:b="http://www.opengis.net/citygml/building/{version}" '
        f'xmlns:xlink="http://www.w3.org/1999/xlink">\n{members}</CityModel>\n'
    )


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run_import(*arguments):
    return CliRunner().invoke(main, ["import", "--jobs=1", *map(str, arguments)], catch_exceptions=False)


def assert_same_surface(found, expected, tolerance=0.005):
    """Facet for facet and corner for corner, wherever each stands."""
    first, second = (_from_corner(surface_of(shape)) for shape in (found, expected))
    assert len(first) == len(second)
    for ring in first:
        twin = min(second, key=lambda one: shapely.Polygon(one).hausdorff_distance(shapely.Polygon(ring)))
        assert len(twin) == len(ring)
        assert np.linalg.norm(ring[:, None] - twin, axis=2).min(axis=1).max() < tolerance


def _from_corner(surface):
    rings = [ring for facet in surface.facets for ring in facet.rings]
    return [ring - np.vstack(rings).min(axis=0) for ring in rings]
