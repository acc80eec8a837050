"""The kernel's inner loops, where nearly all its time goes.

`kind` arguments are constants at each call, so that inlining leaves one tight loop for each.
"""

from typing import Any

from tacita.engine import lanes as v
from tacita.engine.instructions import LIVE, MAXIMISE, ONTO, OVER_ROWS, SCALAR_B
from tacita.engine.lanes import Cells, Lanes
from tacita.jit import routine

BLOCK = 6
"""Outputs that a dense step holds in registers at once: 12 of the 16 that AVX2 has."""


@routine
def _factor(work: Cells, scalars: Cells, b: int, lane: int, like: Lanes, kind: int) -> Lanes:
    return v.splat(scalars, b, like) if kind & SCALAR_B else v.load(work, b, lane, like)


@routine
def _term(work: Cells, scalars: Cells, a: int, b: int, so_far: Lanes, kind: int) -> Lanes:
    x, y = v.load(work, a, 0, so_far), _factor(work, scalars, b, 0, so_far, kind)
    if kind & MAXIMISE:
        return v.maximum(v.multiply(x, y), so_far)
    return v.multiply_add(x, y, so_far)


@routine
def deliver(work: Cells, scalars: Cells, out: int, lane: int, x: Lanes, mode: int) -> None:
    """Put a result where `mode` says."""
    if not mode & (ONTO | OVER_ROWS):
        v.store(work, out, lane, x)
    elif mode & ONTO:
        v.store(work, out, lane, v.add(x, v.load(work, out, lane, x)))
    else:
        total = v.add_lanes(v.multiply(x, v.load(work, LIVE, lane, x)))
        v.store(scalars, out, 0, v.add(total, v.load(scalars, out, 0, total)))


@routine
def _listed(work: Cells, scalars: Cells, step: Any, pool: Any, kind: int) -> None:
    _, out, a, b, at, count, mode = step
    for _ in range(count):
        target, end = out + pool[at], at + 2 + 2 * pool[at + 1]
        at += 2
        total = v.zeros(work)
        while True:  # Every listed output has a term.
            total = _term(work, scalars, a + pool[at], b + pool[at + 1], total, kind)
            at += 2
            if at == end:
                break
        deliver(work, scalars, target, 0, total, mode)


@routine
def listed(work: Cells, scalars: Cells, step: Any, pool: Any) -> None:
    """Run a contraction whose terms are listed."""
    mode = step[6]
    if mode & MAXIMISE:
        _listed(work, scalars, step, pool, MAXIMISE | mode & SCALAR_B)
    elif mode & SCALAR_B:
        _listed(work, scalars, step, pool, SCALAR_B)
    else:
        _listed(work, scalars, step, pool, 0)


@routine
def _panel(work: Cells, scalars: Cells, panel: Any, pool: Any, kind: int) -> None:
    """One vector of `a` times a matrix of `b`, an output at a time."""
    (out, a, b), first, last, summed, end, mode = panel
    for n in range(first, last, 2):
        column, total = b + pool[n], v.zeros(work)
        for k in range(summed, end, 2):
            total = _term(work, scalars, a + pool[k], column + pool[k + 1], total, kind)
        deliver(work, scalars, out + pool[n + 1], 0, total, mode)


@routine
def _blocked_panel(work: Cells, scalars: Cells, panel: Any, pool: Any, kind: int) -> None:
    """The same, `BLOCK` outputs and a few lanes at a time, so that each load of `a` serves six."""
    (out, a, b), first, summed, end, mode = panel
    zero = v.block_zeros(work)
    for n in range(first, summed, 2 * BLOCK):
        b0, b1, b2 = b + pool[n], b + pool[n + 2], b + pool[n + 4]
        b3, b4, b5 = b + pool[n + 6], b + pool[n + 8], b + pool[n + 10]
        for lane in range(0, v.width(work), v.width(zero)):
            t0 = t1 = t2 = t3 = t4 = t5 = zero
            for k in range(summed, end, 2):
                x, j = v.load(work, a + pool[k], lane, zero), pool[k + 1]
                t0 = v.multiply_add(x, _factor(work, scalars, b0 + j, lane, zero, kind), t0)
                t1 = v.multiply_add(x, _factor(work, scalars, b1 + j, lane, zero, kind), t1)
                t2 = v.multiply_add(x, _factor(work, scalars, b2 + j, lane, zero, kind), t2)
                t3 = v.multiply_add(x, _factor(work, scalars, b3 + j, lane, zero, kind), t3)
                t4 = v.multiply_add(x, _factor(work, scalars, b4 + j, lane, zero, kind), t4)
                t5 = v.multiply_add(x, _factor(work, scalars, b5 + j, lane, zero, kind), t5)
            deliver(work, scalars, out + pool[n + 1], lane, t0, mode)
            deliver(work, scalars, out + pool[n + 3], lane, t1, mode)
            deliver(work, scalars, out + pool[n + 5], lane, t2, mode)
            deliver(work, scalars, out + pool[n + 7], lane, t3, mode)
            deliver(work, scalars, out + pool[n + 9], lane, t4, mode)
            deliver(work, scalars, out + pool[n + 11], lane, t5, mode)


@routine
def _strided(work: Cells, scalars: Cells, step: Any, pool: Any, kind: int) -> None:
    _, out, a, b, at, _, mode = step
    outer = at + 4
    inner = outer + 3 * pool[at]
    columns = inner + 3 * pool[at + 1]
    summed = columns + 2 * pool[at + 2]
    end = summed + 2 * pool[at + 3]
    # Blocks pay for themselves only when there is enough to sum.
    blocks = 0 if kind & MAXIMISE or pool[at + 3] < 6 else pool[at + 2] // BLOCK
    for i in range(outer, inner, 3):
        for j in range(inner, columns, 3):
            cells = (
                out + pool[i + 2] + pool[j + 2],
                a + pool[i] + pool[j],
                b + pool[i + 1] + pool[j + 1],
            )
            rest = summed - 2 * BLOCK * blocks
            _panel(work, scalars, (cells, columns, rest, summed, end, mode), pool, kind)
            if blocks:
                _blocked_panel(work, scalars, (cells, rest, summed, end, mode), pool, kind)


@routine
def strided(work: Cells, scalars: Cells, step: Any, pool: Any) -> None:
    """Run a dense contraction."""
    mode = step[6]
    if mode & MAXIMISE:
        _strided(work, scalars, step, pool, MAXIMISE | mode & SCALAR_B)
    elif mode & SCALAR_B:
        _strided(work, scalars, step, pool, SCALAR_B)
    else:
        _strided(work, scalars, step, pool, 0)
