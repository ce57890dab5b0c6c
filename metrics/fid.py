"""The Frechet Inception distance between two sets of uint8 RGB images, of roofs or anything else."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from roofbench.choice import chosen_indices
from roofbench.errors import RoofbenchError
from roofbench.metrics.inception.backbones import TIMM
from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.metrics.rmmd import views_of
from roofbench.roofs.symmetry import scattered


def fid(
    references: Iterable[NDArray], samples: Iterable[NDArray], backbone: str = TIMM, device: str = "auto"
) -> float:
    """Each image is (height, width, 3). Either set may be a generator."""
    from roofbench.metrics.inception.features import features

    return frechet_distance(features(references, backbone, device), features(samples, backbone, device))


def frechet_distance(one: NDArray, other: NDArray) -> float:
    """Between the Gaussians fitted to two sets of rows.

    With covariances X'X and Y'Y, the trace of the root of their product is the sum of the singular values of
    XY'. That needs no matrix square root, and stays exact with fewer rows than columns.
    """
    if min(len(one), len(other)) < 2:
        raise RoofbenchError(f"FID needs at least 2 images on each side, not {len(one)} and {len(other)}")
    (mean_x, x), (mean_y, y) = _gaussian(one), _gaussian(other)
    shared = np.linalg.svd(x @ y.T, compute_uv=False).sum()
    return max(
        0.0, float(np.square(mean_x - mean_y).sum() + np.square(x).sum() + np.square(y).sum() - 2 * shared)
    )


def _gaussian(rows: NDArray) -> tuple[NDArray, NDArray]:
    """The mean, and an X with no more rows than columns whose X'X is the covariance."""
    mean = rows.mean(0, dtype=np.float64)
    factor, step = np.empty((0, len(mean))), 4 * len(mean)
    for first in range(0, len(rows), step):
        factor = np.vstack((factor, rows[first : first + step] - mean))
        if len(factor) > len(mean):
            factor = np.asarray(np.linalg.qr(factor, mode="r"))
    return mean, factor / np.sqrt(len(rows) - 1)


def measure(job: Job) -> Measured:
    from roofbench.roofs.raster import normal_image

    references = [job.references[at] for at in chosen_indices(len(job.references), job.fid_references)]
    posed = scattered(job.samples)
    samples = [posed[at] for at in chosen_indices(len(job.samples), job.fid_samples)]
    views = (view for reference in references for view in views_of(reference))
    images = map(normal_image, views), map(normal_image, samples)
    counts = {"samples": len(samples), "references": len(references), "reference_images": 8 * len(references)}
    value = fid(*images, job.backbone, job.device) if len(samples) > 1 else None
    return Measured(value, about={"backbone": job.backbone, **counts})


METRIC = Metric(
    "fid",
    "FID",
    "How unlike the test roofs the samples look, as a set of images.",
    format=".1f",
    measure=measure,
    position=30,
    revision=2,
    options=("fid_samples", "fid_references", "backbone"),
    needs_device=True,
    needs_samples=False,
)
