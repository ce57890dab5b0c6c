"""pytorch-fid itself on two folders of PNG files, with the default backbone's weights.

python -m roofbench.benchmarks.baselines.fid FOLDER FOLDER
"""

import functools
import json
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.linalg
import torch
import torchvision
from numpy.typing import NDArray
from pytorch_fid import fid_score, inception

from roofbench.metrics.inception.backbones import TIMM, load_weights


@functools.cache
def network(tensorflow_pools: bool = False) -> Any:
    """Its constructor takes no weights, so ours are put where it looks for those that it has downloaded."""
    shapes = {"num_classes": 1008, "aux_logits": False} if tensorflow_pools else {}
    unused = torchvision.models.inception_v3(init_weights=False, **shapes).state_dict()
    weights = unused | {
        name: value for name, value in load_weights(TIMM).items() if not name.startswith("fc.")
    }
    url = (
        inception.FID_WEIGHTS_URL if tensorflow_pools else torchvision.models.Inception_V3_Weights.DEFAULT.url
    )
    usual = torch.hub.get_dir()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "checkpoints").mkdir()
        torch.save(weights, Path(folder, "checkpoints", url.rpartition("/")[2]))
        torch.hub.set_dir(folder)
        try:
            return inception.InceptionV3(use_fid_inception=tensorflow_pools).eval()
        finally:
            torch.hub.set_dir(usual)


def features(folder: Path) -> NDArray:
    files = sorted(folder.glob("*.png"))
    return fid_score.get_activations(files, network(), batch_size=min(50, len(files)), num_workers=0)


def frechet_distance(one: NDArray, other: NDArray) -> float:
    statistics = [value for rows in (one, other) for value in (rows.mean(0), np.cov(rows, rowvar=False))]
    fid_score.linalg = SimpleNamespace(sqrtm=_square_root)  # it calls sqrtm(disp=False), gone in SciPy 1.18
    return float(fid_score.calculate_frechet_distance(*statistics))


def _square_root(matrix: NDArray, disp: bool = True) -> NDArray | tuple[NDArray, None]:
    root = scipy.linalg.sqrtm(matrix)
    return root if disp else (root, None)


if __name__ == "__main__":
    network()
    began = time.process_time()
    rows = [features(Path(folder)) for folder in sys.argv[1:]]
    seconds = time.process_time() - began
    print(json.dumps({"fid": frechet_distance(*rows), "feature_seconds": seconds}))
