"""Vector arithmetic for the kernel, in two number systems.

A workspace is an array of *cells*, and a cell holds one number for each lane, a lane being a
row of the data. The cell's dtype says how many lanes there are and what a number is:

- *plain*: a float64.
- *wide*: a float64 mantissa and a separate exponent, which cannot underflow. Aligning exponents
  only multiplies by powers of two, so a wide result is as accurate as a plain one.

Numba compiles the one kernel for each dtype that it meets. The functions here are its
intrinsics: they emit LLVM vectors, which LLVM maps to whatever registers the CPU has.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

intrinsic: Callable[[Callable[..., Any]], Any] = _intrinsic

Cells: TypeAlias = Any
"""A workspace, inside the kernel."""
Lanes: TypeAlias = Any
"""One number for each of some lanes, inside the kernel."""

ZERO_EXPONENT = -(2.0**80)
"""The exponent of a wide zero, so low that any other number outranks it."""

_F64, _I64, _I32 = ir.DoubleType(), ir.IntType(64), ir.IntType(32)


def cell_type(lanes: int, wide: bool) -> np.dtype[np.void]:
    fields = ("mantissa", "exponent") if wide else ("mantissa",)
    return np.dtype([(field, np.float64, (lanes,)) for field in fields])


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, wide: bool) -> None:
        self.width, self.wide = width, wide
        super().__init__(f"Lanes({width}, {wide})")

    @classmethod
    def of(cls, cells: Any) -> "LanesType":
        return cls(cells.dtype.typeof("mantissa").shape[0], "exponent" in cells.dtype.fields)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        parts = [ir.VectorType(_F64, kind.width)] * (1 + kind.wide)
        super().__init__(manager, kind, ir.LiteralStructType(parts))


_Number: TypeAlias = Sequence[Any]
"""LLVM vectors: (values,) if plain, and (mantissas, exponents) if wide."""


class _Plain:
    """Emits arithmetic on plain numbers."""

    def __init__(self, builder: Any) -> None:
        self.b = builder

    def call(self, name: str, *vectors: Any) -> Any:
        kind = vectors[0].type
        signature = ir.FunctionType(kind, [kind] * len(vectors))
        name = f"llvm.{name}.v{kind.count}f64"
        return self.b.call(cgutils.get_or_insert_function(self.b.module, signature, name), vectors)

    def pick(self, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
        """Some lanes of a vector, or of two end to end."""
        mask = ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes))
        return self.b.shuffle_vector(vector, second or vector, mask)

    def larger(self, x: Any, y: Any) -> Any:
        return self.b.select(self.b.fcmp_ordered(">", x, y), x, y)

    def from_floats(self, x: Any) -> _Number:
        return (x,)

    def to_floats(self, x: _Number) -> Any:
        return x[0]

    def tidy(self, x: _Number) -> _Number:
        return x

    def aligned(self, x: _Number, y: _Number) -> tuple[Any, Any, _Number]:
        """Two mantissas that can be added or compared, and what they have in common."""
        return x[0], y[0], ()

    def multiply(self, x: _Number, y: _Number) -> _Number:
        return (self.b.fmul(x[0], y[0]),)

    def multiply_add(self, x: _Number, y: _Number, z: _Number) -> _Number:
        return (self.call("fmuladd", x[0], y[0], z[0]),)

    def add(self, x: _Number, y: _Number) -> _Number:
        left, right, common = self.aligned(x, y)
        return (self.b.fadd(left, right), *common)

    def maximum(self, x: _Number, y: _Number) -> _Number:
        left, right, common = self.aligned(x, y)
        return (self.larger(left, right), *common)

    def truth(self, condition: Any, like: Any) -> _Number:
        return self.from_floats(self.b.select(condition, _all(like, 1.0), _all(like, 0.0)))

    def at_least(self, x: _Number, y: _Number) -> _Number:
        left, right, _ = self.aligned(x, y)
        return self.truth(self.b.fcmp_ordered(">=", left, right), left)

    def indicate(self, code: _Number, state: _Number) -> _Number:
        codes = self.to_floats(code)
        equal = self.b.fcmp_ordered("==", codes, self.to_floats(state))
        return self.truth(self.b.or_(equal, self.b.fcmp_ordered("<", codes, _all(codes, 0))), codes)

    def inverse(self, x: _Number) -> _Number:
        zero = _all(x[0], 0.0)
        quotient = self.b.fdiv(_all(x[0], 1.0), x[0])
        mantissa = self.b.select(self.b.fcmp_ordered("==", x[0], zero), zero, quotient)
        return (mantissa, *map(self.b.fneg, x[1:]))

    def dot(self, x: _Number, y: _Number) -> _Number:
        def lanes(number: _Number, start: int, count: int) -> _Number:
            return [self.pick(part, range(start, start + count)) for part in number]

        count = min(x[0].type.count, 8)
        total = self.multiply(lanes(x, 0, count), lanes(y, 0, count))
        for start in range(count, x[0].type.count, count):
            total = self.multiply_add(lanes(x, start, count), lanes(y, start, count), total)
        while count := count // 2:
            total = self.add(lanes(total, 0, count), lanes(total, count, count))
        return total


class _Wide(_Plain):
    """Emits arithmetic on wide numbers. Stored mantissas are from 1 to 2 in magnitude."""

    def power(self, exponent: Any) -> Any:
        """2 ** exponent for exponents up to 1023. Below 2 ** -1000 all are negligible alike."""
        biased = self.b.fadd(self.larger(exponent, _all(exponent, -1000)), _all(exponent, _BIAS))
        bits = self.b.bitcast(biased, ir.VectorType(_I64, exponent.type.count))
        return self.b.bitcast(self.b.shl(bits, _all(bits, 52)), exponent.type)

    def from_floats(self, x: Any) -> _Number:
        return self.tidy((x, _all(x, 0.0)))

    def to_floats(self, x: _Number) -> Any:
        return self.b.fmul(x[0], self.power(x[1]))

    def tidy(self, x: _Number) -> _Number:
        b, (mantissa, exponent) = self.b, x
        bits = b.bitcast(mantissa, ir.VectorType(_I64, mantissa.type.count))
        field = b.and_(b.lshr(bits, _all(bits, 52)), _all(bits, 0x7FF))
        biased = b.bitcast(b.or_(field, _all(bits, 0x433 << 52)), mantissa.type)
        exponent = b.fadd(exponent, b.fsub(biased, _all(mantissa, _BIAS)))
        unit = b.or_(b.and_(bits, _all(bits, ~(0x7FF << 52))), _all(bits, 1023 << 52))
        is_zero = b.icmp_signed("==", field, _all(bits, 0))
        is_finite = b.icmp_signed("!=", field, _all(bits, 0x7FF))
        mantissa = b.select(is_finite, b.bitcast(unit, mantissa.type), mantissa)
        return (
            b.select(is_zero, _all(mantissa, 0.0), mantissa),
            b.select(is_zero, _all(mantissa, ZERO_EXPONENT), exponent),
        )

    def aligned(self, x: _Number, y: _Number) -> tuple[Any, Any, _Number]:
        top = self.larger(x[1], y[1])
        left, right = (self.b.fmul(m, self.power(self.b.fsub(e, top))) for m, e in (x, y))
        return left, right, (top,)

    def multiply(self, x: _Number, y: _Number) -> _Number:
        return self.b.fmul(x[0], y[0]), self.b.fadd(x[1], y[1])

    def multiply_add(self, x: _Number, y: _Number, z: _Number) -> _Number:
        left, right, common = self.aligned((x[0], self.b.fadd(x[1], y[1])), z)
        return (self.call("fmuladd", left, y[0], right), *common)


_BIAS = 2.0**52 + 1023
"""Added to an exponent, this leaves the float's exponent field in the lowest bits."""


