"""The features of a stream of images: from the cache where possible, and each distinct image only once."""

import functools
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from roofbench.errors import RoofbenchError
from roofbench.metrics.inception.backbones import PYTORCH_FID, TIMM, backbone_name, load_weights
from roofbench.metrics.inception.cache import FeatureCache, image_key
from roofbench.metrics.shared.threads import in_threads, thread_count

Image = NDArray[np.uint8]
Batch = dict[str, Image]

BATCH_SIZE = 16
MOST_STREAMS = 32
"""Each holds 200 MB, and an open lock file for every image of its batch."""


def features(
    images: Iterable[Image], backbone: str = TIMM, device: str = "auto", batch_size: int = BATCH_SIZE
) -> NDArray[np.float32]:
    """(n, 2048) for n images of shape (height, width, 3). Only a few batches are in memory at once."""
    backbone = backbone_name(backbone)
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,3})?", device := device.strip().lower()):
        raise RoofbenchError(f"unknown device {device[:80]!r}. Known: auto, cpu, cuda, cuda:N")
    keys: list[str] = []
    found: dict[str, NDArray[np.float32]] = {}
    progress = tqdm(images, "Inception features", unit="image", delay=2, leave=False, disable=None)
    with closing(FeatureCache(backbone)) as cache, progress:
        batches = _claimed_batches(_distinct(progress, keys), cache, found, batch_size)
        if first := next(batches, None):  # else torch is never imported
            _compute(chain([first], batches), backbone, device, cache, found)
    return np.array([found[key] for key in keys], np.float32).reshape(-1, 2048)


def _distinct(images: Iterable[Image], keys: list[str]) -> Iterator[tuple[str, Image]]:
    """Also lists every image's key, repeats included, in `keys`."""
    seen = set()
    for given in images:
        image = np.array(given, order="C")  # a copy, as a caller may draw each image in the same array
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            found = f"{image.dtype} of shape {image.shape}"
            raise RoofbenchError(
                f"image {len(keys) + 1}: FID needs uint8 of shape (height, width, 3), not {found}"
            )
        keys.append(key := image_key(image))
        if key not in seen:
            seen.add(key)
            yield key, image


def _claimed_batches(
    pending: Iterable[tuple[str, Image]], cache: FeatureCache, found: dict[str, NDArray], size: int
) -> Iterator[Batch]:
    """The images that are ours to compute. Cached ones, and those of other processes, end up in `found`."""

    def is_found(key: str) -> bool:
        if (stored := cache.load(key)) is not None:
            found[key] = stored
        return stored is not None

    while True:
        batch: Batch = {}
        elsewhere: Batch = {}
        for key, image in pending:
            if not is_found(key):
                (batch if cache.claim(key) else elsewhere)[key] = image
            if len(batch) == size:
                yield batch
                batch, elsewhere = {}, {key: image for key, image in elsewhere.items() if not is_found(key)}
        if batch:
            yield batch
        if not elsewhere:
            return
        time.sleep(0.2)
        pending = elsewhere.items()


def _compute(
    batches: Iterator[Batch], backbone: str, device: str, cache: FeatureCache, found: dict[str, NDArray]
) -> None:
    """On a CPU each thread takes whole batches, which beats sharing out every layer."""
    import torch

    device = _available(device)
    network = load_network(backbone, device)

    def compute(batch: Batch) -> None:
        torch.set_num_threads(1)
        for key, values in zip(batch, network(list(batch.values())), strict=True):
            cache.store(key, values)
            found[key] = values

    threads = torch.get_num_threads()
    try:
        for _ in in_threads(compute, batches, min(thread_count(), MOST_STREAMS) if device == "cpu" else 1):
            pass
    finally:
        torch.set_num_threads(threads)


@functools.lru_cache(maxsize=1)
def load_network(backbone: str, device: str) -> Callable[[list[Image]], NDArray[np.float32]]:
    if device == "cpu":
        from roofbench.metrics.inception.cpu import CpuInception

        return CpuInception(load_weights(backbone), backbone == PYTORCH_FID)
    from roofbench.metrics.inception.eager import EagerInception

    return EagerInception(load_weights(backbone), backbone == PYTORCH_FID, device)


def _available(device: str) -> str:
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise RoofbenchError(f"there is no device {device}: torch sees {torch.cuda.device_count()} GPUs")
    return device
