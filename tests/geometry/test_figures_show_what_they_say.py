from dataclasses import replace

import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

from roofbench.choice import chosen_indices
from roofbench.cli import main
from roofbench.data.export import export
from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.report import render
from roofbench.report.figures.of_runs import figure4, figure5
from roofbench.report.figures.sheets import roof_sheet
from roofbench.report.figures.view import camera, view_of
from roofbench.roofs.file import write_roofs
from roofbench.roofs.mesh import solid_of
from roofbench.roofs.symmetry import SYMMETRIES, turned, turned_back
from roofbench.runs.scored import load_runs
from tests.geometry import houses
from tests.geometry.houses import gable, hip, roof, wild_roofs
from tests.report.studies import REFERENCES, edit, write_run

LOPSIDED = roof(hip("x", (0, 16), (0, 6), 35, 35), gable("y", (2, 6), (3, 12), 35))


@pytest.fixture
def shown(monkeypatch):
    """Collects the shapes that a sheet holds, in place of drawing them."""
    shapes = []
    monkeypatch.setattr(render, "draw_house", lambda axes, shape, *_: shapes.append(shape))
    return shapes


def texts(figure):
    return [text.get_text().replace("\n", " ") for text in figure.axes[0].texts]


def invoke(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def kinds_hit_by_rays(solid, page_points):
    """The kind of the nearest triangle under each point, by a depth buffer; "" for none."""
    points = solid.vertices - solid.vertices.min(axis=0)
    triangles, faces = solid.triangles()
    kinds, nearest = np.full(len(page_points), "", "U6"), np.full(len(page_points), -np.inf)
    for corners, face in zip((points / points.max() @ camera().T)[triangles], faces, strict=True):
        frame = np.c_[corners[:, :2], np.ones(3)]
        if abs(np.linalg.det(frame)) > 1e-12:
            weights = np.c_[page_points, np.ones(len(page_points))] @ np.linalg.inv(frame)
            hit = (weights >= 0).all(axis=1) & (weights @ corners[:, 2] > nearest)
            kinds[hit], nearest[hit] = solid.faces[face].kind, (weights @ corners[:, 2])[hit]
    return kinds


def test_occlusion_is_that_of_a_depth_buffer():
    for shape in [
        houses.COURTYARD,
        houses.TURRET,
        *wild_roofs(40, seed=6, noises=(0,)),
        *wild_roofs(20, seed=7, noises=(0.4,)),
    ]:
        solid = solid_of(shape)
        patches = view_of(solid).patches
        low, high = shapely.total_bounds([patch.area for patch in patches]).reshape(2, 2)
        points = np.random.default_rng(0).uniform(low, high, (500, 2))
        painted = np.array([shapely.contains_xy(patch.area, *points.T) for patch in patches])
        assert painted.sum(axis=0).max() <= 1, shape
        kinds = np.where(
            painted.any(axis=0), np.array([patch.kind for patch in patches])[painted.argmax(0)], ""
        )
        assert kinds.tolist() == kinds_hit_by_rays(solid, points).tolist(), shape


def test_from_above_x_runs_right_and_y_down():
    assert camera(azimuth=0, elevation=90) == pytest.approx(np.diag([1, -1, 1]))


def test_a_gable_end_is_one_patch():
    kinds = [patch.kind for patch in view_of(solid_of(houses.GABLE)).patches]
    assert sorted(kinds) == ["roof", "roof", "wall", "wall"]


def test_a_house_fills_plain_axes():
    axes = Figure().add_subplot()
    render.draw_house(axes, LOPSIDED)
    points = np.concatenate([path.vertices for path in axes.collections[0].get_paths()])
    assert (points.min(), points.max()) == pytest.approx((0.03, 0.97))


def test_turning_back_undoes_every_symmetry():
    assert [turned_back(turned(LOPSIDED, symmetry), symmetry) for symmetry in SYMMETRIES] == [LOPSIDED] * 8


def test_figure4_follows_the_seed_and_groups_roof_gan_by_count(tmp_path, shown):
    runs = load_runs([write_run(tmp_path, method, 5.0) for method in ("pq-net", "roof-gan")])
    words = texts(figure4(runs, seed=3))
    assert shown[:8] == [runs[0].samples()[index] for index in chosen_indices(20, 8, seed=3)]
    assert chosen_indices(20, 8, seed=3) != chosen_indices(20, 8, seed=4)
    counts = [len(one.primitives) for one in shown[8:]]
    assert counts == sorted(counts)
    assert set(counts) == {len(one.primitives) for one in runs[1].samples()}
    assert {f"{count} primitives" for count in counts} <= set(words)
    for fact in ("toy roofs", "synthetic", "quick", "100 steps", "released", "seed 3"):
        assert fact in words[-1]


def test_figure5_shows_the_stored_nearest_samples_and_marks_the_best_method(tmp_path, shown):
    costs = {"a": 5.0, "b": 7.0, "replay": 2.0}
    runs = load_runs([write_run(tmp_path, method, cost) for method, cost in costs.items()])
    figure = figure5(runs)
    assert shown[:8] == REFERENCES[:8]
    assert [turned(one, symmetry).bounds for symmetry, one in enumerate(shown[8:16])] == pytest.approx(
        np.array([one.bounds for one in runs[0].samples()[:8]])
    )
    bold = [text.get_text() for text in figure.axes[0].texts if text.get_weight() == "bold"]
    assert bold == [f"{cost:.2f}" for cost in np.linspace(4, 6, 8)]


@pytest.mark.parametrize("name", ["figure4", "figure5"])
def test_a_method_without_samples_keeps_its_row(tmp_path, name):
    folders = [write_run(tmp_path, "roof-gan", 5.0, delivered=0), write_run(tmp_path, "pq-net", 5.0)]
    (folders[1] / "samples.jsonl").unlink()
    words = texts({"figure4": figure4, "figure5": figure5}[name](load_runs(folders)))
    assert {"gave no roofs", "its samples are not stored"} <= set(words)
    invoke("figure", name, *folders, "--out", tmp_path / "v1.2")
    assert (tmp_path / "v1.2.pdf").read_bytes().startswith(b"%PDF")
    assert Image.open(tmp_path / "v1.2.png").width == int(render.WIDTH * 300)


def test_scores_that_do_not_fit_the_samples_are_refused(tmp_path):
    folder = write_run(tmp_path, "pq-net", 5.0)
    edit(folder / "scores.json", "about.rmmd.nearest", None)
    with pytest.raises(RoofbenchError, match="does not name a nearest sample"):
        figure5(load_runs([folder]))
    write_roofs(folder / "samples.jsonl", [LOPSIDED] * 20)
    with pytest.raises(RoofbenchError, match="changed since"):
        figure5(load_runs([folder]))


def test_a_figure_takes_one_run_of_each_method_on_one_split(tmp_path, shown):
    folders = [
        write_run(tmp_path, "a", 5.0, split=split, seed=n) for split in ("fold1", "fold2") for n in (0, 1)
    ]
    figure4(load_runs(folders))
    assert len(shown) == 8
    with pytest.raises(RoofbenchError, match="no run of b on it"):
        figure4(load_runs([*folders, write_run(tmp_path, "b", 5.0, split="fold2")]))


def test_retrieve_finds_and_turns_back_a_copy_among_roofs_or_meshes(tmp_path, shown):
    samples = [houses.CROSS, replace(turned(LOPSIDED, 5), id="copy")]
    write_roofs(tmp_path / "queries.jsonl", [LOPSIDED])
    write_roofs(tmp_path / "roofs.jsonl", samples)
    write_roofs(tmp_path / "none.jsonl", [])
    export(samples, tmp_path / "meshes.glb")
    files = [tmp_path / name for name in ("queries.jsonl", "roofs.jsonl", "meshes.glb", "none.jsonl")]
    invoke("retrieve", *files, "--out", tmp_path / "found.png")
    assert [one.id for one in shown] == ["r", "copy", "copy"]
    assert shown[1].primitives == LOPSIDED.primitives
    assert [path.name for path in tmp_path.glob("found*")] == ["found.png"]


@pytest.mark.filterwarnings("error")
def test_ids_stay_text_and_files_repeat_exactly(tmp_path):
    shapes = [replace(LOPSIDED, id=name) for name in ("$\\frac{$", "屋\n", "x" * 500)]
    assert texts(roof_sheet(shapes, ""))[:2] == ["$\\frac{$", "\\u5c4b\\n"]
    write_roofs(tmp_path / "$_$.jsonl", [*shapes, roof(gable("x", (0, 16), (0, 1e-6)))])
    for name in ("a.pdf", "b.pdf"):
        invoke("figure", "sheet", tmp_path / "$_$.jsonl", "--out", tmp_path / name)
    assert digest(tmp_path / "a.pdf") == digest(tmp_path / "b.pdf")
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()


def test_retrieve_tells_files_of_one_name_apart(tmp_path):
    files = [tmp_path / name for name in ("pq/seed0/samples.jsonl", "gan/seed0/samples.jsonl", "mine.jsonl")]
    for path in files:
        write_roofs(path, [LOPSIDED])
    invoke("retrieve", files[0], *files, "--out", tmp_path / "found.svg")
    drawing = (tmp_path / "found.svg").read_text(encoding="utf-8")
    assert all(f"<!-- {label} -->" in drawing for label in ("pq", "gan", "mine"))
