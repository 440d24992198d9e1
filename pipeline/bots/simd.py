"""A SIMD vector type for numba, so that kernels can say `seat.pool += card.worth`.

numba leaves short loops scalar and makes array expressions allocate. A `Vec16` is 16 float32 values in
registers, with the arithmetic of a NumPy vector; LLVM lowers it to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from pipeline.bots.records import LANES

Vec16 = Any  # in annotations: a vector
Row = Any  # in annotations: a table's row, by reference, whose vector fields are Vec16

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _Vec16Type(types.Type):
    pass


class _RowType(types.Record):
    dtype = property(lambda self: np.dtype((np.void, self.size)))


_vec16 = _Vec16Type("vec16")
register_model(_Vec16Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
register_model(_RowType)(models.RecordModel)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@intrinsic
def row(_: Any, table: Any, index: Any) -> Any:
    """Refer to `table[index]`, in a contiguous one-dimensional table."""
    fields = [
        (
            name,
            {"type": _vec16 if isinstance(field.type, types.Array) else field.type, "offset": field.offset},
        )
        for name, field in table.dtype.fields.items()
    ]
    signature = _RowType(fields, table.dtype.size, aligned=False)(table, types.intp)
    return signature, lambda context, builder, _, args: _address(context, builder, table, *args)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Read `array[start : start + LANES]`, from a contiguous float32 array."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(
            builder.bitcast(_address(context, builder, array, *args), _VECTOR.as_pointer()), align=4
        )

    return _vec16(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        builder.store(args[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _vec16), emit


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """Make an intrinsic from `emit(builder, *vectors)`. A number among its operands is broadcast."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def widen(kind: Any, value: Any) -> Any:
            if kind == _vec16:
                return value
            one = builder.insert_element(
                _VECTOR(None), context.cast(builder, value, kind, types.float32), _INT(0)
            )
            return builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))

        return emit(builder, *map(widen, signature.args, args))

    is_unary = emit.__code__.co_argcount == 2
    return intrinsic(
        (lambda _, a: (result(a), lower)) if is_unary else (lambda _, a, b: (result(a, b), lower))
    )


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("fast",))


broadcast = _operation(_vec16, lambda _, a: a)
sqrt = _operation(_vec16, lambda build, a: _llvm(build, "sqrt", _VECTOR, a))
maximum = _operation(_vec16, lambda build, a, b: _llvm(build, "maxnum", _VECTOR, a, b))
hsum = _operation(types.float32, lambda build, a: _llvm(build, "vector.reduce.fadd", _FLOAT, _FLOAT(0), a))
hmax = _operation(types.float32, lambda build, a: _llvm(build, "vector.reduce.fmax", _FLOAT, a))


def _define(symbol: str, instruction: str) -> None:
    apply = _operation(_vec16, lambda build, a, b: getattr(build, instruction)(a, b, flags=("fast",)))

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures, annotations included
        return (lambda a, b: apply(a, b)) if _vec16 in (a, b) else None

    for name in (symbol, f"i{symbol}"):
        overload(getattr(operator, name), jit_options={"forceinline": True})(choose)


for _symbol, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(_symbol, _instruction)


@intrinsic
def element(_: Any, vector: Any, index: Any) -> Any:
    """Read `vector[index]`."""
    return types.float32(_vec16, types.intp), lambda _, builder, __, args: builder.extract_element(*args)
