"""From the networks' probabilities to a few different roofs, the likeliest to be right first."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roofbench.footprints.building import Part
from roofbench.footprints.footprint import Floats, Footprint, Indices
from roofbench.methods.footprints.learned.cut_numbers import described_cuts
from roofbench.methods.footprints.learned.cuts import split
from roofbench.methods.footprints.learned.network import Layers, forward
from roofbench.methods.footprints.learned.outline import MOST_CUTS, Outline, faces_of, runs_of
from roofbench.methods.footprints.learned.plans import pairings, plans_of
from roofbench.methods.footprints.learned.slopes import likely_slopes

_PITCHES = math.log(math.tan(math.radians(10))), math.log(math.tan(math.radians(55)))
_MOST_FACETS = 2000  # of all a part's options together, since every two facets are compared
_HIGHEST_RISE = 9.0
"""Metres. A wide building gets a flat top, not a tent."""


class Networks(NamedTuple):
    cuts: Layers
    slopes: Layers
    heights: Layers


def networks_of(weights: Mapping[str, np.ndarray]) -> Networks:
    """From the trained model's tensors. The scaling of the inputs is folded into each first layer."""

    def layer(name: str, depth: int) -> np.ndarray:
        weight, bias = weights[f"{name}.layers.{depth}.weight"].T, weights[f"{name}.layers.{depth}.bias"]
        if depth == 0:
            weight = weight / weights[f"{name}.spread"][:, None]
            bias = bias - weights[f"{name}.mean"] @ weight
        return np.ascontiguousarray(np.vstack((weight, bias)), np.float32)

    return Networks(*((layer(name, 0), layer(name, 1), layer(name, 2)) for name in Networks._fields))


@dataclass(eq=False, slots=True)
class _Piece:
    """A part whose slopes are still open."""

    rings: tuple[Floats, ...]
    is_pitched: bool
    is_annex: bool
    options: "list[tuple[float, _Option]] | None" = None


class _Option(NamedTuple):
    rings: tuple[Floats, ...]
    outline: Outline
    choices: Indices


