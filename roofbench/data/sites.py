"""One GeoJSON feature, checked: its footprints in true metres, and what it says of its height."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely

from roofbench.data.reference_systems import Frame, ReferenceSystem
from roofbench.errors import RoofbenchError
from roofbench.footprints.footprint import Floats, Footprint

MOST_CORNERS, WIDEST, SMALLEST_AREA, HIGHEST = 2000, 3000.0, 0.5, 1000.0
STOREY = 3.0

_ID_KEYS = ("@id", "id", "osm_id", "osm_way_id", "full_id", "fid")
_HEIGHT_KEYS = ("height", "building:height", "building_height", "measuredheight")
_LEVEL_KEYS = ("building:levels", "building_levels", "levels", "num_floors", "storeys")
_NUMBER = r"(\d+(?:\.\d*|,\d\d?)?(?:e[+-]?\d+)?)"
_LENGTH = re.compile(rf"{_NUMBER}\s*(?:m|met(?:re|er)s?|(ft|feet|')\s*(?:{_NUMBER}\s*(?:\"|''|in))?)?")
_HSTORE = re.compile(r'"([^"]*)"=>"([^"]*)"')
_HAIR = 0.004  # metres; the builder joins points that are much nearer than this


class Site(NamedTuple):
    footprints: list[Footprint]
    """From the frame's origin, with y running south as in any roof."""
    frame: Frame
    properties: Mapping[str, Any]
    height: float | None
    """From the ground to the top of the roof."""
    eaves: float | None
    notes: list[str]


def id_of(feature: Any, number: int) -> str:
    feature = feature if isinstance(feature, dict) else {}
    tags = _tags(feature.get("properties"))
    names = (feature.get("id"), *map(tags.get, _ID_KEYS))
    name = next(
        (str(one) for one in names if type(one) in (str, int, float) and one != ""), f"feature-{number}"
    )
    return name.encode(errors="replace").decode()


def place_of(feature: Any) -> tuple[float, float] | None:
    """The first corner, if there is one."""
    try:
        x, y = next(_polygons(feature.get("geometry")))[0][0]
    except (RoofbenchError, AttributeError, StopIteration):
        return None
    return float(x), float(y)


def site_of(feature: Any, name: str, system: ReferenceSystem | None) -> Site:
    """Raises a RoofbenchError with the cause if the feature cannot be used."""
    if not isinstance(feature, dict):
        raise RoofbenchError("it is not a GeoJSON feature")
    if not (polygons := list(_polygons(feature.get("geometry")))):
        raise RoofbenchError("it has no polygon")
    if (corners := sum(len(ring) - 1 for rings in polygons for ring in rings)) > MOST_CORNERS:
        raise RoofbenchError(f"it has {corners:,} corners; the limit is {MOST_CORNERS:,}")
    first = polygons[0][0][0]
    if system and not system.covers(first):
        raise RoofbenchError(
            f"({first[0]:.10g}, {first[1]:.10g}) lies outside {system.code}; is --crs needed?"
        )
    frame = system.frame_at(first) if system else Frame(np.append(first, 0), np.eye(3))
    outlines = [_polygon([frame.to_metres(ring) * (1, -1) for ring in rings]) for rings in polygons]
    whole = outlines[0] if len(outlines) == 1 else shapely.union_all(outlines)
    # Rings may touch in a point, but walls that did would not enclose a solid.
    if shapely.minimum_clearance(whole := whole.simplify(_HAIR / 2)) < _HAIR or not whole.boundary.is_simple:
        whole = whole.buffer(-_HAIR, join_style="mitre").simplify(_HAIR / 2)
    if not (parts := [part for part in shapely.get_parts(whole) if part.area >= SMALLEST_AREA]):
        raise RoofbenchError(f"it covers less than {SMALLEST_AREA:g} m²")
    properties = feature.get("properties") if isinstance(feature.get("properties"), dict) else {}
    try:
        json.dumps(properties, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise RoofbenchError("its properties hold an infinite number, or are nested too deeply") from error
    tags, notes = _tags(properties), list[str]()
    height, eaves = _metres(tags, _HEIGHT_KEYS, 1, notes), _metres(tags, _LEVEL_KEYS, STOREY, notes)
    return Site([Footprint.of(name, part) for part in parts], frame, properties or {}, height, eaves, notes)


def _polygons(geometry: Any, depth: int = 0) -> Iterator[list[Floats]]:
    if not isinstance(geometry, dict):
        raise RoofbenchError("it has no geometry")
    kind, coordinates = str(geometry.get("type")), geometry.get("coordinates")
    if kind.lower() == "geometrycollection" and isinstance(geometry.get("geometries"), list) and depth < 4:
        for one in geometry["geometries"]:
            if isinstance(one, dict) and str(one.get("type")).lower().endswith(("polygon", "collection")):
                yield from _polygons(one, depth + 1)
        return
    if kind.lower() not in ("polygon", "multipolygon"):
        raise RoofbenchError(f"its geometry is a {kind[:40]}, not a Polygon or MultiPolygon")
    try:
        for rings in filter(None, [coordinates] if kind.lower() == "polygon" else coordinates or ()):
            arrays = [np.array([point[:2] for point in ring], float) for ring in rings]
            if not all(ring.shape[1:] == (2,) and len(ring) > 2 and abs(ring).max() < 1e9 for ring in arrays):
                raise ValueError
            yield arrays
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise RoofbenchError("a ring must be three or more positions, each of two finite numbers") from error


def _polygon(rings: list[Floats]) -> shapely.Polygon:
    if not (reach := max(abs(ring).max() for ring in rings)) < WIDEST:
        raise RoofbenchError(f"it is over {reach / 1000:,.0f} km across; if it is in metres, give --crs")
    polygon = shapely.Polygon(rings[0], rings[1:])
    if not polygon.is_valid:
        # A spike or a ring that only touches itself leaves no doubt about the inside. A crossing does.
        mended = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
        if not mended.is_empty and not math.isclose(mended.area, polygon.area, rel_tol=1e-3):
            raise RoofbenchError(
                f"it is not a valid polygon ({shapely.is_valid_reason(polygon).partition('[')[0].lower()})"
            )
        return mended
    return polygon


def _tags(properties: Any) -> dict[str, Any]:
    """In lower case, with those that osmtogeojson nests under `tags` and GDAL packs into `other_tags`."""
    if not isinstance(properties, dict):
        return {}
    nested, packed = properties.get("tags"), properties.get("other_tags")
    pairs = _HSTORE.findall(packed) if isinstance(packed, str) else []
    pairs += [*(nested.items() if isinstance(nested, dict) else ()), *properties.items()]
    return {key.strip().lower(): value for key, value in pairs if value not in (None, "")}


def _metres(tags: Mapping[str, Any], keys: tuple[str, ...], unit: float, notes: list[str]) -> float | None:
    for key in filter(tags.__contains__, keys):
        if found := _LENGTH.fullmatch(str(tags[key])[:40].strip().lower()):
            number, inches = (float((text or "0").replace(",", ".")) for text in (found[1], found[3]))
            metres = unit * (0.3048 * (number + inches / 12) if found[2] else number)
            if 1 <= metres <= HIGHEST:
                return metres
        notes.append(
            f"its {key} {str(tags[key])[:40]!r} is no height from 1 to {HIGHEST:,.0f} m, and is ignored"
        )
    return None
