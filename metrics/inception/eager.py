"""Inception-v3 from torchvision's and pytorch-fid's own layers: the GPU's network."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torchvision
from numpy.typing import NDArray
from pytorch_fid.inception import FIDInceptionA, FIDInceptionC, FIDInceptionE_1, FIDInceptionE_2

from roofbench.metrics.inception.layers import resized


class EagerInception:
    """pytorch-fid's `InceptionV3` can only download its weights, so its parts are joined here."""

    def __init__(self, weights: Mapping[str, torch.Tensor], tensorflow_pools: bool, device: str) -> None:
        network = torchvision.models.inception_v3(aux_logits=False, init_weights=False)
        if tensorflow_pools:
            for name, channels, pooled in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
                network.add_module(f"Mixed_{name}", FIDInceptionA(channels, pooled))
            for name, channels in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
                network.add_module(f"Mixed_{name}", FIDInceptionC(768, channels))
            network.Mixed_7b, network.Mixed_7c = FIDInceptionE_1(1280), FIDInceptionE_2(2048)
        network.fc = torch.nn.Identity()
        network.load_state_dict(
            {name: value for name, value in weights.items() if not name.startswith("fc.")}
        )
        self.module, self.device = network.eval().to(device), device

    def __call__(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """(n, 2048), in full fp32, so that every device may share one cache."""
        pixels = torch.cat([resized(image, self.device) for image in images])  # their sizes may differ
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return self.module(2 * pixels - 1).cpu().numpy()
