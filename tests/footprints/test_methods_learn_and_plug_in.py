import itertools
import json
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from shapely import affinity

from roofbench.benchmarks.footprints import TASK, roofs_for
from roofbench.benchmarks.published import PUBLISHED
from roofbench.benchmarks.task import SplitOptions
from roofbench.cli import main
from roofbench.data.procedural_meshes import procedural_meshes
from roofbench.footprints.building import Part, build
from roofbench.footprints.facets import Facets
from roofbench.footprints.footprint import Footprint, footprint_of
from roofbench.metrics.footprints.facet_f1 import facet_f1
from roofbench.runs.roofing import roofer
from tests.footprints.outlines import ELL, box, footprint


def gable_with_porch(number):
    length, width, at = 12 + number % 7, 7 + number % 3, 2 + number % 5
    porch = footprint([(at, width), (at + 3, width), (at + 3, width + 2), (at, width + 2)])
    house = Part(box(length, width).rings, np.array([1.0, 0, 1, 0]), eaves=1)
    return build(f"house-{number}", [house, Part(porch.rings, np.zeros(4))])


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.stdout


def f1(one, other):
    return facet_f1(Facets.of(one).counted(), Facets.of(other).counted())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    TASK.write(folder / "train.jsonl", [gable_with_porch(number) for number in range(40)])
    TASK.write(folder / "test.jsonl", [gable_with_porch(number) for number in range(40, 46)])
    return folder


def scored(data, samples, *options):
    words = "--task", "footprints", "--metrics", "facet-f1,height,valid", "--json"
    return json.loads(run("score", data / "test.jsonl", samples, *words, *options))


@pytest.mark.parametrize(
    ("method", "least", "most"),
    [("learned", 1, 1), ("nearest", 0.8, 1), ("gable-rule", 0.2, 0.9), ("skeleton", 0.2, 0.6)],
)
def test_each_method_trains_is_stored_and_answers(data, tmp_path, method, least, most):
    steps = ["--set", "steps=150"] * (method == "learned")
    run(
        "train",
        method,
        "--task",
        "footprints",
        "--dataset",
        data / "train.jsonl",
        *steps,
        "--out",
        tmp_path / "run",
    )
    run("sample", tmp_path / "run", "--test", data / "test.jsonl", "--out", tmp_path / "answers.jsonl")
    found = scored(data, tmp_path / "answers.jsonl")
    assert least <= found["facet-f1"] <= most
    if method == "learned":
        assert (found["shaken-f1"], found["valid"]) == (1, 1)
        assert found["height"] < 0.2
        run("outlines", data / "test.jsonl", "--out", tmp_path / "test.geojson")
        run(
            "roof",
            tmp_path / "test.geojson",
            "--method",
            tmp_path / "run",
            "--out",
            tmp_path / "own.city.json",
        )
        assert scored(data, tmp_path / "own.city.json")["facet-f1"] == 1


def test_supplied_meshes_are_scored_where_they_stand(tmp_path):
    turned = Footprint.of("ell", affinity.translate(affinity.rotate(ELL.polygon(), 25), 40, 7))
    TASK.write(tmp_path / "test.jsonl", roofer("skeleton")(turned, 1))
    run("outlines", tmp_path / "test.jsonl", "--out", tmp_path / "test.geojson")
    for name in ("ell.obj", "ell.glb", "ell.city.json"):
        run("roof", tmp_path / "test.geojson", "--method", "skeleton", "--out", tmp_path / name)
        found = scored(tmp_path, tmp_path / name)
        assert (found["facet-f1"], found["valid"]) == (1, 1)
        assert found["height"] < 0.01


def test_a_method_may_answer_with_a_mesh():
    points = np.array([(0, 0, 0), (10, 0, 0), (10, 6, 0), (0, 6, 0), (0, 2, 3), (10, 2, 3)], float)
    mesh = SimpleNamespace(vertices=points, faces=[[0, 1, 5, 4], [4, 5, 2, 3]])
    method = SimpleNamespace(draw=lambda footprints, answers, random: [[mesh]])
    ((roof,),) = roofs_for(method, [box(10, 6)], 5, 0, "cpu")
    assert f1(roof, build("", [Part(box(10, 6).rings, np.array([2 / 3, 0, 4 / 3, 0]))])) == 1


def test_the_answers_differ_and_the_first_does_not_depend_on_their_number_or_the_pose():
    roofs = roofer("learned")(ELL, 5)
    assert len(roofs) == 5
    # As built: scoring merges facets across a low step, and can then take two answers for one.
    assert all(facet_f1(*pair) < 1 for pair in itertools.combinations(map(Facets.of, roofs), 2))
    turned = Footprint.of("", affinity.rotate(ELL.polygon(), 40, origin=(0, 0)))
    (roof,) = roofer("learned")(turned, 1)
    back = [affinity.rotate(plan, -40, origin=(0, 0)) for plan in Facets.of(roof).counted().plans]
    assert facet_f1(Facets(np.array(back), np.empty(0)), Facets.of(roofs[0]).counted()) == 1


def test_the_embedded_roofs_have_skew_outlines_and_flat_annexes():
    def is_skew(roof):
        edges = np.diff(footprint_of(roof).rings[0], axis=0)
        return bool((abs(edges).min(axis=1) > 0.2).any())

    roofs = procedural_meshes(60)
    assert 5 <= sum(map(is_skew, roofs)) <= 30
    assert (
        5 <= sum(any(math.hypot(a, b) < 0.01 for a, b, _ in Facets.of(roof).planes) for roof in roofs) <= 30
    )


def test_a_file_of_meshes_is_split_unfitted_with_its_credit(tmp_path):
    TASK.write(tmp_path / "own.jsonl", procedural_meshes(24))
    (tmp_path / "own.jsonl.credit").write_text("Our survey.\nCC0.\n")
    options = SplitOptions(test_size=4)
    split = TASK.split(TASK.load(str(tmp_path / "own.jsonl"), options), "fold2", options)
    assert (len(split.test), len(split.train), split.fits) == (4, 20, None)
    assert split.dataset.credit == "Our survey. CC0."


@pytest.mark.parametrize("dataset", ["sga21-meshes", "rotterdam"])
def test_the_published_tables_follow_from_their_scores_and_hold_no_roof(dataset, tmp_path):
    study = PUBLISHED / "footprints" / dataset
    run("table", "footprints", *study.glob("fold*/*/seed0"), "--out", tmp_path / "table")
    made, stored = (pd.read_csv(path) for path in (tmp_path / "table.csv", study / "footprints.csv"))
    assert len(made) == 4
    assert made.facet_f1.tolist() == pytest.approx(stored.facet_f1.tolist())
    assert not [*study.rglob("*.jsonl*"), *study.rglob("weights*")]