def _all(like: Any, value: float) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


def _lower(result: Any, wide: bool, kinds: Sequence[Any], emit: Callable[..., Any]) -> Any:
    """An intrinsic's signature and code. `emit` sees lanes unpacked, and arrays as pointers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, LanesType):
                value = [builder.extract_value(value, i) for i in range(1 + kind.wide)]
            elif isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                value = builder.bitcast(data, _F64.as_pointer())
            arguments.append(value)
        answer = emit((_Wide if wide else _Plain)(builder), *arguments)
        if isinstance(result, LanesType):
            return cgutils.make_anonymous_struct(builder, answer)
        return context.get_dummy_value() if result is types.void else answer

    return result(*(types.intp if isinstance(k, types.Integer) else k for k in kinds)), generate


def _pointers(e: _Plain, cells: Any, data: Any, index: Any, lane: Any, width: int) -> list[Any]:
    """Where `width` lanes of a cell lie: their mantissas, then any exponents."""
    kind = LanesType.of(cells)
    first = e.b.add(e.b.mul(index, _I64(kind.width * (1 + kind.wide))), lane)
    places = [e.b.add(first, _I64(part * kind.width)) for part in range(1 + kind.wide)]
    vector = ir.VectorType(_F64, width).as_pointer()
    return [e.b.bitcast(e.b.gep(data, [place], inbounds=True), vector) for place in places]


def _arithmetic(name: str, *operands: LanesType) -> Any:
    kind = operands[0]
    return _lower(kind, kind.wide, operands, lambda e, *values: getattr(e, name)(*values))


def _zeros(cells: Any, most: int) -> Any:
    whole = LanesType.of(cells)
    kind = LanesType(min(whole.width, most), whole.wide)
    zero = ir.Constant(ir.VectorType(_F64, kind.width), [0.0] * kind.width)
    return _lower(kind, kind.wide, [cells], lambda e, _: e.from_floats(zero))


@intrinsic
def zeros(_: Any, cells: Any) -> Any:
    """Zero in every lane of a cell."""
    return _zeros(cells, 2**10)


@intrinsic
def block_zeros(_: Any, cells: Any) -> Any:
    """Zero in as many lanes as fill two registers, the height of a matrix product's block."""
    return _zeros(cells, 2 * _register_lanes())


@intrinsic
def register_zeros(_: Any, cells: Any) -> Any:
    """Zero in as many lanes as fill one register."""
    return _zeros(cells, _register_lanes())


