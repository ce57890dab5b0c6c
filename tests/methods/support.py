from collections import Counter

import torch

from roofbench.benchmarks.budgets import CONVOLUTIONAL_GANS, NARROW_GAN, PQ_NETS, SHORT_RUN
from roofbench.benchmarks.roofs import TASK
from roofbench.data.datasets import load_dataset
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.recipe import ConvolutionalSettings

PAPER_METHODS = [*PQ_NETS, *CONVOLUTIONAL_GANS]
ROOFS = load_dataset("procedural").roofs


def built(name, roofs=ROOFS, budget="smoke", **settings):
    torch.manual_seed(0)
    model_type = TASK.model_type(name)
    counts = Counter(len(roof.primitives) for roof in roofs)
    return model_type(TASK.settings(name, budget, settings), counts)


def papers_recipe(name):
    """Undoes all that the smoke budget changes but the widths. Its high rates would amplify rounding."""
    changed = (key for key in NARROW_GAN if not key.endswith(("width", "taper", "factor")))
    plain = {key: getattr(ConvolutionalSettings, key) for key in changed} | {"batch": 8}
    return plain if name in CONVOLUTIONAL_GANS else {key: plain[key] for key in SHORT_RUN if name in PQ_NETS}


def steps_of(name, roofs=ROOFS[::8], dtype=torch.float32, device="cpu", **settings):
    settings = papers_recipe(name) | settings
    return list(built(name, roofs, **settings).to(device).stages(roofs, Random(0, device, dtype)))
