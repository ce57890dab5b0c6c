"""The seeded choice behind every subset that is scored or shown, since files are often sorted."""

import random
from collections.abc import Sequence

import numpy as np


def chosen_indices(total: int, most: int | None, seed: int = 0) -> list[int]:
    """Up to `most` indices below `total`, in rising order. A larger choice holds every smaller one."""
    return sorted(np.random.default_rng(seed).permutation(total)[:most].tolist())


def chosen_in_any_python[Item](items: Sequence[Item], most: int) -> list[Item]:
    """For a choice that is stored: only `random()` is promised to stay the same from version to version."""
    rng = random.Random(0)
    return [items[index] for index in sorted(sorted(range(len(items)), key=lambda _: rng.random())[:most])]
