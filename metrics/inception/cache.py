"""Features on disk, a file for each image, shared by all processes."""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray

from roofbench.files import atomic, cache_folder, digest
from roofbench.metrics.inception.backbones import CHECKSUMS

PREPROCESSING = "RGB in -1..1, bilinear to 299, 2048 pool features, fp32"
"""Part of every key: change it with any change to the features beyond rounding."""

_CHECK_BYTES = 32


def image_key(image: NDArray[np.uint8]) -> str:
    return digest(image.shape, image.tobytes())


class FeatureCache:
    """A process claims an image before it computes it, so jobs that start together share out the work."""

    def __init__(self, backbone: str) -> None:
        self.folder = cache_folder("features") / digest(backbone, CHECKSUMS[backbone], PREPROCESSING)
        self._claims: dict[str, BaseFileLock] = {}

    def load(self, key: str) -> NDArray[np.float32] | None:
        path = self._path(key)
        try:
            stored = path.read_bytes()
        except FileNotFoundError:
            return None
        values = stored[_CHECK_BYTES:]
        if stored[:_CHECK_BYTES] == _check(key, values):
            return np.frombuffer(values, "<f4")
        print(f"{path}: these cached features are corrupt, and will be computed again", file=sys.stderr)
        path.unlink(missing_ok=True)
        return None

    def claim(self, key: str) -> bool:
        """False while another process is at work on the image, or if it has just finished."""
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock"), thread_local=False)  # the system frees it if we are killed
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._claims[key] = lock
        if path.exists():
            self._release(key)
        return key in self._claims

    def store(self, key: str, features: NDArray[np.float32]) -> None:
        values = features.astype("<f4").tobytes()
        with atomic(self._path(key)) as scratch:
            scratch.write_bytes(_check(key, values) + values)
        self._release(key)

    def close(self) -> None:
        while self._claims:
            self._claims.popitem()[1].release()

    def _release(self, key: str) -> None:
        """Once the entry exists its lock decides nothing, so the lock's file may go."""
        lock = self._claims.pop(key)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key


def _check(key: str, values: bytes) -> bytes:
    return hashlib.sha256(key.encode() + values).digest()
