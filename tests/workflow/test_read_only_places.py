import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import roofbench

GOLDEN = Path(__file__).parents[1] / "golden"
# Root may write anywhere, unless it gives that right up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """An installed package, a home and a working folder, none of which can be written."""
    folder = tmp_path_factory.mktemp("locked")
    ignored = shutil.ignore_patterns("__pycache__", "published")
    shutil.copytree(Path(roofbench.__file__).parent, folder / "roofbench", ignore=ignored)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    yield folder
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def run_in(locked, *arguments):
    environment = {"PATH": os.environ["PATH"], "HOME": str(locked), "PYTHONPATH": str(locked)}
    done = subprocess.run(
        [*AS_A_USER, sys.executable, *arguments], cwd=locked, env=environment, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_compiled_code_finds_a_cache(locked):
    assert run_in(locked, "-c", "import roofbench.metrics.released.matching").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "table1"], "cannot be written"),
        (["export", GOLDEN / "reference.jsonl", "--out", "a.obj"], "a.obj: cannot be written"),
    ],
)
def test_a_read_only_folder_is_named(locked, arguments, message):
    assert message in run_in(locked, "-m", "roofbench", *arguments).stderr
