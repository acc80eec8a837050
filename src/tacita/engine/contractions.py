"""The kernel's inner loops, where nearly all its time goes.

`source` is the workspace that holds `b`: the lanes, or the scalars. `is_max` is a constant at
each call. So inlining leaves one tight loop for each of the four cases.
"""

from typing import Any

from tacita.engine import lanes as v
from tacita.engine.instructions import LIVE, MAXIMISE, ONTO, OVER_ROWS, SCALAR_B, Opcode
from tacita.engine.lanes import Cells, Lanes
from tacita.jit import routine

BLOCK = 6
"""Outputs that a dense step holds in registers at once: 12 of the 16 that AVX2 has."""


@routine
def contract(work: Cells, scalars: Cells, step: Any, pool: Any) -> None:
    mode = step[6]
    if mode & MAXIMISE and mode & SCALAR_B:
        _contract(work, scalars, scalars, step, pool, True)
    elif mode & MAXIMISE:
        _contract(work, scalars, work, step, pool, True)
    elif mode & SCALAR_B:
        _contract(work, scalars, scalars, step, pool, False)
    else:
        _contract(work, scalars, work, step, pool, False)


@routine
def deliver(work: Cells, scalars: Cells, out: int, lane: int, x: Lanes, mode: int) -> None:
    """Put a result where `mode` says."""
    if not mode & (ONTO | OVER_ROWS):
        v.store(work, out, lane, x)
    elif mode & ONTO:
        v.store(work, out, lane, v.add(x, v.load(work, out, lane, x)))
    else:
        _add_to_total(scalars, out, v.dot(x, v.load(work, LIVE, lane, x)))


@routine
def _add_to_total(scalars: Cells, out: int, x: Lanes) -> None:
    v.store(scalars, out, 0, v.add(x, v.load(scalars, out, 0, x)))


@routine
def _sum(left: Cells, right: Cells, pairs: Any, start: int, stop: int, is_max: bool) -> Lanes:
    """The sum, or the largest, of the products that some pairs of indices name."""
    zero = v.zeros(left)
    total = v.multiply(
        v.load(left, pairs[start], 0, zero), v.load(right, pairs[start + 1], 0, zero)
    )
    for at in range(start + 2, stop, 2):
        x, y = v.load(left, pairs[at], 0, zero), v.load(right, pairs[at + 1], 0, zero)
        total = v.maximum(v.multiply(x, y), total) if is_max else v.multiply_add(x, y, total)
    return total


@routine
def _contract(
    work: Cells, scalars: Cells, source: Cells, step: Any, pool: Any, is_max: bool
) -> None:
    opcode, out, a, b, at, count, mode = step
    if opcode == Opcode.TERMS:
        left, right = v.onward(work, a), v.onward(source, b)
        for _ in range(count):
            target, start = out + pool[at], at + 2
            at = start + 2 * pool[at + 1]
            deliver(work, scalars, target, 0, _sum(left, right, pool, start, at, is_max), mode)
        return

    outer = at + 4
    inner = outer + 3 * pool[at]
    columns = inner + 3 * pool[at + 1]
    summed = columns + 2 * pool[at + 2]
    end = summed + 2 * pool[at + 3]
    blocks = summed if is_max else columns + 2 * _unblocked(work, pool[at + 2], pool[at + 3])
    may_tile = v.width(source) > 1 and not (is_max or mode) and min(pool[at + 2], pool[at + 3]) > 2
    for i in range(outer, inner, 3):
        j = inner
        while j < columns:
            right = v.onward(source, b + pool[i + 1] + pool[j + 1])
            if may_tile and j + 6 < columns and pool[j + 1] == pool[j + 4] == pool[j + 7]:
                left, rows = v.onward(work, a + pool[i]), v.onward(work, out + pool[i + 2])
                _tiles(rows, left, right, pool, (j, columns, summed, end))
                j += 9
            else:
                left, row = v.onward(work, a + pool[i] + pool[j]), out + pool[i + 2] + pool[j + 2]
                panel = row, columns, blocks, summed, end, mode
                _panel(work, scalars, left, right, pool, panel, is_max)
                j += 3


