"""What becomes of one building: its fit, or the reason why it has none."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from shapely.errors import GEOSException

from roofbench.data.importing.building import BROKEN, Building, Rejected
from roofbench.data.importing.fit.fitting import (
    TOO_COMPLEX,
    TOO_LARGE,
    TOO_SIMPLE,
    Fit,
    Thresholds,
    fit,
)
from roofbench.data.importing.fit.slopes import slopes_of
from roofbench.data.importing.read.surfaces import Posed, posed_surface
from roofbench.roofs.roof import Placement, Roof
from roofbench.roofs.surface import Shape, Surface

Source = Building | Surface | Rejected | Roof
"""A `Roof` is one of the authors' houses, which needs no fitting."""

_USUAL_LENGTH, _HUT = 14.0, 2.5
_UNITS = {0.001: "millimetres", 0.01: "centimetres", 0.0254: "inches", 0.1: "decimetres", 0.3048: "feet"}
_UNITS |= {1.0: "metres", 10.0: "", 100.0: "", 1000.0: ""}


class Outcome(NamedTuple):
    """The roof is accepted if `fit.reason` is empty. `source` is the roof as the file gave it."""

    id: str
    place: str
    fit: Fit
    detail: str = ""
    source: Shape | None = None
    area: float | None = None
    long_side: float | None = None
    placement: Placement | None = None


@np.errstate(all="ignore")  # a degenerate roof fails its tests, which says more than NumPy would
def outcome_of(source: Source, thresholds: Thresholds) -> Outcome:
    if isinstance(source, Roof):
        count = len(source.primitives)
        reason = TOO_SIMPLE if count < thresholds.fewest else TOO_COMPLEX if count > thresholds.most else ""
        return Outcome(source.id, "", Fit(reason, source, 1.0, 1.0), "", source, None, source.long_side)
    posed = posed_surface(source) if isinstance(source, Building) else source
    if isinstance(posed, Rejected):
        return Outcome(posed.id, posed.place, Fit(posed.reason), posed.detail)
    surface, building = (posed.surface, posed.building) if isinstance(posed, Posed) else (posed, None)
    place, slopes = building.place if building else "", slopes_of(surface)
    try:
        result = fit(surface, thresholds, slopes)
    except GEOSException as error:
        return Outcome(surface.id, place, Fit(BROKEN), str(error))
    low, high = slopes.faces.points[:, :2].min(axis=0), slopes.faces.points[:, :2].max(axis=0)
    long_side, detail, placement = float((high - low).max()), "", None
    if building and building.scale and (result.reason == TOO_LARGE or long_side < _HUT):
        detail = _likely_scale(long_side, building.scale)
    if isinstance(posed, Posed) and result.roof:
        top, bottom, left, right = result.roof.bounds
        placement = posed.placement((left + right) / 2, (top + bottom) / 2, result.eaves)
        result = result._replace(roof=replace(result.roof, placement=placement))
    elif isinstance(posed, Posed):
        x, y = (low + high) / 2
        placement = posed.placement(x, y, 0.0)
    return Outcome(
        surface.id, place, result, detail, surface, float(slopes.areas.sum()), long_side, placement
    )


def _likely_scale(length: float, scale: float) -> str:
    likely = min(_UNITS, key=lambda unit: abs(math.log(length / scale * unit / _USUAL_LENGTH)))
    unit = f" ({_UNITS[likely]})" if _UNITS[likely] else ""
    shown = f"{length:,.0f}" if length > 10 else f"{length:.2g}"
    return f"it is {shown} m long; --scale {likely:g}{unit} would make it {length / scale * likely:.3g} m"
