"""Runs two large dense steps in slices, so that what passes between them stays in cache."""

import math
from typing import NamedTuple

from tacita.ir import Program, Stage, Value, ops
from tacita.ir.patterns import Strided, offsets

_LARGE = 2**14
"""Entries from which an intermediate result is worth slicing."""
_SLICE = 2**11
"""The entries that a slice should come down to."""
_MOST_SLICES = 2**10


class Sliced(NamedTuple):
    """One slice of a step, and each slice's offsets in (out, a, b)."""

    pattern: Strided
    starts: list[tuple[int, int, int]]


class Fusion(NamedTuple):
    """`first` writes `size` entries, which `second` reads, slice after slice."""

    intermediate: Value
    size: int
    first: Sliced
    second: Sliced


def find_fusions(program: Program, uses: list[int]) -> dict[Value, Fusion]:
    """For some steps, how to fuse in the step that feeds them. The largest results come first."""

    def is_dense(value: Value) -> bool:
        op = program.ops[value]
        if not isinstance(op, ops.Contract) or program.stages[value] != Stage.ROW:
            return False
        return op.onto is None and isinstance(op.pattern, Strided)

    pairs = [
        (program.ops[x].size, x, value)
        for value, op in enumerate(program.ops)
        if is_dense(value)
        for x in op.operands
        if program.ops[x].size >= _LARGE and uses[x] == 1 and is_dense(x)
    ]
    fusions, taken = {}, set[Value]()
    for _, x, value in sorted(pairs, reverse=True):
        if taken.isdisjoint((x, value)) and (fusion := _fuse(program, x, value)) is not None:
            fusions[value] = fusion
            taken |= {x, value}
    return fusions


def _fuse(program: Program, x: Value, value: Value) -> Fusion | None:
    producer, consumer = program.ops[x], program.ops[value]
    assert isinstance(producer, ops.Contract) and isinstance(producer.pattern, Strided)
    assert isinstance(consumer, ops.Contract) and isinstance(consumer.pattern, Strided)
    first, second = producer.pattern, consumer.pattern
    role = 1 if consumer.a == x else 2
    # An axis of the intermediate is known in both steps by its stride.
    writes, reads = _axes(first, first.out), _axes(second, (second.out, second.a, second.b)[role])
    if {s: first.shape[i] for s, i in writes.items()} != {
        s: second.shape[i] for s, i in reads.items()
    }:
        return None

    def traffic(strides: list[int]) -> int:
        """Entries read in all slices. An operand without a sliced axis is read again each time."""
        other = second.b if role == 1 else second.a
        views = (first, first.a, writes), (first, first.b, writes), (second, other, reads)
        return sum(
            math.prod(p.shape[i] for i in {*_axes(p, own).values(), *(axes[s] for s in strides)})
            for p, own, axes in views
        )

    sliced, size = list[int](), producer.size
    choices = [stride for stride in writes if second.out[reads[stride]]]
    while choices and size > _SLICE and producer.size // size < _MOST_SLICES:
        stride = min(choices, key=lambda stride: traffic([*sliced, stride]))
        if traffic([*sliced, stride]) > traffic([]) + producer.size:
            break
        choices.remove(stride)
        sliced.append(stride)
        size //= first.shape[writes[stride]]
    if not sliced:
        return None
    # Within a slice, the axes that the consumer sums over come last, so that it reads in order.
    rest = sorted(set(writes) - set(sliced), key=lambda s: (not second.out[reads[s]], -s))
    lengths = [first.shape[writes[stride]] for stride in rest]
    packed = {stride: math.prod(lengths[i + 1 :]) for i, stride in enumerate(rest)}
    return Fusion(
        x,
        size,
        _slice(first, 0, packed, [writes[stride] for stride in sliced]),
        _slice(second, role, packed, [reads[stride] for stride in sliced]),
    )


def _axes(pattern: Strided, strides: tuple[int, ...]) -> dict[int, int]:
    return {stride: i for i, stride in enumerate(strides) if stride and pattern.shape[i] > 1}


def _slice(pattern: Strided, role: int, packed: dict[int, int], axes: list[int]) -> Sliced:
    """Hold `axes` still, with the intermediate, in `role`, at its `packed` strides."""
    roles = [pattern.out, pattern.a, pattern.b]
    roles[role] = tuple(packed.get(stride, 0) for stride in roles[role])
    shape = tuple(1 if i in axes else length for i, length in enumerate(pattern.shape))
    box = tuple(pattern.shape[i] for i in axes)
    starts = [offsets(box, tuple(strides[i] for i in axes)).tolist() for strides in roles]
    return Sliced(Strided(shape, *roles), list(zip(*starts, strict=True)))
