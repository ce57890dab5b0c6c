import json
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.datasets import Dataset, load_dataset
from roofbench.data.shapes import read_shapes
from roofbench.data.splits import make_split
from roofbench.errors import RoofbenchError
from roofbench.roofs.facets_json import MAX_CORNERS
from roofbench.roofs.file import read_roofs, read_shapes_file, roofs_digest, shapes_digest, write_shapes
from roofbench.roofs.mesh_twins import mesh_twin_groups
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.surface import Facet, Surface
from tests.importing.houses import obj, roof_rings

ROOFS = load_dataset("procedural").roofs[:60]
MESHES = [surface_of(roof) for roof in ROOFS]
SQUARE = [[0, 0, 0], [9, 0, 0], [9, 9, 0], [0, 9, 0]]
FLAT = Surface("flat", (Facet((np.array(SQUARE, float), np.array(SQUARE) / 3 + (3, 3, 0))),))


def mapped(mesh, move):
    return Surface(f"twin-{mesh.id}", tuple(Facet(tuple(map(move, one.rings))) for one in mesh.facets))


def disguised(mesh, seed):
    """Shaken by centimetres, with corners added along its edges, and at any angle, size and place."""
    rng = random.Random(seed)
    angle, scale, mirror = rng.uniform(0, 7), 10 ** rng.uniform(-2, 2), rng.choice((1, -1))
    cos, sin = math.cos(angle), math.sin(angle)
    turn = scale * np.array([[cos, sin, 0], [-mirror * sin, mirror * cos, 0], [0, 0, 1]])

    def move(ring):
        ring = np.insert(ring, 1, ring[:2].mean(axis=0), axis=0)
        return (ring + np.random.default_rng(seed).uniform(-0.02, 0.02, ring.shape)) @ turn + 1000

    return mapped(mesh, move)


def test_meshes_and_primitives_come_back_exactly(tmp_path):
    shapes = [replace(disguised(MESHES[0], 0), warp=0.01), FLAT, ROOFS[1]]
    write_shapes(path := tmp_path / "shapes.txt", shapes)
    read = read_shapes(path)
    assert [one.id for one in read] == [one.id for one in shapes] and read[2] == ROOFS[1]
    assert np.array_equal(read[1].facets[0].rings, FLAT.facets[0].rings)
    assert shapes_digest(read) == shapes_digest(shapes) != shapes_digest(shapes[::-1])
    assert read[0].warp == 0.01 and shapes_digest(read[:1]) != shapes_digest([replace(read[0], warp=0)])
    assert shapes_digest(ROOFS) == roofs_digest(ROOFS)
    with pytest.raises(RoofbenchError, match="line 1: holds a mesh, but primitives are needed"):
        read_roofs(path)


def test_a_ring_may_be_closed(tmp_path):
    (tmp_path / "one").write_text(json.dumps({"Facets": [[SQUARE + SQUARE[:1]]]}))
    assert read_shapes_file(tmp_path / "one")[0].facets[0].rings[0].tolist() == SQUARE


@pytest.mark.parametrize(
    ("facets", "cause"),
    [
        ([], "has no facets"),
        ([[SQUARE], []], "facet 2: expected a list of rings"),
        ([SQUARE], "facet 1: a ring is three or more corners"),
        ([[SQUARE[:2]]], "three or more corners"),
        *(([[[*SQUARE, [1, 1, odd]]]], "finite numbers") for odd in (math.nan, 10**400, True, "1", None)),
        ([[[[0, 0, 0], [9, 0, 0], [9, 0, 9]]]], "covers no area"),
        ([[SQUARE]] * 3001, "12,004 corners; the limit is 12,000"),
    ],
)
def test_a_bad_mesh_is_refused_with_line_and_cause(tmp_path, facets, cause):
    (tmp_path / "bad").write_text("\n" + json.dumps({"facets": facets}))
    with pytest.raises(RoofbenchError, match=f"bad, line 2: .*{cause}"):
        read_shapes_file(tmp_path / "bad")


def test_whatever_is_written_can_be_read(tmp_path):
    longest = -1.2345678901234567e-100
    ring = np.array([[longest, longest, longest], [longest, -1 / 3, longest], [-1 / 3, longest, longest]])
    write_shapes(tmp_path / "large", [Surface("large", (Facet((ring,)),) * (MAX_CORNERS // 3))])
    with pytest.raises(RoofbenchError, match="the mesh 'none' cannot be stored"):
        write_shapes(tmp_path / "large", [Surface("none", ())])
    assert read_shapes_file(tmp_path / "large")[0].id == "large"


def test_twins_are_found_at_any_scale_and_in_any_pose():
    twins = [disguised(mesh, seed) for seed, mesh in enumerate(MESHES)]
    assert mesh_twin_groups(MESHES + twins).tolist() == [*range(60)] * 2


@pytest.mark.parametrize("stretch", [(1.15, 1, 1), (1, 1, 1.3)])
def test_a_stretched_mesh_is_no_twin(stretch):
    others = [mapped(mesh, lambda ring: ring * stretch) for mesh in MESHES[:20]]
    assert len(set(mesh_twin_groups(MESHES[:20] + others))) == 40


def test_twins_and_repeats_of_meshes_stay_on_one_side(capsys):
    shapes = [*MESHES[:12], *(disguised(mesh, 1) for mesh in MESHES[:12]), replace(MESHES[0], id="again")]
    split = make_split(Dataset("town", "town", False, None, shapes), train_size=2)
    test, train = ({one.id.removeprefix("twin-") for one in side} for side in (split.test, split.train))
    assert (len(split.test), len(test), len(train - test)) == (6, 3, 1)
    assert "1 of its 25 roofs are exact repeats" in capsys.readouterr().err


def test_a_count_is_held_out_by_the_meshes_fits():
    shapes = [replace(mesh, id="same") for mesh in [*MESHES[:10], FLAT]]
    split = make_split(Dataset("town", "town", False, None, shapes), "without3")
    threes = [mesh for mesh, roof in zip(shapes, ROOFS[:10], strict=False) if len(roof.primitives) == 3]
    assert split.test == threes and len(split.train) == len(split.fits) == 10 - len(threes)
    assert all(fit.id == "same" and len(fit.primitives) != 3 for fit in split.fits)


def test_a_folder_of_meshes_is_split_with_the_fits_of_its_training_side(tmp_path):
    (town := tmp_path / "town").mkdir()
    for number, roof in enumerate(ROOFS[:8]):
        (town / f"{number}.obj").write_text(obj(roof_rings(roof, turn=20 * number)))

    def split(source, out):
        return CliRunner().invoke(main, ["split", str(source), "--out", str(out)])

    out = tmp_path / "out"
    assert split(town, out).exit_code == 0
    train, fits = read_shapes_file(out / "train.jsonl"), read_roofs(out / "train-fits.jsonl")
    assert len(train) == 6 and all(isinstance(one, Surface) for one in train)
    assert [(fit.id, len(fit.primitives)) for fit in fits] == [
        (one.id, len(ROOFS[int(one.id)].primitives)) for one in train
    ]
    assert "lies in the dataset's folder" in split(town, town / "out").stderr
    assert split("procedural", out).exit_code == 0 and not (out / "train-fits.jsonl").exists()
