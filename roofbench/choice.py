"""The seeded choice behind every subset that is scored or shown, since files are often sorted."""

import numpy as np


def chosen_indices(total: int, most: int | None, seed: int = 0) -> list[int]:
    """Up to `most` indices below `total`, in rising order. A larger choice holds every smaller one."""
    return sorted(np.random.default_rng(seed).permutation(total)[:most].tolist())
