"""Our method: networks choose a roof's structure, and the skeleton builds it. Only `model` needs PyTorch."""
