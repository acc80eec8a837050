"""Add a circuit's answers to each row of a table, as it streams by."""

import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tacita.errors import DataError, ImpossibleEvidenceWarning, listing
from tacita.model import Node
from tacita.tables.arrow import Rows, from_numpy
from tacita.tables.reading import Chunk, TableStream

if TYPE_CHECKING:
    from tacita.inference import Circuit

_ANSWERS_AT_ONCE = 2**21


class Scoring:
    """A table's own columns, then a column `A=state` for each state of each target.

    Attributes:
        schema: Arrow's description of the scored rows.
        rows: How many rows have been scored.
        impossible: How many of them have probability zero, and so empty answers.
    """

    def __init__(self, table: TableStream, targets: Sequence[Node], log_evidence: bool) -> None:
        names = [f"{node.name}={state}" for node in targets for state in node.states]
        names += ["log_evidence"] * log_evidence
        if taken := [name for name in table.schema.names if name in names]:
            raise DataError(
                f"The table already has the columns {listing(taken)}, which the answers would "
                "repeat. Remove or rename them."
            )
        fields = [*table.schema, *(pa.field(name, pa.float64()) for name in names)]
        self.schema = pa.schema(fields, table.schema.metadata)
        self.rows = self.impossible = 0
        self._table = table
        self._targets = [node.name for node in targets]
        self._log_evidence = log_evidence
        self._step = max(1, _ANSWERS_AT_ONCE // len(names))
        self._first_impossible = 0

    @property
    def progress(self) -> float:
        return self._table.progress

    @property
    def first_impossible(self) -> str | None:
        """The file and line of the first impossible row."""
        return self._table.place(self._first_impossible) if self.impossible else None

    def run(self, circuit: "Circuit", write: Callable[[Rows], None]) -> Generator[int, None, None]:
        """Score and write every row, yielding the count so far. Writing overlaps the scoring."""
        with ThreadPoolExecutor(1) as writer:
            pending: Future[None] | None = None
            for chunk in self._table:
                for start in range(0, chunk.rows.num_rows, self._step):
                    scored = self._score(circuit, chunk, slice(start, start + self._step))
                    if pending:
                        pending.result()
                    pending = writer.submit(write, scored)
                    yield self.rows
            if pending:
                pending.result()

    def _score(self, circuit: "Circuit", chunk: Chunk, part: slice) -> Rows:
        positions = chunk.positions[part]
        with self._table.placing(positions), warnings.catch_warnings():
            warnings.simplefilter("ignore", ImpossibleEvidenceWarning)
            result = circuit(chunk.evidence[part])
        answers = [column for name in self._targets for column in result[name].T]
        if self._log_evidence:
            answers.append(result.log_evidence)
        impossible = np.flatnonzero(np.isneginf(result.log_evidence))
        if len(impossible) and not self.impossible:
            self._first_impossible = positions[impossible[0]]
        self.impossible += len(impossible)
        self.rows += len(positions)
        columns = [*chunk.rows[part].columns, *map(from_numpy, answers)]
        return pa.record_batch(columns, schema=self.schema)