def _register_lanes() -> int:
    return 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 4


@intrinsic
def width(_: Any, x: Any) -> Any:
    """How many lanes a workspace or a vector has."""
    lanes = (x if isinstance(x, LanesType) else LanesType.of(x)).width
    return _lower(types.intp, False, [x], lambda *_: _I64(lanes))


@intrinsic
def is_wide(_: Any, cells: Any) -> Any:
    return _lower(types.boolean, False, [cells], lambda *_: ir.IntType(1)(LanesType.of(cells).wide))


@intrinsic
def floats(_: Any, cells: Any, index: Any) -> Any:
    """A pointer to the mantissas of a cell, which any exponents follow."""

    def emit(e: _Plain, data: Any, i: Any) -> Any:
        return e.b.bitcast(_pointers(e, cells, data, i, _I64(0), 1)[0], _F64.as_pointer())

    return _lower(types.CPointer(types.float64), False, [cells, index], emit)


@intrinsic
def onward(_: Any, cells: Any, index: Any) -> Any:
    """The same workspace from a cell on, so that a loop adds that offset only once."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        view = context.make_array(cells)(context, builder, values[0])
        view.data = builder.gep(view.data, [values[1]], inbounds=True)
        return view._getvalue()

    return cells(cells, types.intp), generate


@intrinsic
def load(_: Any, cells: Any, index: Any, lane: Any, like: Any) -> Any:
    """As many lanes as `like` has, from `lane` on. A scalar stands for every lane."""

    def emit(e: _Plain, data: Any, i: Any, first: Any, _: Any) -> _Number:
        if LanesType.of(cells).width > 1:
            return [e.b.load(p, align=8) for p in _pointers(e, cells, data, i, first, like.width)]
        pointers = _pointers(e, cells, data, i, _I64(0), 1)
        return [e.pick(e.b.load(p, align=8), [0] * like.width) for p in pointers]

    return _lower(like, like.wide, [cells, index, lane, like], emit)


@intrinsic
def repeat(_: Any, number: Any, like: Any) -> Any:
    """A float in as many lanes as `like` has."""

    def emit(e: _Plain, x: Any, _: Any) -> _Number:
        one = e.b.insert_element(ir.Constant(ir.VectorType(_F64, 1), None), x, _I32(0))
        return [e.pick(part, [0] * like.width) for part in e.from_floats(one)]

    return _lower(like, like.wide, [types.float64, like], emit)


@intrinsic
def store(_: Any, cells: Any, index: Any, lane: Any, x: Any) -> Any:
    def emit(e: _Plain, data: Any, i: Any, first: Any, number: _Number) -> None:
        pointers = _pointers(e, cells, data, i, first, x.width)
        for part, pointer in zip(e.tidy(number), pointers, strict=True):
            e.b.store(part, pointer, align=8)

    return _lower(types.void, x.wide, [cells, index, lane, x], emit)


@intrinsic
def turn(_: Any, cells: Any, index: Any, lane: Any, table: Any, start: Any, rows: Any) -> Any:
    """Copy four runs of four plain scalars to four cells, each run to a lane of its own."""

    def emit(e: _Plain, data: Any, i: Any, first: Any, source: Any, at: Any, offsets: Any) -> None:
        starts = [e.b.add(at, e.b.extract_value(offsets, k)) for k in range(4)]
        runs = [e.b.load(_pointers(e, table, source, s, _I64(0), 4)[0], align=8) for s in starts]
        halves = [e.pick(runs[k], range(8), runs[k + 1]) for k in (0, 2)]
        for j in range(4):
            target = _pointers(e, cells, data, e.b.add(i, _I64(j)), first, 4)[0]
            e.b.store(e.pick(halves[0], range(j, 16, 4), halves[1]), target, align=8)

    return _lower(types.void, False, [cells, index, lane, table, start, rows], emit)


@intrinsic
def dot(_: Any, x: Any, y: Any) -> Any:
    """The sum over all lanes of a product, as one lane."""
    return _lower(LanesType(1, x.wide), x.wide, [x, y], lambda e, *numbers: e.dot(*numbers))


@intrinsic
def add(_: Any, x: Any, y: Any) -> Any:
    return _arithmetic("add", x, y)


@intrinsic
def multiply(_: Any, x: Any, y: Any) -> Any:
    return _arithmetic("multiply", x, y)


@intrinsic
def multiply_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    return _arithmetic("multiply_add", x, y, z)


@intrinsic
def maximum(_: Any, x: Any, y: Any) -> Any:
    return _arithmetic("maximum", x, y)


@intrinsic
def at_least(_: Any, x: Any, y: Any) -> Any:
    return _arithmetic("at_least", x, y)


@intrinsic
def indicate(_: Any, code: Any, state: Any) -> Any:
    return _arithmetic("indicate", code, state)


@intrinsic
def inverse(_: Any, x: Any) -> Any:
    return _arithmetic("inverse", x)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """An array's first element. Indexing a pointer skips the check for a negative index."""
    kind = types.CPointer(array.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return kind(array), generate
