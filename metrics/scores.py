"""All metrics behind one call: what `roofbench score` prints."""

import importlib
import math
from collections.abc import Iterable, Sequence
from typing import Any

from roofbench.errors import RoofbenchError
from roofbench.metrics import metrics_named, package_of
from roofbench.metrics.inception.backbones import TIMM, backbone_name
from roofbench.metrics.metric import ROOFS, Job, Measured, Metric
from roofbench.roofs.file import shapes_digest


def score(
    references: Sequence[Any],
    samples: Sequence[Any],
    metrics: Iterable[str] = ("rmmd", "fid"),
    *,
    task: str = ROOFS,
    train: Sequence[Any] = (),
    fid_samples: int | None = None,
    fid_references: int | None = None,
    backbone: str = TIMM,
    device: str = "auto",
) -> dict[str, Any]:
    """One number for each value, None where there are too few samples; and under "about", how it was got."""
    chosen = metrics_named(metrics, task)
    if not references:
        raise RoofbenchError(f"there are no reference {task} to score against")
    if not train and (needy := [metric.name for metric in chosen if metric.needs_train]):
        raise RoofbenchError(f"{needy[0]} is measured against the training {task}; give them with --train")
    job = Job(references, samples, train, fid_samples, fid_references, backbone_name(backbone), device)
    sides = {"reference": references, "samples": samples} | ({"train": train} if train else {})
    about = {side: {"count": len(items), "digest": digest_of(items, task)} for side, items in sides.items()}
    scores: dict[str, float | None] = {}
    for metric in chosen:
        skipped = metric.needs_samples and not samples
        found = Measured(None, [None] * len(metric.further)) if skipped else metric.measure(job)
        if len(found.further) != len(metric.further):
            raise RoofbenchError(
                f"{metric.name} gave {len(found.further)} of its {len(metric.further)} further values"
            )
        for value, result in zip(metric.values, (found, *found.further), strict=True):
            if isinstance(result, Measured):
                about[value.name] = _about(metric, job, result)
            number = result.value if isinstance(result, Measured) else result
            if number is not None and not math.isfinite(number):
                raise RoofbenchError(f"{value.name} came out as {number}, which is no score")
            scores[value.name] = None if number is None else float(number)
    return {**scores, "about": about}


def digest_of(items: Sequence[Any], task: str = ROOFS) -> str:
    """What scores know their inputs by. For roofs it follows geometry and order, not ids."""
    if task != ROOFS:
        return importlib.import_module(package_of(task)).digest_of(items)
    return shapes_digest(items)


def _about(metric: Metric, job: Job, found: Measured) -> dict[str, Any]:
    about: dict[str, Any] = {"variant": metric.variant} if metric.variant else {}
    about |= {"samples": len(job.samples), "references": len(job.references)}
    if metric.needs_train:
        about["train"] = len(job.train)
    about |= {"revision": metric.revision, **found.about}
    if found.per_reference is not None:
        about["per_reference"] = [float(part) for part in found.per_reference]
    return about
