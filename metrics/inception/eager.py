"""pytorch-fid's own Inception module with our choice of weights: the GPU's network, and the tests' oracle."""

from collections.abc import Mapping, Sequence
from unittest import mock

import numpy as np
import torch
import torchvision
from numpy.typing import NDArray
from pytorch_fid import inception

from roofbench.metrics.inception.layers import resized


class EagerInception:
    def __init__(self, weights: Mapping[str, torch.Tensor], tensorflow_pools: bool, device: str) -> None:
        # Its constructor takes no weights, and would download its own.
        if tensorflow_pools:
            with mock.patch.object(inception, "load_state_dict_from_url", return_value=weights):
                self.module = inception.InceptionV3()
        else:
            network = torchvision.models.inception_v3(aux_logits=False, init_weights=False)
            network.load_state_dict(weights)
            with mock.patch.object(inception, "_inception_v3", return_value=network):
                self.module = inception.InceptionV3(use_fid_inception=False)
        self.module.eval().to(device)
        self.device = device

    def __call__(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """(n, 2048), in full fp32, so that every device may share one cache."""
        pixels = torch.cat([resized(image, self.device) for image in images])  # their sizes may differ
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return self.module(pixels)[0].flatten(1).cpu().numpy()
