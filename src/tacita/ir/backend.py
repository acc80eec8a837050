"""What every back end offers for a program."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.ir.program import Program

NO_CODES: Ints = np.zeros((0, 0), dtype=np.int32)
NO_REALS: Floats = np.zeros((0, 0))


class Backend(ABC):
    """A program, ready to run. It can be pickled, and called from several threads at once.

    Inputs are C-contiguous (columns, rows) arrays, int32 for codes and float64 for reals, and
    codes must be in range.
    """

    def __init__(self, program: Program) -> None:
        self._outputs, self._totals = map(program.end_to_end, (program.outputs, program.totals))
        self.output_size, self._total_size = (
            max((place.stop for place in places.values()), default=0)
            for places in (self._outputs, self._totals)
        )

    def __call__(
        self,
        rows: int,
        codes: Ints = NO_CODES,
        reals: Floats = NO_REALS,
        parameters: Floats | None = None,
    ) -> dict[Hashable, Floats]:
        """Each output as a (rows, size) array, and each total as a vector."""
        results = self.allocate(rows)
        totals = self.run(rows, codes, reals, results, 0, parameters)
        return self.outputs(results) | {key: totals[at] for key, at in self._totals.items()}

    @property
    @abstractmethod
    def workspace_bytes(self) -> int:
        """What each thread needs for a batch."""

    @abstractmethod
    def allocate(self, rows: int) -> Floats:
        """Room for the outputs of `rows` rows, which several calls of `run` can fill."""

    @abstractmethod
    def outputs(self, results: Floats) -> dict[Hashable, Floats]:
        """Each output in that room, as a (rows, size) view."""

    @abstractmethod
    def run(
        self,
        rows: int,
        codes: Ints,
        reals: Floats,
        results: Floats,
        offset: int = 0,
        parameters: Floats | None = None,
    ) -> Floats:
        """Fill `results` from row `offset` on, and return all totals end to end."""
