"""A benchmark for generating house roofs, and a reproduction of Roof-GAN."""

import os
from pathlib import Path


def _have_a_cache() -> None:
    """Numba, Snakemake and Matplotlib fail with nowhere to write, so a read-only home gets a stand-in."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute()
    if not os.access(next(place for place in (cache, *cache.parents) if os.access(place, os.F_OK)), os.W_OK):
        import atexit
        import shutil
        import tempfile

        if os.access(cache / "huggingface", os.R_OK):  # weights that are already there can still be read
            os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
        os.environ["XDG_CACHE_HOME"] = passing = tempfile.mkdtemp(prefix="roofbench-")
        os.environ.setdefault("MPLCONFIGDIR", passing)
        atexit.register(shutil.rmtree, passing, ignore_errors=True)


_have_a_cache()
