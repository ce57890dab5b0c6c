"""Dealing out groups of near-twins, each whole. A group is a list of positions in its dataset."""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from roofbench.data.datasets import Dataset
from roofbench.roofs.file import shapes_digest
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape

Groups = list[list[int]]


def without_repeats(dataset: Dataset[Shape]) -> Dataset[Shape]:
    """Keeps the first of equal roofs, or the first that the test list names."""
    shapes, listed = dataset.items, dataset.test_ids or ()
    kept: dict[object, int] = {}
    for index, shape in sorted(enumerate(shapes), key=lambda item: item[1].id not in listed):
        kept.setdefault(
            frozenset(shape.primitives) if isinstance(shape, Roof) else shapes_digest([shape]), index
        )
    if repeats := len(shapes) - len(kept):
        print(
            f"{dataset.name}: {repeats:,} of its {len(shapes):,} roofs are exact repeats of others; "
            "the split uses each roof once",
            file=sys.stderr,
        )
    return replace(dataset, items=[shapes[index] for index in sorted(kept.values())])


def shuffled_groups(shapes: Sequence[Shape], seed: int) -> Groups:
    roofs = [shape for shape in shapes if isinstance(shape, Roof)]
    if len(roofs) == len(shapes):
        from roofbench.roofs.twins import at_one_size, twin_groups

        labels = twin_groups(at_one_size(roofs))
    else:
        from roofbench.roofs.mesh_twins import mesh_twin_groups
        from roofbench.roofs.polygons import surface_of

        labels = mesh_twin_groups([surface_of(shape) for shape in shapes])
    groups = defaultdict(list)
    for index, label in enumerate(labels.tolist()):
        groups[label].append(index)
    rng = random.Random(f"split-{seed}")  # only random() is promised to be the same in every Python
    return sorted(groups.values(), key=lambda _: rng.random())


def take(groups: Groups, size: int) -> tuple[Groups, Groups]:
    """The first groups that fit in `size` roofs, and the rest.

    Plain roofs chain into large groups. Those are dealt last, so that no one shape fills a small side.
    """
    large, taken = max(10, size // 20), []
    for group in sorted(groups, key=lambda group: len(group) > large):
        if len(group) <= size:
            taken.append(group)
            size -= len(group)
    return _parted(groups, taken)


def take_fold(groups: Groups, fold: int, size: int) -> tuple[Groups, Groups]:
    """The groups of one of several disjoint test sets, counted from 1, and all the others."""
    untested = groups
    for _ in range(fold):
        test, untested = take(untested, size)
    return _parted(groups, test)


def _parted(groups: Groups, taken: Groups) -> tuple[Groups, Groups]:
    firsts = {group[0] for group in taken}
    return [one for one in groups if one[0] in firsts], [one for one in groups if one[0] not in firsts]


def size_of(groups: Groups) -> int:
    return sum(map(len, groups))


def members[Item](items: Sequence[Item], groups: Groups) -> list[Item]:
    """In the dataset's order."""
    return [items[index] for index in sorted(index for group in groups for index in group)]
