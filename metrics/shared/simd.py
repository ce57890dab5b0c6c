"""A minimum of two fp32 numbers that numba turns into one vector instruction."""

from typing import Any

from llvmlite.ir import FunctionType
from numba import float32
from numba.extending import intrinsic


def _define_min(_: Any, one: Any, other: Any) -> Any:
    """`min` itself compiles to a masked store, which AMD processors take many times longer over."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic("llvm.minnum", [kind], FunctionType(kind, [kind, kind]))
        return builder.call(function, values, fastmath=("fast",))

    return float32(float32, float32), generate


least: Any = intrinsic(_define_min)
