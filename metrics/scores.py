"""All metrics behind one call: what `roofbench score` prints."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roofbench.choice import chosen_indices
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.metrics.diagnostics import distances_to, near_copies, validity
from roofbench.metrics.inception.backbones import TIMM, backbone_name
from roofbench.metrics.rmmd import nearest_samples, views_of
from roofbench.roofs.file import roofs_digest
from roofbench.roofs.raster import normal_image
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape

Measured = tuple[dict[str, float | None], dict[str, Any]]
"""A metric's values by name, and what must be known to compare them."""


@dataclass(frozen=True)
class _Job:
    references: Sequence[Shape]
    samples: Sequence[Shape]
    train: Sequence[Shape]
    fid_samples: int | None
    fid_references: int | None
    backbone: str
    device: str


def score(
    references: Sequence[Shape],
    samples: Sequence[Shape],
    metrics: Iterable[str] = ("rmmd", "fid"),
    *,
    train: Sequence[Shape] = (),
    fid_samples: int | None = None,
    fid_references: int | None = None,
    backbone: str = TIMM,
    device: str = "auto",
) -> dict[str, Any]:
    """One number for each metric, None where there are too few samples; and under "about", how it was got."""
    names = metric_names(metrics)
    if not references:
        raise RoofbenchError("there are no reference roofs to score against")
    if "novelty" in names and not train:
        raise RoofbenchError("novelty is measured against the training roofs; give them with --train")
    job = _Job(references, samples, train, fid_samples, fid_references, backbone_name(backbone), device)
    scores: dict[str, Any] = {}
    about = {"reference": _identity(references), "samples": _identity(samples)}
    if train:
        about["train"] = _identity(train)
    for name in names:
        values, about[name] = METRICS[name](job)
        scores |= values
    return {**scores, "about": about}


def metric_names(names: Iterable[str]) -> list[str]:
    """Checked, in lower case, each once."""
    chosen = list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    for name in chosen or [""]:
        if name not in METRICS:
            raise unknown_name("metric", name, METRICS)
    return chosen


def _rmmd(job: _Job) -> Measured:
    about: dict[str, Any] = {"variant": "released", **_counts(job.references, job.samples)}
    if not job.samples:
        return {"rmmd": None}, about | {"per_reference": [], "nearest": [], "symmetry": []}
    distance, sample, symmetry = nearest_samples(job.references, job.samples)
    about |= {"per_reference": distance.tolist(), "nearest": sample.tolist(), "symmetry": symmetry.tolist()}
    return {"rmmd": float(distance.mean())}, about


def _rmmd_exact(job: _Job) -> Measured:
    about: dict[str, Any] = {"variant": "exact", **_counts(job.references, job.samples)}
    if not job.samples:
        return {"rmmd-exact": None}, about | {"per_reference": []}
    from roofbench.metrics.exact import exact_rmmd

    value, costs = exact_rmmd(job.references, job.samples)
    return {"rmmd-exact": float(value)}, about | {"per_reference": np.asarray(costs).tolist()}


def _fid(job: _Job) -> Measured:
    from roofbench.metrics.fid import fid

    references, samples = _choose(job.references, job.fid_references), _choose(job.samples, job.fid_samples)
    about = {
        "backbone": job.backbone,
        **_counts(references, samples),
        "reference_images": 8 * len(references),
    }
    if len(samples) < 2:
        return {"fid": None}, about
    views = (view for reference in references for view in views_of(reference))
    return {"fid": fid(map(normal_image, views), map(normal_image, samples), job.backbone, job.device)}, about


def _precision(job: _Job) -> Measured:
    value = float(distances_to(job.references, job.samples).mean()) if job.samples else None
    return {"precision": value}, {"variant": "released", **_counts(job.references, job.samples)}


def _novelty(job: _Job) -> Measured:
    held_out, own = np.split(distances_to(job.train, [*job.references, *job.samples]), [len(job.references)])
    samples, train = _as_roofs(job.samples), _as_roofs(job.train)
    values = {
        "novelty": float(own.mean()) if len(own) else None,
        "novelty-held-out": float(held_out.mean()),
        "near-copies": near_copies(samples, train) if samples and train else None,
    }
    return values, {"variant": "released", **_counts(job.references, job.samples), "train": len(job.train)}


def _validity(job: _Job) -> Measured:
    samples = _as_roofs(job.samples)
    return {"validity": validity(samples) if samples else None}, {"samples": len(job.samples)}


METRICS: dict[str, Callable[[_Job], Measured]] = {
    "rmmd": _rmmd,
    "rmmd-exact": _rmmd_exact,
    "fid": _fid,
    "precision": _precision,
    "novelty": _novelty,
    "validity": _validity,
}


def _as_roofs(shapes: Sequence[Shape]) -> list[Roof] | None:
    """None if any is a mesh, which has no primitives to count or compare."""
    roofs = [shape for shape in shapes if isinstance(shape, Roof)]
    return roofs if len(roofs) == len(shapes) else None


def _choose(shapes: Sequence[Shape], most: int | None) -> list[Shape]:
    return [shapes[index] for index in chosen_indices(len(shapes), most)]


def _counts(references: Sequence[Shape], samples: Sequence[Shape]) -> dict[str, int]:
    return {"samples": len(samples), "references": len(references)}


def _identity(shapes: Sequence[Shape]) -> dict[str, Any]:
    """The digest follows geometry and order, not ids; for roofs it is the one that runs and splits record."""
    if (roofs := _as_roofs(shapes)) is not None:
        return {"count": len(shapes), "digest": roofs_digest(roofs)}
    return {"count": len(shapes), "digest": digest([_shape_digest(shape) for shape in shapes])}


def _shape_digest(shape: Shape) -> str:
    if isinstance(shape, Roof):
        return roofs_digest([shape])
    return digest(*(ring.tobytes() for facet in shape.facets for ring in facet.rings))
