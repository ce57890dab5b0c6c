"""Seeded splits. Near-twins are dealt out together, so no test roof has a twin in training."""

import random
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from roofbench.data import procedural
from roofbench.data.datasets import Dataset
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import write_record
from roofbench.roofs.file import roofs_digest, write_roofs
from roofbench.roofs.roof import Roof
from roofbench.roofs.twins import at_one_size, has_twin, twin_groups

TEST_SIZE = 64
FRESH_SIZE = 1000
SMALLEST_DATASET = 8
DEFAULT_FOLDS = 5
HELD_OUT_COUNTS = {"without3": 3, "without4": 4}

Groups = list[list[int]]


@dataclass(frozen=True)
class Split:
    name: str
    seed: int
    dataset: Dataset
    train: list[Roof]
    test: list[Roof]
    fresh: list[Roof]
    """Roofs from the same source that are on neither side: their score is the floor."""

    def write(self, folder: Path) -> None:
        sides = {"train": self.train, "test": self.test, "fresh": self.fresh}
        (folder / "split.json").unlink(missing_ok=True)  # it is written last, to vouch for the other three
        for side, roofs in sides.items():
            write_roofs(folder / f"{side}.jsonl", roofs)
        dataset = {key: getattr(self.dataset, key) for key in ("name", "label", "synthetic", "credit")}
        record = {
            "split": self.name,
            "seed": self.seed,
            **{side: len(roofs) for side, roofs in sides.items()},
            "held_out_count": HELD_OUT_COUNTS.get(self.name),
            "dataset": {
                **dataset,
                "roofs": len(self.dataset.roofs),
                "digest": roofs_digest(self.dataset.roofs),
            },
        }
        write_record(folder / "split.json", record)


def make_split(
    dataset: Dataset,
    name: str = "random",
    seed: int = 0,
    folds: int = DEFAULT_FOLDS,
    train_size: int | None = None,
) -> Split:
    """`name` is random, validation, fold1..foldK, without3 or without4."""
    roofs, held_out = dataset.roofs, HELD_OUT_COUNTS.get(name)
    if len(roofs) < SMALLEST_DATASET:
        raise RoofbenchError(
            f"{dataset.name}: too small to split: it has {len(roofs)} roofs and needs {SMALLEST_DATASET}"
        )
    distinct = _without_repeats(dataset)
    roofs = distinct.roofs
    test, train = _hold_out(distinct, _shuffled_groups(roofs, seed), name, folds)
    spare: Groups = []
    if train_size is not None:
        if train_size > _size(train):
            raise RoofbenchError(
                f"{dataset.name}: the split {name} leaves {_size(train)} roofs to train on, "
                f"fewer than the train size of {train_size}"
            )
        train, spare = _take(train, train_size)
    if name == "validation":
        test, train = _take(train, _test_size(_size(train)))
    for side, groups in (("test", test), ("training", train)):
        if not groups:
            cause = "it has too few roofs that are not near-twins of each other"
            if held_out:
                cause = f"{'none' if side == 'test' else 'each'} of its roofs has {held_out} primitives"
            elif dataset.test_ids and side == "training":
                cause = "its test list leaves too few"
            raise RoofbenchError(f"{dataset.name}: the split {name} has no {side} roofs: {cause}")
    if dataset.name == "procedural":
        fresh = _new_draw(roofs, seed, held_out)
    else:  # spare roofs never have the held-out count, so they are no floor for it
        fresh = [] if held_out else _roofs(roofs, _take(spare, FRESH_SIZE)[0])
    return Split(name, seed, dataset, _roofs(roofs, train), _roofs(roofs, test), fresh)


def _without_repeats(dataset: Dataset) -> Dataset:
    """Keeps the first of equal roofs, or the first that the test list names."""
    listed, kept = dataset.test_ids or (), {}
    for index, roof in sorted(enumerate(dataset.roofs), key=lambda item: item[1].id not in listed):
        kept.setdefault(frozenset(roof.primitives), index)
    if repeats := len(dataset.roofs) - len(kept):
        print(
            f"{dataset.name}: {repeats:,} of its {len(dataset.roofs):,} roofs are exact repeats of others; "
            "the split uses each roof once",
            file=sys.stderr,
        )
    return replace(dataset, roofs=[dataset.roofs[index] for index in sorted(kept.values())])


def _hold_out(dataset: Dataset, groups: Groups, name: str, folds: int) -> tuple[Groups, Groups]:
    """The test groups, and the rest."""
    roofs = dataset.roofs
    if name in HELD_OUT_COUNTS:
        tested = [len(roof.primitives) == HELD_OUT_COUNTS[name] for roof in roofs]
    elif fold := re.fullmatch(r"fold([1-9]\d{0,5})", name):
        return _fold(dataset, groups, int(fold[1]), folds)
    elif name not in ("random", "validation"):
        raise unknown_name("split", name, ["random", "validation", "fold1", *HELD_OUT_COUNTS])
    elif dataset.test_ids:
        tested = [roof.id in dataset.test_ids for roof in roofs]
    else:
        return _take(groups, _test_size(len(roofs)))
    # A test list is kept as given, so an unlisted twin of a listed roof goes on neither side.
    test = [[index] for index in range(len(roofs)) if tested[index]]
    return test, [group for group in groups if not any(tested[index] for index in group)]


def _fold(dataset: Dataset, groups: Groups, fold: int, folds: int) -> tuple[Groups, Groups]:
    total = len(dataset.roofs)
    if fold > folds:
        raise RoofbenchError(f"there is no fold{fold} among {folds} folds")
    if folds > total:
        raise RoofbenchError(f"{dataset.name}: too small to split: {total} roofs cannot fill {folds} folds")
    untested = groups
    for _ in range(fold):
        test, untested = _take(untested, min(_test_size(total), total // folds))
    firsts = {group[0] for group in test}
    return test, [group for group in groups if group[0] not in firsts]


def _shuffled_groups(roofs: list[Roof], seed: int) -> Groups:
    groups = defaultdict(list)
    for index, group in enumerate(twin_groups(at_one_size(roofs)).tolist()):
        groups[group].append(index)
    rng = random.Random(f"split-{seed}")  # only random() is promised to be the same in every Python
    return sorted(groups.values(), key=lambda _: rng.random())


def _take(groups: Groups, size: int) -> tuple[Groups, Groups]:
    """The first groups that fit in `size` roofs, and the rest."""
    taken, rest = [], []
    for group in groups:
        if len(group) <= size:
            taken.append(group)
            size -= len(group)
        else:
            rest.append(group)
    return taken, rest


def _new_draw(roofs: list[Roof], seed: int, count: int | None) -> list[Roof]:
    drawn = procedural.draw_roofs(FRESH_SIZE + FRESH_SIZE // 50, seed, count)
    twins = has_twin(at_one_size(drawn), at_one_size(roofs))
    return [roof for roof, twin in zip(drawn, twins, strict=True) if not twin][:FRESH_SIZE]


def _test_size(total: int) -> int:
    return min(TEST_SIZE, total // 4)


def _size(groups: Groups) -> int:
    return sum(map(len, groups))


def _roofs(roofs: list[Roof], groups: Groups) -> list[Roof]:
    return [roofs[index] for index in sorted(index for group in groups for index in group)]
