import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.datasets import Dataset, dataset_name, load_dataset
from roofbench.data.downloads import DOWNLOADS
from roofbench.data.procedural import draw_roofs
from roofbench.data.splits import make_split
from roofbench.errors import RoofbenchError
from roofbench.files import cache_folder, read_record
from roofbench.roofs.file import read_roofs, roofs_digest, shapes_digest, write_roofs
from roofbench.roofs.roof import Roof
from roofbench.roofs.symmetry import turned
from roofbench.roofs.twins import has_twin, twin_groups

ROOFS = load_dataset("procedural").roofs


def dataset(roofs, test_ids=None):
    return Dataset("town", "town", False, None, roofs, test_ids)


TWINNED = dataset([*ROOFS[:200], *(replace(turned(roof, 5), id=f"twin-{roof.id}") for roof in ROOFS[:100])])


def ids(roofs):
    return {roof.id for roof in roofs}


def test_the_benchmarks_split_never_changes():
    split = make_split(load_dataset("procedural"))
    assert (len(split.train), len(split.test), len(split.fresh)) == (438, 64, 1000)
    assert [roofs_digest(side) for side in (split.train, split.test, split.fresh)] == [
        "ad0aab212bafd2ce",
        "9a675f47fd37bda6",
        "8de9bb560d936930",
    ]
    assert not has_twin(split.fresh, ROOFS).any()


@pytest.mark.skipif(
    not (cache_folder("datasets") / DOWNLOADS["sga21"].file).exists(), reason="SGA21 has not been downloaded"
)
@pytest.mark.parametrize(
    ("source", "name", "digests"),
    [
        ("sga21", "random", "2b04e6b6f2dab349 96d952fe7709951c 51d323b24984c23d"),
        ("sga21", "validation", "6be2242ec9602bd9 9e9a959380d8b8c7 51d323b24984c23d"),
        ("sga21", "leaderboard", "2b04e6b6f2dab349 45c1230c4fdb24b9 51d323b24984c23d"),
        ("sga21", "without3", "e00a1610b903cf40 6735af7bf9474a18 830c6a41a882deb2"),
        ("sga21", "without4", "b3fe182d87c6b7a8 9af6ff2159726104 830c6a41a882deb2"),
        ("sga21-meshes", "leaderboard", "7a62856fe04d437a dcfba827d106319b 823feca2007732de"),
    ],
)
def test_the_splits_of_sga21_never_change(source, name, digests):
    dataset = load_dataset(source)
    split = make_split(dataset, name, train_size=438)
    assert shapes_digest(dataset.items) == DOWNLOADS[source].digest
    assert " ".join(map(shapes_digest, (split.train, split.test, split.fresh))) == digests


def test_the_procedural_leaderboard_is_new_roofs_for_the_same_training():
    split, random = (make_split(load_dataset("procedural"), name) for name in ("leaderboard", "random"))
    assert (split.train, split.fresh) == (random.train, random.fresh)
    assert (len(ids(split.test) - ids(split.fresh)), roofs_digest(split.test)) == (512, "b16c49b3ea5f7d12")
    assert not has_twin(split.test, ROOFS + split.fresh).any()


def test_a_leaderboard_takes_spare_roofs_and_says_how_to_have_enough():
    drawn = draw_roofs(1700, 1)
    town = dataset(drawn + [replace(turned(roof, 3), id=f"twin-{roof.id}") for roof in drawn[:300]])
    with pytest.raises(RoofbenchError, match=r"needs 1,512 roofs.* is 1,512 short") as failure:
        make_split(town, "leaderboard")
    most = int(re.search(r"train_size=(\d+)", str(failure.value))[1])
    split, random = (make_split(town, name, train_size=most) for name in ("leaderboard", "random"))
    assert (split.train, split.fresh, len(split.fresh)) == (random.train, random.fresh, 1000)
    assert len(set(twin_groups(split.test))) == len(split.test) == 512
    assert not has_twin(split.test, [*random.train, *random.test, *random.fresh]).any()
    with pytest.raises(RoofbenchError, match=f"short. Set train_size={most} "):
        make_split(town, "leaderboard", train_size=most + 5)
    with pytest.raises(RoofbenchError, match="No train_size leaves enough"):
        make_split(TWINNED, "leaderboard", train_size=10)


