"""Where the published results are, in a checkout and in an installed package alike."""

from pathlib import Path

import roofbench

PUBLISHED = (Path(roofbench.__file__).parent / "published").resolve()


def published_runs(split: str = "procedural/random") -> dict[str, Path]:
    """The run folders of the methods whose weights come with roofbench, trained on synthetic data."""
    found = sorted(PUBLISHED.glob(f"{split}/*/seed0/weights.safetensors"))
    return {weights.parents[1].name: weights.parent for weights in found}
