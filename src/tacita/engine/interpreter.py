"""The kernel: it runs a tile of rows through the whole code, and then the next tile.

The underflow guard costs nothing per operation. The CPU keeps sticky flags that say whether any
result underflowed or overflowed, so the kernel reads them after each tile, and reports the tiles
that must be run again in wide numbers.
"""

from pathlib import Path
from typing import Any

from numba import types

from tacita.engine import contractions, functions
from tacita.engine import lanes as v
from tacita.engine.instructions import FIELDS, LIVE, MAXIMISE, Opcode
from tacita.engine.lanes import Cells, Lanes
from tacita.ir import ops
from tacita.ir.ops import Unary
from tacita.jit import bare_kernel, built_from, routine

_raised: Any = types.ExternalFunction("fetestexcept", types.intc(types.intc))
_clear: Any = types.ExternalFunction("feclearexcept", types.intc(types.intc))


@bare_kernel
def flags_raised_by(factors: Any) -> int:
    """The C library's flags that a product raises. Their values differ between platforms."""
    _clear(0x3F)
    factors[0] *= factors[1]
    return int(_raised(0x3F))


@routine
def _fetch(work: Cells, scalars: Cells, start: int, i: int) -> Lanes:
    """Entry i of a value that lives in either workspace."""
    like = v.zeros(work)
    return v.load(work, start + i, 0, like) if start >= 0 else v.load(scalars, ~start + i, 0, like)


@routine
def _read(work: Cells, cell: int, column: Any, first: int, live: int) -> None:
    """Load a tile of one input. Padding repeats the last row, so it raises no flag of its own."""
    if live == v.width(work):
        for lane in range(v.width(work)):
            functions.put(work, cell, lane, float(column[first + lane]))
    else:
        for lane in range(v.width(work)):
            functions.put(work, cell, lane, float(column[first + min(lane, live - 1)]))


@routine
def _row(work: Cells, step: Any, lane: int, height: int) -> int:
    """Where the row for a lane's code begins, in a table of `height` rows."""
    _, _, _, b, _, count, _ = step
    code = int(functions.get(work, b, lane))
    return int(count * (code if code >= 0 else code + height))


@routine
def _look_up(work: Cells, scalars: Cells, step: Any) -> None:
    """Four lanes and four entries at a time, where the table's rows are turned in registers."""
    _, out, a, _, height, count, _ = step
    like, turned = v.zeros(scalars), count >= 4 and v.width(work) >= 4 and not v.is_wide(work)
    for lane in range(0, v.width(work) if turned else 0, 4):
        first, second = _row(work, step, lane, height), _row(work, step, lane + 1, height)
        third, fourth = _row(work, step, lane + 2, height), _row(work, step, lane + 3, height)
        for j in range(0, count, 4):
            j = min(j, count - 4)  # The last four may overlap those before.
            v.turn(work, out + j, lane, scalars, a + j, (first, second, third, fourth))
    for lane in range(0 if turned else v.width(work)):
        row = a + _row(work, step, lane, height)
        for j in range(count):
            v.store(work, out + j, lane, v.load(scalars, row + j, 0, like))


@routine
def _gather(work: Cells, scalars: Cells, step: Any, pool: Any) -> None:
    _, out, a, _, _, count, _ = step
    zero = v.zeros(scalars)
    for lane in range(v.width(work)):
        at = step[4] + 1 + _row(work, step, lane, pool[step[4]])
        for j in range(count):
            entry = pool[at + j]
            if entry < 0:
                x = zero
            elif a < 0:
                x = v.load(scalars, ~a + entry, 0, zero)
            else:
                x = v.load(work, a + entry, lane, zero)
            v.store(work, out + j, lane, x)


@routine
def _scatter(work: Cells, scalars: Cells, step: Any, pool: Any) -> None:
    _, out, a, _, _, count, mode = step
    like = v.zeros(scalars)
    for lane in range(v.width(work)):
        at = step[4] + 1 + _row(work, step, lane, pool[step[4]])
        for j in range(count):
            if pool[at + j] >= 0:
                x = v.load(work, a + j, lane, like)
                contractions.deliver(work, scalars, out + pool[at + j], lane, x, mode)