def test_the_seed_decides_the_test_roofs():
    assert ids(make_split(TWINNED, seed=1).test) != ids(make_split(TWINNED, seed=2).test)


@pytest.mark.parametrize(("total", "tested"), [(8, 2), (100, 25), (255, 63), (256, 64), (502, 64)])
def test_a_small_dataset_holds_out_a_quarter(total, tested):
    split = make_split(dataset(ROOFS[:total]))
    assert (len(split.test), len(split.train), split.fresh) == (tested, total - tested, [])


@pytest.mark.parametrize("train_size", [None, 100])
@pytest.mark.parametrize("name", ["random", "validation", "fold1", "fold5", "without3", "without4"])
def test_no_held_out_roof_nor_its_twin_reaches_training(name, train_size):
    split = make_split(TWINNED, name, train_size=train_size)
    assert split.test and split.train
    assert not has_twin(split.test + split.fresh, split.train).any()
    assert not has_twin(split.fresh, split.test).any()


@pytest.mark.parametrize("unit", [0.01, 100])
def test_twins_are_found_in_any_unit_and_at_any_size(unit):
    def shaken(roof):
        first, *others = roof.primitives
        return Roof(f"twin-{roof.id}", (replace(first, x=(first.x[0] + 0.05, first.x[1])), *others))

    roofs = [*ROOFS[:150], *(shaken(roof).centred(scale=1.3) for roof in ROOFS[:150])]
    split = make_split(dataset([roof.centred(scale=unit) for roof in roofs]))
    assert len({name.removeprefix("twin-") for name in ids(split.test)}) == 32
    assert ids(split.test) == ids(make_split(dataset(roofs)).test)


@pytest.mark.parametrize("name", ["random", "validation", "fold2", "without3"])
def test_exact_repeats_are_counted_and_used_once(name, capsys):
    again = [Roof(f"again-{roof.id}", roof.primitives[::-1]) for roof in ROOFS[:280]]
    split, plain = (make_split(dataset(roofs), name) for roofs in (ROOFS[:300] + again, ROOFS[:300]))
    assert (split.train, split.test) == (plain.train, plain.test)
    assert "280 of its 580 roofs are exact repeats" in capsys.readouterr().err


def test_a_test_list_may_name_a_repeat_and_holds_it_once():
    roofs = [*ROOFS[:20], replace(ROOFS[0], id="a"), replace(ROOFS[0], id="b")]
    split = make_split(dataset(roofs, frozenset("ab")))
    assert (ids(split.test), split.train) == ({"a"}, ROOFS[1:20])


def test_validation_roofs_come_out_of_the_training_side():
    random, validation = (make_split(TWINNED, name, train_size=160) for name in ("random", "validation"))
    assert (len(random.train), len(random.fresh), len(validation.test)) == (160, 300 - 160 - 64, 40)
    assert ids(validation.train) | ids(validation.test) == ids(random.train)
    assert ids(random.test) == ids(make_split(TWINNED).test)


def test_folds_have_disjoint_test_sets():
    splits = [make_split(TWINNED, f"fold{fold}", folds=6) for fold in range(1, 7)]
    assert [(len(split.test), len(split.train)) for split in splits] == [(50, 250)] * 6
    assert len(set().union(*(ids(split.test) for split in splits))) == 300


def test_a_large_group_of_twins_never_fills_a_small_side():
    alike = [replace(ROOFS[0].centred(scale=2 + step), id="alike") for step in range(15)]
    for seed in range(4):
        split = make_split(dataset(ROOFS[1:60] + alike), seed=seed, train_size=30)
        assert "alike" not in ids([*split.train, *split.test])


