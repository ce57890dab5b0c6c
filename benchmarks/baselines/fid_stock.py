"""The roofbench command with stock layers in place of its CPU Inception, tuned as far as stock layers go.

python -m roofbench.benchmarks.baselines.fid_stock score REFERENCE SAMPLES --metrics fid
"""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn.utils import fuse_conv_bn_eval

from roofbench.cli import main
from roofbench.metrics.inception import features
from roofbench.metrics.inception.backbones import PYTORCH_FID, load_weights
from roofbench.metrics.inception.eager import EagerInception


def load_network(backbone: str, device: str) -> Callable:
    """Batch norm folded, channels last, and two images at a time, which stay in the processor's cache."""
    network = EagerInception(load_weights(backbone), backbone == PYTORCH_FID, device)
    for block in network.module.modules():
        if hasattr(block, "bn"):
            block.conv, block.bn = fuse_conv_bn_eval(block.conv, block.bn), torch.nn.Identity()
    network.module.to(memory_format=torch.channels_last)
    return lambda images: np.vstack([network(images[at : at + 2]) for at in range(0, len(images), 2)])


if __name__ == "__main__":
    vars(features)["load_network"] = load_network
    main()