@routine
def _panel(
    work: Cells, scalars: Cells, left: Cells, right: Cells, pool: Any, panel: Any, is_max: bool
) -> None:
    """One vector of `a` times a matrix of `b`."""
    row, columns, blocks, summed, end, mode = panel
    if mode & OVER_ROWS and end - summed == 2:
        # The gradient of a matrix: the sum is over the rows alone.
        zero = v.zeros(work)
        x = v.multiply(v.load(left, 0, 0, zero), v.load(work, LIVE, 0, zero))
        for n in range(columns, summed, 2):
            _add_to_total(scalars, row + pool[n + 1], v.dot(x, v.load(right, pool[n], 0, zero)))
        return
    for n in range(columns, blocks, 2):
        total = _sum(left, v.onward(right, pool[n]), pool, summed, end, is_max)
        deliver(work, scalars, row + pool[n + 1], 0, total, mode)
    n = blocks
    while n < summed and not is_max:
        # Seven or eight columns make two short blocks.
        size = 4 if 0 < summed - n - 2 * BLOCK <= 4 else min(BLOCK, (summed - n) // 2)
        _block(work, scalars, left, right, pool, (row, n, size, summed, end, mode))
        n += 2 * size


@routine
def _tiles(out: Cells, left: Cells, right: Cells, pool: Any, place: Any) -> None:
    """Three vectors of `a` times a matrix of `b` that varies by row, where loads are the limit.

    A tile of 3 × 3 outputs takes six loads for nine products. The last may overlap the one before.
    """
    j, columns, summed, end = place
    zero = v.register_zeros(out)
    a0, a1, a2 = v.onward(left, pool[j]), v.onward(left, pool[j + 3]), v.onward(left, pool[j + 6])
    for column in range(columns, summed, 6):
        n = min(column, summed - 6)
        b0, b1 = v.onward(right, pool[n]), v.onward(right, pool[n + 2])
        b2 = v.onward(right, pool[n + 4])
        for lane in range(0, v.width(out), v.width(zero)):
            t0 = t1 = t2 = zero, zero, zero
            for k in range(summed, end, 2):
                p, q = pool[k], pool[k + 1]
                ys = v.load(b0, q, lane, zero), v.load(b1, q, lane, zero), v.load(b2, q, lane, zero)
                t0 = _three_terms(v.load(a0, p, lane, zero), ys, t0)
                t1 = _three_terms(v.load(a1, p, lane, zero), ys, t1)
                t2 = _three_terms(v.load(a2, p, lane, zero), ys, t2)
            for m in range(3):
                row, totals = pool[j + 3 * m + 2], t0 if m == 0 else t1 if m == 1 else t2
                v.store(out, row + pool[n + 1], lane, totals[0])
                v.store(out, row + pool[n + 3], lane, totals[1])
                v.store(out, row + pool[n + 5], lane, totals[2])


@routine
def _three_terms(x: Lanes, ys: Any, totals: Any) -> Any:
    first, second = v.multiply_add(x, ys[0], totals[0]), v.multiply_add(x, ys[1], totals[1])
    return first, second, v.multiply_add(x, ys[2], totals[2])


@routine
def _unblocked(work: Cells, columns: int, depth: int) -> int:
    """How many of the outputs that share a vector of `a` are better computed one at a time.

    Blocks pay when there is enough to sum, and a short one if it is full enough. Few lanes
    cannot hide the latency of a multiply-add, so there they pay sooner.
    """
    least = 4 if v.width(work) > 8 else 2
    if depth <= least or columns < least:
        return columns
    return int(columns % BLOCK == 1)


@routine
def _block(work: Cells, scalars: Cells, left: Cells, right: Cells, pool: Any, place: Any) -> None:
    """Up to `BLOCK` outputs, a few lanes at a time, so that each load of `a` serves them all."""
    row, n, size, summed, end, mode = place
    zero, last = v.block_zeros(work), n + 2 * size - 2
    # A short block repeats its last column, and does not deliver the copies.
    b0, b1 = v.onward(right, pool[n]), v.onward(right, pool[n + 2])
    b2, b3 = v.onward(right, pool[min(n + 4, last)]), v.onward(right, pool[min(n + 6, last)])
    b4, b5 = v.onward(right, pool[min(n + 8, last)]), v.onward(right, pool[min(n + 10, last)])
    for lane in range(0, v.width(work), v.width(zero)):
        t0 = t1 = t2 = t3 = t4 = t5 = zero
        for k in range(summed, end, 2):
            x, j = v.load(left, pool[k], lane, zero), pool[k + 1]
            t0 = v.multiply_add(x, v.load(b0, j, lane, zero), t0)
            t1 = v.multiply_add(x, v.load(b1, j, lane, zero), t1)
            t2 = v.multiply_add(x, v.load(b2, j, lane, zero), t2)
            t3 = v.multiply_add(x, v.load(b3, j, lane, zero), t3)
            if size > 4:
                t4 = v.multiply_add(x, v.load(b4, j, lane, zero), t4)
                t5 = v.multiply_add(x, v.load(b5, j, lane, zero), t5)
        deliver(work, scalars, row + pool[n + 1], lane, t0, mode)
        deliver(work, scalars, row + pool[n + 3], lane, t1, mode)
        if size > 2:
            deliver(work, scalars, row + pool[n + 5], lane, t2, mode)
        if size > 3:
            deliver(work, scalars, row + pool[n + 7], lane, t3, mode)
        if size > 4:
            deliver(work, scalars, row + pool[n + 9], lane, t4, mode)
        if size > 5:
            deliver(work, scalars, row + pool[n + 11], lane, t5, mode)
