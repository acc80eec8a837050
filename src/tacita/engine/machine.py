"""A program, ready to run on rows."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.engine.interpreter import flags_raised_by, interpret
from tacita.engine.lanes import Cells, cell_type
from tacita.engine.lower import lower
from tacita.ir import Program, Stage
from tacita.ir.backend import NO_CODES, NO_REALS, Backend
from tacita.memory import budget, check_budget

_ROOM = {True: 2**20, False: 2**28}
"""Bytes of workspace beyond which fewer lanes run faster, by whether the code `is_dense`."""
_KEPT = 2**28
"""Bytes of workspace beyond which it is freed after each call."""


@cache
def _range_flags() -> int:
    """The flags for underflow and overflow: what such products raise, and rounding does not."""
    under, over, rounding = (flags_raised_by(np.array([x, x])) for x in (1e-200, 1e200, 0.1))
    assert under & ~rounding and over & ~rounding, "this platform does not report underflow"
    return (under | over) & ~rounding


class Machine(Backend):
    """Runs a program on the CPU. A row's results depend on no other row.

    >>> from tacita.ir import Builder, ops
    >>> b = Builder()
    >>> x = b.emit(ops.Reals(2, start=0))
    >>> machine = Machine(b.finish({"sum": b.sum(x)}, {"total": b.sum_over_rows(x)}))
    >>> machine(3, reals=np.array([[1.0, 2, 3], [10, 20, 30]]))["total"].tolist()
    [6.0, 60.0]
    """

    def __init__(self, program: Program, memory: int | None = None) -> None:
        super().__init__(program)
        self._code = code = lower(program)
        self._memory = budget(memory)
        check_budget(8 * (code.cells + code.scalar_cells), self._memory, "The circuit")
        self._folded: dict[bool, Cells | None] = {}
        self._spare: dict[tuple[int, bool], list[Cells]] = {}

    @property
    def has_left_range(self) -> bool:
        """Whether any row so far has needed wide numbers."""
        return True in self._folded

    @property
    def workspace_bytes(self) -> int:
        return 8 * self._code.cells * self._lanes(32, wide=False)

    def allocate(self, rows: int) -> Floats:
        return np.empty((self.output_size, rows))

    def outputs(self, results: Floats) -> dict[Hashable, Floats]:
        return {
            key: results[at].reshape(-1, at.stop - at.start) for key, at in self._outputs.items()
        }

    def run(
        self,
        rows: int,
        codes: Ints,
        reals: Floats,
        results: Floats,
        offset: int = 0,
        parameters: Floats | None = None,
    ) -> Floats:
        task = codes, reals, results, offset
        if not self._total_size:
            self._run_independent_rows(rows, task, parameters)
            return NO_REALS
        # A sum over rows cannot take one tile back, so an underflow repeats the whole call.
        totals = np.empty((self._total_size, 1))
        for wide in (False, True):
            scalars = self._prepare(parameters, wide)
            if (
                scalars is not None
                and self._run_rows(0, rows, task, scalars, wide) == rows
                and self._run_once(Stage.TOTAL, scalars, NO_REALS, totals, wide)
            ):
                break
        return totals[:, 0]

    def _run_independent_rows(self, rows: int, task: Any, parameters: Floats | None) -> None:
        folded = self._folded if parameters is None else {}

        def scalars(wide: bool) -> Cells | None:
            if wide not in folded:
                folded[wide] = self._prepare(parameters, wide)
            return folded[wide]

        done, stretch = 0, 32
        while done < rows:
            if (plain := scalars(False)) is not None:
                reached = self._run_rows(done, rows, task, plain, False)
                # Where tile after tile underflows, try plain numbers less and less often.
                done, stretch = reached, 2 * stretch if reached == done else 32
            if done < rows:
                stop = rows if plain is None else min(rows, done + stretch)
                done = self._run_rows(done, stop, task, scalars(True), True)

    def _prepare(self, parameters: Floats | None, wide: bool) -> Cells | None:
        """The scalars that the rows start from, or None if plain numbers cannot hold them."""
        values = self._code.constants
        if parameters is not None:
            values = np.concatenate((values, parameters))
        scalars = np.empty(self._code.scalar_cells, _cell_type(1, wide))
        in_range = self._run_once(Stage.CALL, scalars, values.reshape(-1, 1), NO_REALS, wide)
        return scalars if in_range else None

    def _run_once(self, stage: Stage, cells: Cells, reals: Floats, out: Floats, wide: bool) -> bool:
        code, guard = self._code, 0 if wide else _range_flags()
        steps = code.code[stage]
        return (
            interpret(steps, code.indices, cells, cells, NO_CODES, reals, 0, 1, out, 0, 1, guard)
            == 1
        )

    def _run_rows(self, start: int, stop: int, task: Any, scalars: Cells, wide: bool) -> int:
        codes, reals, results, offset = task
        code, lanes = self._code, self._lanes(stop - start, wide)
        spare = self._spare.setdefault((lanes, wide), [])
        try:
            work = spare.pop()
        except IndexError:
            work = _workspace(code.cells, lanes, wide)
        reached = interpret(
            code.code[Stage.ROW],
            code.indices,
            work,
            scalars,
            codes,
            reals,
            start,
            stop,
            results,
            offset,
            results.shape[1],
            0 if wide else _range_flags(),
        )
        if work.nbytes <= _KEPT:
            spare.append(work)
        return reached

    def _lanes(self, rows: int, wide: bool) -> int:
        lane_bytes = (16 if wide else 8) * self._code.cells
        if rows <= 2 or 8 * lane_bytes > min(self._memory // 8, 2**30):
            return 1
        return (
            8
            if wide or 32 * lane_bytes > min(_ROOM[self._code.is_dense], self._memory // 8)
            else 32
        )

    def __getstate__(self) -> Mapping[str, object]:
        return vars(self) | {"_folded": {}, "_spare": {}}


_cell_type = cache(cell_type)


def _workspace(cells: int, lanes: int, wide: bool) -> Cells:
    """Cells that start on a cache line."""
    kind = _cell_type(lanes, wide)
    raw = np.empty(cells * kind.itemsize + 64, dtype=np.uint8)
    return raw[-raw.ctypes.data % 64 :][: cells * kind.itemsize].view(kind)
