import json
import subprocess
import sys

import pytest
from PIL import Image

from roofbench.benchmarks.floorplans import layouts_for
from roofbench.floorplans.best import MOST_ROUNDS, best_layouts, faults
from roofbench.floorplans.diagram_file import read_diagram
from roofbench.floorplans.file import read_plans, write_plans
from roofbench.floorplans.plan import Plan
from roofbench.methods.floorplans.house_gan import HouseGan
from roofbench.runs.train import load_model
from tests.floorplans.support import PLANS, roofbench

FLAT = {
    "rooms": {"lounge": "living room", "hall": "corridor", "wc": "bathroom"},
    "edges": [["lounge", "hall"], ["wc", "hall"]],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    write_plans(plans := folder / "plans.jsonl", PLANS[:50])
    for method in ("house-gan", "shuffled"):
        roofbench(
            "floorplans", "train", method, "--plans", plans, "--budget", "smoke", "--out", folder / method
        )
    return folder


def written(tmp_path, value):
    (tmp_path / "flat.json").write_text(value if isinstance(value, str) else json.dumps(value))
    return tmp_path / "flat.json"


def test_sample_writes_whole_layouts_best_first_and_a_picture(tmp_path):
    out, flat = tmp_path / "layouts.jsonl", written(tmp_path, FLAT)
    assert roofbench("sample", "house-gan", "--diagram", flat, "--out", out).exit_code == 0
    layouts = read_plans(out, layouts=True)
    assert all(all(one.boxes) for one in layouts)
    assert [(one.id, one.types) for one in layouts] == [("flat", (0, 7, 3))] * 10
    found = [faults(read_diagram(flat), one) for one in layouts]
    assert found == sorted(found) and found[0][0] == 0
    with Image.open(tmp_path / "layouts.png") as picture:
        assert (0, 128, 0) in {
            colour for _, colour in picture.convert("RGB").getcolors(2**24)
        }  # the corridor


def test_the_best_layouts_have_every_room_then_the_right_neighbours_then_little_overlap():
    right, overlapping, apart, lacking = (
        Plan("two", (0, 3), ((0, 0, 40, 40), box))
        for box in ((40, 0, 60, 20), (30, 0, 50, 20), (90, 0, 99, 20), None)
    )
    diagram, drawn = right.diagram(), [lacking, apart, overlapping, right, right]
    assert best_layouts(diagram, lambda _: drawn, 3) == ([right, overlapping, apart], 5)
    assert best_layouts(diagram, lambda _: [lacking, apart], 2) == ([apart], 2 * MOST_ROUNDS)


def test_a_run_that_never_draws_every_room_says_so_and_writes_nothing(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(HouseGan, "draw", lambda *_: [Plan("flat", (0, 7, 3), (None,) * 3)])
    out = tmp_path / "out"
    result = roofbench("sample", runs / "house-gan", "--diagram", written(tmp_path, FLAT), "--out", out)
    assert result.exit_code == 1 and "flat.json: none of the 10 layouts" in result.output
    assert not out.exists()


def test_the_control_takes_training_rooms_of_the_same_type_by_its_seed(runs):
    rooms = {room for plan in PLANS[:50] for room in zip(plan.types, plan.boxes, strict=True)}
    first, again, other = (
        layouts_for(load_model(runs / "shuffled", "cpu"), [PLANS[0].diagram()], 10, seed, "cpu")
        for seed in (0, 0, 1)
    )
    assert all(room in rooms for layout in first for room in zip(layout.types, layout.boxes, strict=True))
    assert first == again != other


@pytest.mark.parametrize(
    "value",
    [
        FLAT,
        {"rooms": ["living room", "corridor", "bathroom"], "edges": [[0, 1], [2, 1], [1, 0]]},
        "\ufeff" + json.dumps(FLAT, indent=1).upper().replace("\n", "\r\n").replace("G R", "G_R"),
    ],
)
def test_rooms_may_be_named_or_numbered(tmp_path, value):
    diagram = read_diagram(written(tmp_path, value))
    assert (diagram.types, diagram.adjacent.tolist()) == ((0, 7, 3), [[0, 1, 0], [1, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"rooms": {"wc": "bathrom"}, "edges": []}, "room 'wc': unknown room type 'bathrom'; did you mean"),
        (FLAT | {"edges": [["wc", "hall"], ["wc", "attic"]]}, "edge 2: unknown room 'attic'"),
        ({"rooms": ["kitchen", "closet"], "edges": [[1, 2]]}, "edge 1: unknown room '2'"),
        ({"rooms": ["kitchen", "closet"], "edges": [[0, -1]]}, "edge 1: unknown room '-1'"),
        (FLAT | {"edges": [["wc", "WC"]]}, "edge 1: joins the room 'wc' to itself"),
        (FLAT | {"edges": ["wc"]}, "edge 1: expected a list of two rooms"),
        ({"rooms": ["closet"] * 65, "edges": []}, "the diagram has 65 rooms"),
        ({"rooms": FLAT["rooms"], "edge": []}, 'expected "rooms" and "edges"'),
        ('{"rooms": {"bed": "bedroom", "bed": "bedroom"}, "edges": []}', "the key 'bed' is given twice"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_faulty_diagram_is_refused_by_name(runs, tmp_path, value, message):
    result = roofbench(
        "sample", runs / "house-gan", "--diagram", written(tmp_path, value), "--out", tmp_path / "out"
    )
    assert result.exit_code == 1 and f"flat.json: {message}" in result.output
    assert not (tmp_path / "out").exists()


def test_mistaken_commands_are_explained_and_lose_nothing(runs, tmp_path):
    flat, sample = written(tmp_path, FLAT), ("sample", runs / "house-gan")
    assert "--diagram FILE" in roofbench(*sample, "--out", tmp_path / "out").output
    assert "is an input" in roofbench(*sample, "--diagram", flat, "--out", flat).output
    assert "picture goes beside" in roofbench(*sample, "--diagram", flat, "--out", tmp_path / "a.png").output
    assert (
        "does not draw floorplans" in roofbench("sample", "roof-gan", "--diagram", flat, "--out", "x").output
    )
    assert json.loads(flat.read_text()) == FLAT


def test_training_imports_none_of_the_workflows_libraries():
    heavy = {"snakemake", "shapely", "trimesh", "pooch", "pydantic", "platformdirs", "pytorch_fid"}
    modules = "roofbench.cli.floorplans, roofbench.data.floorplans.datasets, roofbench.runs.train"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert not {heavy} & set(sys.modules)"], check=True
    )