@dataclass(frozen=True)
class Search:
    networks: Networks
    layouts: int = 5
    """How many ways of cutting the footprint are kept."""
    roofs: int = 20
    floor: float = 0.02
    """What is less likely than this share of the likeliest is dropped."""
    all_right: float = 0.3
    """What a wholly right roof is worth beyond its F1."""
    plausible: float = 0.3
    """The first answer has at least this share of the top probability, so that it is no odd compromise."""

    def structures(self, footprint: Footprint) -> Iterator[list[Part]]:
        """First the roof with the best expected score, then each time the one that adds most to the best.

        The expectation is over the likeliest roofs, each taken for the truth with its own probability.
        """
        whole = Outline.of(footprint.rings)
        roofs = self._roofs(whole, footprint)
        chances = np.array([chance for chance, _ in roofs])
        f1 = _agreement([options for _, options in roofs])
        worth = f1 + self.all_right * (f1 > 0.999)
        best, is_open, is_new = np.zeros(len(roofs)), np.ones(len(roofs), bool), np.ones(len(roofs), bool)
        is_fit = chances >= self.plausible * chances[0]
        for _ in roofs:
            # Roofs that differ from an earlier one only in their slopes come last.
            index = ((np.maximum(worth, best) @ chances / chances.sum() + 1 + 9 * is_fit) * is_open).argmax()
            yield self._parts(roofs[index][1])
            best, is_open[index] = np.maximum(best, worth[index]), False
            is_fit = is_new = is_new & (f1[index] < 0.999)

    def _roofs(self, whole: Outline, footprint: Footprint) -> list[tuple[float, tuple[_Option, ...]]]:
        has_courtyard = len(footprint.rings) > 1
        layouts = [(1.0, (_Piece(footprint.rings, True, False),))] if has_courtyard else self._layouts(whole)
        roofs: list[tuple[float, tuple[_Option, ...]]] = []
        for chance, pieces in layouts:
            if len(roofs) == self.roofs and chance <= roofs[-1][0]:
                break
            some: list[tuple[float, tuple[_Option, ...]]] = [(chance, ())]
            for piece in pieces:
                options = self._options(piece, whole)
                some = [(a * b, (*done, option)) for a, done in some for b, option in options]
            roofs = sorted(roofs + some, key=lambda roof: -roof[0])[: self.roofs]
        return roofs

    def _layouts(self, whole: Outline) -> list[tuple[float, tuple[_Piece, ...]]]:
        """A beam search over cuts. The main part comes first in a layout."""
        beam: list[tuple[float, Floats, tuple[_Piece, ...]]] = [(1.0, whole.points, ())]
        done: list[tuple[float, tuple[_Piece, ...]]] = []
        least = 0.0
        for made in range(MOST_CUTS + 1):
            following: dict[tuple[int, ...], list] = {}
            for chance, ring, annexes in beam:
                cuts, rows = described_cuts(ring, made)
                logits = forward(self.networks.cuts, rows if made < MOST_CUTS else rows[:1]).ravel()
                odds = np.exp(logits - logits.max(), dtype=float)
                odds *= chance / odds.sum()
                least = max(least, self.floor * max(odds[0], odds[1]), 0 if made else 1e-3 * odds.max())
                for action in (-odds).argsort()[: self.layouts].tolist():
                    cut, is_pitched = divmod(action, 2)
                    if odds[action] < least:
                        break
                    if cut == 0:
                        done.append((odds[action], (_Piece((ring,), bool(is_pitched), False), *annexes)))
                        continue
                    annex, rest = split(ring, cuts[cut])
                    pieces = (*annexes, _Piece((annex,), bool(is_pitched), True))
                    # The same annexes can be cut off in any order.
                    key = len(rest), round(10 * rest[:, :2].sum()), sum(one.is_pitched for one in pieces)
                    following.setdefault(key, [0.0, rest, pieces])[0] += odds[action]
            beam = sorted(map(tuple, following.values()), key=lambda state: -state[0])[: self.layouts - 1]
        done.sort(key=lambda layout: -layout[0])
        return done[: self.layouts] or [(1.0, (_Piece((whole.points,), True, False),))]

    def _options(self, piece: _Piece, whole: Outline) -> list[tuple[float, _Option]]:
        if piece.options is None:
            outline = Outline.of(piece.rings)
            width = min(3 if piece.is_annex else self.roofs // 2, 1 + _MOST_FACETS // len(outline.sides))
            if piece.is_pitched:
                beam, chances = likely_slopes(
                    self.networks.slopes,
                    outline.sides,
                    -1.0 if piece.is_annex else outline.without(whole),
                    width,
                    self.floor / 10,
                )
            else:
                beam, chances = np.zeros((1, len(outline.sides)), np.int64), np.ones(1)
            options = [_Option(piece.rings, outline, choices) for choices in beam]
            piece.options = list(zip(chances.tolist(), options, strict=True))
        return piece.options

    def _parts(self, options: tuple[_Option, ...]) -> list[Part]:
        rows = np.array([one.outline.described(one.choices, options[0].outline) for one in options])
        slopes, levels = forward(self.networks.heights, rows).T.tolist()
        levels[0] = 0.0
        return [
            Part(
                tuple(np.ascontiguousarray(ring[:, :2]) for ring in one.rings),
                runs_of(one.outline.sides, one.outline.side_of, one.choices)
                / math.exp(min(max(slope, _PITCHES[0]), _PITCHES[1])),
                level - min(levels),
                _HIGHEST_RISE,
            )
            for one, slope, level in zip(options, slopes, levels, strict=True)
        ]


def _agreement(roofs: list[tuple[_Option, ...]]) -> Floats:
    """The F1 of every roof against every other."""
    options = {id(option): option for roof in roofs for option in roof}
    rows = {key: row for row, key in enumerate(options)}
    arcs, planes = zip(*(faces_of(*one.outline, one.choices) for one in options.values()), strict=True)
    counts = np.array([len(some) for some in planes])
    every = np.concatenate(arcs)
    every[:, 4] += (counts.cumsum() - counts).repeat([len(some) for some in arcs])
    has, pairs = pairings(plans_of(every, counts.sum()), np.arange(len(rows)).repeat(counts), len(rows))
    uses = np.zeros((len(roofs), len(rows)), np.float32)
    uses.put([index * len(rows) + rows[id(one)] for index, roof in enumerate(roofs) for one in roof], 1)
    members = uses @ has
    sizes = members.sum(axis=1)
    return 2 * (members @ pairs @ members.T) / np.maximum(sizes + sizes[:, None], 1)
