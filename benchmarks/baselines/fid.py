"""pytorch-fid itself on two folders of PNG files, with the default backbone's weights.

python -m roofbench.benchmarks.baselines.fid FOLDER FOLDER
"""

import functools
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from pytorch_fid import fid_score

from roofbench.metrics.inception.backbones import TIMM, load_weights
from roofbench.metrics.inception.eager import EagerInception


@functools.cache
def network() -> Any:
    return EagerInception(load_weights(TIMM), tensorflow_pools=False, device="cpu").module


def features(folder: Path) -> NDArray:
    files = sorted(folder.glob("*.png"))
    return fid_score.get_activations(files, network(), batch_size=min(50, len(files)), num_workers=0)


def frechet_distance(one: NDArray, other: NDArray) -> float:
    statistics = [value for rows in (one, other) for value in (rows.mean(0), np.cov(rows, rowvar=False))]
    # It calls sqrtm(disp=False), which SciPy 1.18 has dropped.
    linalg = SimpleNamespace(sqrtm=_square_root)
    with mock.patch.object(fid_score, "linalg", linalg):
        return float(fid_score.calculate_frechet_distance(*statistics))


def _square_root(matrix: NDArray, disp: bool = True) -> NDArray | tuple[NDArray, None]:
    root = scipy.linalg.sqrtm(matrix)
    return root if disp else (root, None)


if __name__ == "__main__":
    network()
    began = time.perf_counter()
    rows = [features(Path(folder)) for folder in sys.argv[1:]]
    seconds = time.perf_counter() - began
    print(json.dumps({"fid": frechet_distance(*rows), "feature_seconds": seconds}))