def test_folds_can_have_another_size():
    tests = [make_split(dataset(ROOFS), f"fold{fold}", test_size=100).test for fold in range(1, 6)]
    assert [len(test) for test in tests] == [100] * 5 and len(set().union(*map(ids, tests))) == 500


@pytest.mark.parametrize(("count", "tested"), [(3, 256), (4, 68)])
def test_a_held_out_count_is_all_and_only_in_the_test_and_fresh_roofs(count, tested):
    split = make_split(load_dataset("procedural"), f"without{count}")
    assert (len(split.test), len(split.train)) == (tested, 502 - tested)
    assert {len(roof.primitives) for roof in split.test + split.fresh} == {count}
    assert count not in {len(roof.primitives) for roof in split.train}


def test_a_test_list_is_kept_and_its_twins_leave_training():
    listed = frozenset({ROOFS[0].id, ROOFS[150].id})
    split = make_split(replace(TWINNED, test_ids=listed))
    assert ids(split.test) == listed
    assert ids(TWINNED.items) - listed - ids(split.train) == {f"twin-{ROOFS[0].id}"}


THREES = [roof for roof in ROOFS if len(roof.primitives) == 3][:20]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (dataset(ROOFS[:7]), {}, "too small to split: it has 7 roofs"),
        (dataset(ROOFS[:1] * 20), {}, "no test roofs: it has too few roofs that are not near-twins"),
        (dataset(THREES), {"name": "without4"}, "no test roofs: none of its roofs has 4 primitives"),
        (dataset(THREES), {"name": "without3"}, "no training roofs: each of its roofs has 3 primitives"),
        (dataset(THREES, frozenset(ids(THREES))), {}, "no training roofs: its test list"),
        (dataset(THREES), {"name": "validation", "train_size": 3}, "no test roofs"),
        (dataset(THREES), {"train_size": 16}, "leaves 15 roofs to train on"),
        (dataset(THREES), {"name": "fold3", "folds": 2}, "no fold3 among 2 folds"),
        (dataset(THREES), {"name": "fold1", "folds": 21}, "cannot fill 21 folds"),
        (dataset(THREES), {"name": "randm"}, "did you mean 'random'"),
    ],
)
def test_an_impossible_split_names_its_cause(source, options, message):
    with pytest.raises(RoofbenchError, match=message):
        make_split(source, **options)


def test_the_command_writes_the_sides_and_their_record(tmp_path):
    write_roofs(tmp_path / "my town.jsonl", ROOFS[:40])
    arguments = [
        "split",
        str(tmp_path / "my town.jsonl"),
        "--train-size",
        "20",
        "--out",
        str(tmp_path / "out"),
    ]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    record = read_record(tmp_path / "out/split.json")
    for side, size in {"train": 20, "test": 10, "fresh": 10}.items():
        assert len(read_roofs(tmp_path / f"out/{side}.jsonl")) == record[side] == size
    assert (record["dataset"]["name"], record["dataset"]["digest"]) == ("my-town", roofs_digest(ROOFS[:40]))


def test_the_command_never_overwrites_its_dataset(tmp_path):
    write_roofs(tmp_path / "train.jsonl", ROOFS[:40])
    result = CliRunner().invoke(main, ["split", str(tmp_path / "train.jsonl"), "--out", str(tmp_path)])
    assert "would overwrite" in result.stderr
    assert read_roofs(tmp_path / "train.jsonl") == ROOFS[:40]


def test_a_file_never_takes_a_built_in_name():
    paths = ("procedural", "./procedural", "published.jsonl", "sga21/roofs.jsonl")
    assert list(map(dataset_name, paths)) == [
        "procedural",
        "procedural-file",
        "published-file",
        "sga21-roofs",
    ]
    with pytest.raises(RoofbenchError, match="did you mean 'procedural'"):
        load_dataset("procedual")
