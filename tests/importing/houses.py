"""Houses written in each format directly, so that readers are not checked against our exporter alone."""

import json
import math

import numpy as np
import pyproj
import shapely
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.importing import read_surfaces
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive, Roof

ELL = Roof("ell", (Primitive("x", (0, 16), (0, 9), 38, 38), Primitive("y", (3, 9), (4.5, 17), 38)))
GABLE = Roof("gable", (Primitive("x", (0, 12), (0, 8), 40),))
HEADER = {"type": "CityJSON", "version": "2.0", "CityObjects": {}, "vertices": []}
HEADER["transform"] = {"scale": [0.001] * 3, "translate": [0, 0, 0]}


PLACES = {
    "EPSG:2263": (-73.98, 40.75),
    "EPSG:3857": (4.4, 52.0),
    "EPSG:3035": (-9.1, 38.7),
    "EPSG:25832": (7.0, 51.0),
    "EPSG:6697": (139.7, 35.7),
    "EPSG:4979": (-58.4, -34.6),
    "EPSG:4978": (8.5, 47.4),
}


def on_map(points, code):
    """Metres east, north and up in the system's coordinates, east first, by PROJ's own pipelines."""
    longitude, latitude = PLACES[code]
    local = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    degrees = local(*points[:, :2].T, inverse=True)
    if code == "EPSG:6697":
        return np.column_stack((*degrees, points[:, 2]))
    onto = pyproj.Transformer.from_crs("EPSG:4979", code, always_xy=True)
    mapped = np.column_stack(onto.transform(*degrees, points[:, 2]))
    return mapped / (1, 1, 1200 / 3937 if code == "EPSG:2263" else 1)


TO_UP = {
    "z": np.eye(3),
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "-z": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "-y": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
}


def only(path, **options):
    (surface,) = read_surfaces(path, **options)
    return surface


def area_of(surface):
    return sum(shapely.Polygon(facet.rings[0], facet.rings[1:]).area for facet in surface.facets)


def mapped(rings, code, north_first=False):
    """Each wound anticlockwise as seen from above, as in a city model."""
    wound = (ring if shapely.LinearRing(ring).is_ccw else ring[::-1] for ring in rings)
    return [on_map(ring, code)[:, [1, 0, 2] if north_first else [0, 1, 2]] for ring in wound]


def box(low, high):
    """Its top, its bottom, and then its walls."""
    (a, b, c), (x, y, z) = low, high
    top, bottom = (np.array([(a, b, at), (x, b, at), (x, y, at), (a, y, at)], dtype=float) for at in (z, c))
    return [top, bottom, *(np.array([top[i - 1], top[i], bottom[i], bottom[i - 1]]) for i in range(4))]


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
    lists = (" ".join(f"{value:.11f}" for value in np.vstack((ring, ring[0])).flat) for ring in rings)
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


def marked_citygml(levels, system=""):
    """`levels` has for each level of detail the rings of each kind of surface; None is no kind."""
    content = "".join(
        f"<b:boundedBy><b:{kind}>{gml_surfaces(rings, lod)}</b:{kind}></b:boundedBy>"
        if kind
        else gml_surfaces(rings, lod)
        for lod, kinds in levels.items()
        for kind, rings in kinds.items()
    )
    return citygml(content).replace(
        "\n", f'<gml:boundedBy><gml:Envelope srsName="{system}"/></gml:boundedBy>', 1
    )


def marked_cityjson(levels, system=""):
    points, geometries = [], []
    for lod, kinds in levels.items():
        rings = [ring for some in kinds.values() for ring in some]
        values = [index if kind else None for index, kind in enumerate(kinds) for _ in kinds[kind]]
        semantics = {"surfaces": [{"type": kind} for kind in kinds], "values": values}
        geometries.append(geometry(rings, lod, len(points)) | {"semantics": semantics})
        points += np.vstack(rings).tolist()
    objects = {"house": {"type": "Building", "geometry": geometries}}
    model = {"type": "CityJSON", "metadata": {"referenceSystem": system}, "CityObjects": objects}
    return json.dumps(model | {"vertices": points})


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
