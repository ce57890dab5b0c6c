"""Where the published results are, in a checkout and in an installed package alike."""

from pathlib import Path

import roofbench

PUBLISHED = (Path(roofbench.__file__).parent / "published").resolve()
