"""A matrix product whose left factor is read through offsets, so that a convolution needs no unfolded copy.

target[targets[m] + n] += sum over k of source[rows[m] + columns[k]] x panels[n // width, k, n % width]

Numba does not see an edit here from the files that call it: delete its cache (`__pycache__`) after one.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

THIN, WIDE = 8, 16
"""The widths of a panel."""

_THIN_ROWS, _WIDE_ROWS = 8, 6  # the sums of a tile fill AVX2's registers


def _tile(height: int, width: int) -> Any:
    """A function that adds `height` rows from `first` on, times one (k, `width`) panel, at column `left`."""
    vector = ir.VectorType(ir.FloatType(), width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, rows, columns, panel, target, targets = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:6], arguments[:6], strict=True)
        )
        first, left, afresh = arguments[6:]
        index = first.type

        def entry(array: Any, at: Any) -> Any:
            return builder.load(builder.gep(array.data, [at]))

        def vector_at(array: Any, at: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())

        places = [builder.add(first, index(row)) for row in range(height)]
        exist = [builder.icmp_signed("<", place, rows.nitems) for place in places]
        starts = [
            builder.gep(source.data, [entry(rows, builder.select(exists, place, first))])
            for place, exists in zip(places, exist, strict=True)
        ]
        sums = [cgutils.alloca_once_value(builder, vector([0.0] * width)) for _ in places]
        lane = ir.IntType(32)
        with cgutils.for_range(builder, columns.nitems) as loop:
            column = entry(columns, loop.index)
            factors = builder.load(vector_at(panel, builder.mul(loop.index, index(width))), align=4)
            for start, total in zip(starts, sums, strict=True):
                one = builder.insert_element(
                    vector(None), builder.load(builder.gep(start, [column])), lane(0)
                )
                spread = builder.shuffle_vector(one, one, ir.VectorType(lane, width)(None))
                term = builder.fmul(spread, factors, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for place, exists, total in zip(places, exist, sums, strict=True):
            with builder.if_then(exists, likely=True):
                address = vector_at(target, builder.add(entry(targets, place), left))
                with builder.if_then(builder.not_(afresh)):
                    builder.store(builder.fadd(builder.load(address, align=4), builder.load(total)), total)
                builder.store(builder.load(total), address, align=4)

    @intrinsic
    def tile(typing: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, g: Any, h: Any, i: Any) -> Any:
        return types.void(a, b, c, d, e, f, types.intp, types.intp, types.boolean), generate

    return tile


_thin_tile, _wide_tile = _tile(_THIN_ROWS, THIN), _tile(_WIDE_ROWS, WIDE)


@numba.njit(cache=True)
def add_product(
    source: NDArray,
    rows: NDArray,
    columns: NDArray,
    panels: NDArray,
    target: NDArray,
    targets: NDArray,
    afresh: bool,
) -> None:
    """To zeros if `afresh`. Unchecked: each row of `target` needs room for all the panels' columns."""
    width = panels.shape[2]
    for number in range(len(panels)):
        panel, left = panels[number], np.intp(number * width)
        if width == THIN:
            for first in range(0, len(rows), _THIN_ROWS):
                _thin_tile(source, rows, columns, panel, target, targets, first, left, afresh)
        else:
            for first in range(0, len(rows), _WIDE_ROWS):
                _wide_tile(source, rows, columns, panel, target, targets, first, left, afresh)
