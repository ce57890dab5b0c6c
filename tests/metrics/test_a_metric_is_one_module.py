import re
import subprocess
import sys
from pathlib import Path

import pytest

from roofbench.errors import RoofbenchError
from roofbench.metrics import metrics_of, values_of
from roofbench.metrics.scores import score
from roofbench.roofs.roof import Primitive
from tests.metrics.support import roof

GUIDE = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text().partition("## Adding a metric")[2]
MODULE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
GABLE, HIP = (roof(Primitive("x", (0, 12), (0, 8), 40, end)) for end in (None, 40))


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        (tmp_path / "facet_gap.py").write_text(source)
        (info := tmp_path / "mine-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[roofbench.metrics]\nfacet-gap = facet_gap\n")
        monkeypatch.syspath_prepend(tmp_path)
        metrics_of.cache_clear()

    yield install
    metrics_of.cache_clear()
    sys.modules.pop("facet_gap", None)


def test_the_guides_metric_plugs_in_and_may_be_negative(install):
    install(MODULE)
    scores = score([HIP], [GABLE], ["Facet-Gap"])
    assert scores["facet-gap"] == -2
    assert scores["about"]["facet-gap"] == {"samples": 1, "references": 1, "revision": 1}
    assert score([HIP], [], ["facet-gap"])["facet-gap"] is None
    assert values_of()["facet-gap"].title == "Facet gap"
    assert "facet-gap" not in metrics_of("floorplans")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("METRIC =", "OTHER =", "facet_gap must load and set METRIC"),
        ('"facet-gap"', '"near-copies"', "'near-copies' is taken"),
        ('"facet-gap"', '"Facet gap"', "lower-case letters"),
        ("ours - real", "float('nan')", "facet-gap came out as nan"),
        ("ours - real", "1, [2]", "gave 1 of its 0 further values"),
    ],
)
def test_a_faulty_metric_is_named(install, old, new, cause):
    install(MODULE.replace(old, new))
    with pytest.raises(RoofbenchError, match=cause):
        score([HIP], [GABLE], ["facet-gap"])


def test_listing_the_metrics_imports_nothing_heavy():
    listing = (
        "import sys, roofbench.metrics as m; m.metrics_of(); m.metrics_of('floorplans'); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True)
    assert {"torch", "numba", "scipy", "shapely"}.isdisjoint(modules.stdout.split())