@routine
def _choose(work: Cells, step: Any) -> None:
    """Count the weights that come before the chosen one."""
    _, out, a, b, _, count, mode = step
    zero = v.zeros(work)
    goal = running = position = zero
    for j in range(count):
        x = v.load(work, a + j, 0, zero)
        goal = v.maximum(goal, x) if mode & MAXIMISE else v.add(goal, x)
    if not mode & MAXIMISE:
        goal = v.multiply(goal, v.load(work, b, 0, zero))
    for j in range(count - 1):
        x = v.load(work, a + j, 0, zero)
        if mode & MAXIMISE:
            running = v.maximum(running, x)
            passed = v.at_least(zero, v.at_least(running, goal))
        else:
            running = v.add(running, x)
            passed = v.at_least(goal, running)
        position = v.add(position, passed)
    v.store(work, out, 0, position)


@routine
def _entrywise(work: Cells, scalars: Cells, step: Any) -> None:
    opcode, out, a, b, _, count, mode = step
    zero = v.zeros(work)
    for j in range(count):
        if opcode == Opcode.INDICATE:
            x = v.indicate(v.load(work, a, 0, zero), v.repeat(float(j), zero))
        elif opcode == Opcode.COPY:
            x = _fetch(work, scalars, a, j)
        elif opcode == Opcode.TEST:
            x = v.at_least(_fetch(work, scalars, a, j), _fetch(work, scalars, b, j))
        elif opcode == Opcode.NOT:
            x = v.at_least(zero, v.load(work, a + j, 0, zero))
        elif opcode == Opcode.ZERO:
            x = zero
        elif mode == Unary.INVERSE:
            x = v.inverse(v.load(work, a + j, 0, zero))
        else:
            functions.apply(work, out + j, a + j, mode)
            continue
        v.store(work, out + j, 0, x)


@bare_kernel
@built_from(Path(ops.__file__), *Path(__file__).parent.glob("*.py"))
def interpret(
    code: Any,
    indices: Any,
    work: Cells,
    scalars: Cells,
    codes: Any,
    reals: Any,
    start: int,
    stop: int,
    results: Any,
    offset: int,
    height: int,
    guard: int,
) -> int:
    """Run rows `start` to `stop` of (columns, rows) inputs, and return the row that was reached.

    That is `stop`, or the first row of a tile that raised one of the `guard` flags. Row r goes
    to row `offset` + r of the `height` rows in `results`.
    """
    words, pool, sink = v.pointer(code), v.pointer(indices), v.pointer(results)
    if _raised(guard):
        _clear(guard)
    for first in range(start, stop, v.width(work)):
        live = min(v.width(work), stop - first)
        if first == start or live < v.width(work):
            for lane in range(v.width(work)):
                functions.put(work, LIVE, lane, 1.0 if lane < live else 0.0)
        for i in range(0, code.size, FIELDS):
            opcode, out, a, b = words[i], words[i + 1], words[i + 2], words[i + 3]
            at, count, mode = words[i + 4], words[i + 5], words[i + 6]
            step = opcode, out, a, b, at, count, mode
            if opcode <= Opcode.STRIDED:
                contractions.contract(work, scalars, step, pool)
            elif opcode == Opcode.CODE:
                _read(work, out, v.pointer(codes), at * codes.shape[1] + first, live)
            elif opcode == Opcode.REALS:
                for j in range(count):
                    _read(work, out + j, v.pointer(reals), (at + j) * reals.shape[1] + first, live)
            elif opcode == Opcode.OUTPUT:
                place = at * height + (offset + first) * count
                for j in range(count):
                    for lane in range(live):
                        sink[place + lane * count + j] = functions.get(work, a + j, lane)
            elif opcode == Opcode.LOOK_UP:
                _look_up(work, scalars, step)
            elif opcode == Opcode.GATHER:
                _gather(work, scalars, step, pool)
            elif opcode == Opcode.SCATTER:
                _scatter(work, scalars, step, pool)
            elif opcode == Opcode.CHOOSE:
                _choose(work, step)
            else:
                _entrywise(work, scalars, step)
        if _raised(guard):
            return first
    return stop
