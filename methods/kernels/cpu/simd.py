"""Small constant matrices applied to 16 channels at a time: loops that numba fails to vectorise itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def vector_product(matrix: NDArray) -> Any:
    """A function `(source, start, stride, first, end, target, start, stride)` over flat fp32 arrays.

    It sets target's vectors to `matrix` times source's. Source's vectors outside `first` to `end` count as
    zero.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(which: int, step: Any) -> Any:
            array = context.make_array(signature.args[which])(context, builder, arguments[which])
            offset = builder.add(arguments[which + 1], builder.mul(arguments[which + 2], step))
            return builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())

        first, end, index = arguments[3], arguments[4], arguments[1].type
        values = []
        for step in map(index, range(matrix.shape[1])):
            exists = builder.and_(builder.icmp_signed(">=", step, first), builder.icmp_signed("<", step, end))
            value = builder.load(address(0, builder.select(exists, step, first)), align=4)
            values.append(builder.select(exists, value, _VECTOR([0.0] * LANES)))
        for step, row in enumerate(matrix.tolist()):
            total = None
            for weight, value in zip(row, values, strict=True):
                if weight:
                    term = builder.fmul(_VECTOR([weight] * LANES), value, flags=["contract"])
                    total = term if total is None else builder.fadd(total, term, flags=["contract"])
            builder.store(total, address(5, index(step)), align=4)

    @intrinsic
    def product(typing: Any, source: Any, a: Any, b: Any, c: Any, d: Any, target: Any, e: Any, f: Any) -> Any:
        return types.void(source, *[types.intp] * 4, target, *[types.intp] * 2), generate

    return product
