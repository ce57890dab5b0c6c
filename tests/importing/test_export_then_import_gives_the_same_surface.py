from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from roofbench.data.datasets import load_dataset
from roofbench.data.export import export
from roofbench.data.importing import read_surfaces
from roofbench.data.importing.fit.slopes import slopes_of
from roofbench.roofs.file import read_roofs
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import turned
from tests.importing.houses import assert_same_surface, run_import

suffixes = st.sampled_from(["obj", "glb", "city.json"])
spans = st.builds(lambda low, size: (low / 2, (low + size) / 2), st.integers(0, 16), st.integers(6, 24))
pitches = st.sampled_from([20, 30, 35, 45, 55])
primitives = st.builds(Primitive, st.sampled_from("xy"), spans, spans, pitches, st.none() | pitches)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.lists(primitives, min_size=1, max_size=5), suffixes)
def test_any_roof_is_read_back_corner_for_corner(tmp_path_factory, parts, suffix):
    roof = Roof("a", tuple(parts))
    plans = slopes_of(surface_of(roof)).plans
    assume(all(plan.minimum_clearance > 0.005 for plan in plans))  # finer detail is taken for rounding
    path = tmp_path_factory.mktemp("export") / f"a.{suffix}"
    export([roof], path)
    (surface,) = read_surfaces(path)
    assert_same_surface(surface, roof, tolerance=1e-4)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.deferred(lambda: st.sampled_from(load_dataset("procedural").roofs)), st.integers(0, 7), suffixes)
def test_a_house_is_fitted_back_with_no_more_primitives(tmp_path_factory, roof, symmetry, suffix):
    roof, folder = turned(roof, symmetry), tmp_path_factory.mktemp("export")
    export([roof], folder / f"a.{suffix}")
    assert run_import(folder / f"a.{suffix}", "--out", folder / "b.jsonl").exit_code == 0
    (fitted,) = read_roofs(folder / "b.jsonl")
    assert len(fitted.primitives) <= len(roof.primitives)
    assert_same_surface(fitted, roof)


@pytest.mark.parametrize("suffix", ["obj", "glb", "city.json"])
def test_many_houses_keep_their_ids_and_order(tmp_path, suffix):
    roofs = [
        replace(roof, id=f"no. {20 - n} #é") for n, roof in enumerate(load_dataset("procedural").roofs[:12])
    ]
    export(roofs, tmp_path / f"a.{suffix}")
    assert [surface.id for surface in read_surfaces(tmp_path / f"a.{suffix}")] == [roof.id for roof in roofs]
