"""Seeded splits. Near-twins are dealt out together, so no test roof has a twin in training."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roofbench.data import procedural
from roofbench.data.datasets import Dataset, fits_of
from roofbench.data.groups import Groups, members, shuffled_groups, size_of, take, take_fold, without_repeats
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape

TEST_SIZE = 64
LEADERBOARD_SIZE = 512
FRESH_SIZE = 1000
SMALLEST_DATASET = 8
DEFAULT_FOLDS = 5
LEADERBOARD = "leaderboard"
HELD_OUT_COUNTS = {"without3": 3, "without4": 4}


@dataclass(frozen=True)
class Split[Item]:
    name: str
    seed: int
    dataset: Dataset[Item]
    train: Sequence[Item]
    test: Sequence[Item]
    fresh: Sequence[Item] = ()
    """Roofs from the same source that are on neither side: their score is the floor."""
    fits: Sequence[Roof] | None = None
    """For a dataset with meshes: the training roofs that the importer can give as primitives."""


def make_split(
    dataset: Dataset[Shape],
    name: str = "random",
    seed: int = 0,
    folds: int = DEFAULT_FOLDS,
    train_size: int | None = None,
    test_size: int = TEST_SIZE,
    meshes_only: bool = False,
) -> Split[Shape]:
    """`name` is random, validation, leaderboard, fold1..foldK, without3 or without4.

    With `meshes_only`, nothing is fitted or drawn as primitives.
    """
    if len(dataset.items) < SMALLEST_DATASET:
        raise RoofbenchError(
            f"{dataset.name}: too small to split: it has {len(dataset.items)} roofs "
            f"and needs {SMALLEST_DATASET}"
        )
    distinct, held_out = without_repeats(dataset), HELD_OUT_COUNTS.get(name)
    shapes = distinct.items
    test, rest = _hold_out(distinct, name, seed, folds, min(test_size, len(shapes) // 4))
    if (train_size or 0) > size_of(rest):
        raise RoofbenchError(
            f"{dataset.name}: the split {name} leaves {size_of(rest)} roofs to train on, "
            f"fewer than the train size of {train_size}"
        )
    train, fresh, references = _deal(rest, train_size)
    if name == "validation":
        test, train = take(train, min(test_size, size_of(train) // 4))
    _check_sides(dataset, name, test, train)
    if dataset.name == "procedural" and not meshes_only:
        sides = _new_draws(dataset.roofs, name, seed, members(shapes, test))
    elif name == LEADERBOARD:
        _check_spare(dataset, rest, train_size)
        sides = members(shapes, references), members(shapes, fresh)
    else:  # spare roofs never have the held-out count, so they are no floor for it
        sides = members(shapes, test), [] if held_out else members(shapes, fresh)
    split = Split(name, seed, dataset, members(shapes, train), *sides)
    if meshes_only or all(isinstance(shape, Roof) for shape in shapes):
        return split
    return replace(split, fits=[fit for fit in fits_of(dataset, split.train) if fit])


def _hold_out(dataset: Dataset[Shape], name: str, seed: int, folds: int, size: int) -> tuple[Groups, Groups]:
    """The test groups, and the rest."""
    shapes, fold = dataset.items, re.fullmatch(r"fold([1-9]\d{0,5})", name)
    if not fold and name not in (known := ["random", "validation", LEADERBOARD, "fold1", *HELD_OUT_COUNTS]):
        raise unknown_name("split", name, known)
    groups = shuffled_groups(shapes, seed)
    if fold:
        if int(fold[1]) > folds:
            raise RoofbenchError(f"there is no {name} among {folds} folds")
        if folds > len(shapes):
            raise RoofbenchError(
                f"{dataset.name}: too small to split: {len(shapes)} roofs cannot fill {folds} folds"
            )
        return take_fold(groups, int(fold[1]), min(size, len(shapes) // folds))
    if name in HELD_OUT_COUNTS:
        counts = [len(fit.primitives) if fit else 0 for fit in fits_of(dataset, shapes)]
        tested = [count == HELD_OUT_COUNTS[name] for count in counts]
        # A mesh with no fit may be of the held-out kind, so it goes on neither side.
        groups = [fitted for group in groups if (fitted := [index for index in group if counts[index]])]
    elif dataset.test_ids:
        tested = [shape.id in dataset.test_ids for shape in shapes]
    else:
        return take(groups, size)
    # A test list is kept as given, so an unlisted twin of a listed roof goes on neither side.
    test = [[index] for index in range(len(shapes)) if tested[index]]
    return test, [group for group in groups if not any(tested[index] for index in group)]


def _deal(groups: Groups, train_size: int | None) -> tuple[Groups, Groups, Groups]:
    """The training roofs, the fresh ones, and the leaderboard's references.

    Those are one roof from each group, since intervals over references take them to be independent.
    """
    train, spare = take(groups, size_of(groups) if train_size is None else train_size)
    fresh, spare = take(spare, FRESH_SIZE)
    return train, fresh, [group[:1] for group in spare[:LEADERBOARD_SIZE]]


def _check_sides(dataset: Dataset[Shape], name: str, test: Groups, train: Groups) -> None:
    for side, groups in (("test", test), ("training", train)):
        if not groups:
            cause = "it has too few roofs that are not near-twins of each other"
            if held_out := HELD_OUT_COUNTS.get(name):
                cause = f"{'none' if side == 'test' else 'each'} of its roofs has {held_out} primitives"
            elif dataset.test_ids and side == "training":
                cause = "its test list leaves too few"
            raise RoofbenchError(f"{dataset.name}: the split {name} has no {side} roofs: {cause}")


def _check_spare(dataset: Dataset[Shape], groups: Groups, train_size: int | None) -> None:
    def lacking(size: int | None) -> int:
        _, fresh, references = _deal(groups, size)
        return FRESH_SIZE + LEADERBOARD_SIZE - size_of(fresh) - len(references)

    if short := lacking(train_size):
        most = bisect_left(range(1, size_of(groups)), True, key=lambda size: lacking(size) > 0)
        remedy = f"Set train_size={most} or less" if most else "No train_size leaves enough in this dataset"
        raise RoofbenchError(
            f"{dataset.name}: the leaderboard needs {LEADERBOARD_SIZE + FRESH_SIZE:,} roofs that neither "
            f"side of the split uses ({LEADERBOARD_SIZE} references, no two of them near-twins, and "
            f"{FRESH_SIZE:,} for the floor), and is {short:,} short. {remedy}."
        )


def _new_draws(
    roofs: list[Roof], name: str, seed: int, test: list[Shape]
) -> tuple[Sequence[Shape], Sequence[Shape]]:
    """The test and fresh roofs of `procedural`, whose generator never runs out."""
    from roofbench.roofs.twins import at_one_size, has_twin, twin_groups

    def unseen(drawn: list[Roof], seen: list[Roof]) -> list[Roof]:
        twins = has_twin(at_one_size(drawn), at_one_size(seen))
        return [roof for roof, twin in zip(drawn, twins, strict=True) if not twin]

    drawn = procedural.draw_roofs(FRESH_SIZE + FRESH_SIZE // 50, seed, HELD_OUT_COUNTS.get(name))
    fresh = unseen(drawn, roofs)[:FRESH_SIZE]
    if name != LEADERBOARD:
        return test, fresh
    drawn = unseen(procedural.draw_roofs(LEADERBOARD_SIZE + 32, seed, stream=LEADERBOARD), roofs + fresh)
    one_each = dict(zip(twin_groups(at_one_size(drawn)).tolist(), drawn, strict=True))
    return list(one_each.values())[:LEADERBOARD_SIZE], fresh
