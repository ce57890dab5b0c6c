"""GeoJSON files of footprints, as OpenStreetMap's tools and QGIS write them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from roofbench.errors import RoofbenchError
from roofbench.files import read_bounded, write_text
from roofbench.footprints.footprint import Footprint

MAX_BYTES = 512 * 2**20
LOCAL = "local"
"""In place of a reference system: plain metres, x east and y north."""
LONGITUDE_LATITUDE = "OGC:CRS84"

_GAP = re.compile(r"[\s\x1e]*")  # the record separator of RFC 8142
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # GDAL writes NaN for a missing number


class Collection(NamedTuple):
    features: list[Any]
    """Unchecked, so that one bad feature costs only itself."""
    system: str | None
    """The name of the reference system, if the file declares one."""


def read_geojson(path: Path) -> Collection:
    """A FeatureCollection, a Feature, a bare geometry, or several of those one after another."""
    data, features, systems = read_bounded(path, MAX_BYTES), [], set()
    try:
        text = data.decode(json.detect_encoding(data))
        at = _GAP.match(text).end()  # type: ignore[union-attr]
        while at < len(text):
            value, end = _DECODER.raw_decode(text, at)
            features += _features_of(value)
            systems.add(_system_of(value))
            at = _GAP.match(text, end).end()  # type: ignore[union-attr]
    except UnicodeDecodeError as error:
        raise RoofbenchError(f"{path}: not UTF-8 text; export the layer as GeoJSON") from error
    except json.JSONDecodeError as error:
        raise RoofbenchError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise RoofbenchError(f"{path}: nested too deeply, or holds a number that is too long") from error
    except RoofbenchError as error:
        raise RoofbenchError(f"{path}: {error}") from error
    if not features:
        raise RoofbenchError(f"{path}: holds no features")
    if len(systems) > 1:
        raise RoofbenchError(f"{path}: its parts declare different reference systems")
    return Collection(features, systems.pop())


def _features_of(value: Any) -> list[Any]:
    if isinstance(value, dict) and isinstance(value.get("features"), list):
        return value["features"]
    if isinstance(value, dict) and "geometry" in value:
        return [value]
    if isinstance(value, dict) and ("coordinates" in value or "geometries" in value):
        return [{"geometry": value}]
    raise RoofbenchError("is JSON but not GeoJSON: expected a FeatureCollection, a Feature or a geometry")


def _system_of(value: dict[str, Any]) -> str | None:
    if (crs := value.get("crs")) is None or isinstance(crs, str):
        return crs
    details = crs.get("properties") if isinstance(crs, dict) else None
    if isinstance(details, dict) and (name := details.get("name") or details.get("href")):
        return str(name)
    if isinstance(details, dict) and "code" in details:
        return f"{crs.get('type')}:{details['code']}"
    raise RoofbenchError('its "crs" names no reference system; remove it, and give one with --crs')


def write_footprints(path: Path, footprints: Iterable[Footprint]) -> None:
    """In local metres. A map's y runs north and a roof's down the page, so y is negated."""
    features = (
        {
            "type": "Feature",
            "id": one.id,
            "properties": {},
            "geometry": {
                "type": "Polygon",
                "coordinates": [
                    [[x, -y] for x, y in [ring[0].tolist(), *ring[::-1].tolist()]] for ring in one.rings
                ],
            },
        }
        for one in footprints
    )
    head = json.dumps({"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": LOCAL}}})
    write_text(path, head[:-1] + ', "features": [\n' + ",\n".join(map(json.dumps, features)) + "\n]}\n")
