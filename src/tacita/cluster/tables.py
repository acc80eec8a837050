"""The command line's side: a scheduler's address, and a folder of Parquet files to score."""

import copy
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import dask
from distributed import Client, get_client

from tacita.cluster.frames import for_workers
from tacita.errors import DataError
from tacita.inference import Circuit
from tacita.model import Node
from tacita.tables import Scoring, TableStream
from tacita.tables.arrow import Rows


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Send Dask's work to the scheduler at an address such as tcp://host:8786."""
    try:
        if not address.strip():  # Dask would start a cluster of its own.
            raise ValueError("it is blank")
        client = Client(address)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://host:8786."
        ) from None
    with client:
        yield


class _Scored(NamedTuple):
    batches: list[Rows]
    impossible: int
    first_impossible: str | None


class ClusterScoring(Scoring):
    """Workers read and score one file each, and the rows are written here in their order."""

    def __init__(self, table: TableStream, targets: Sequence[Node], log_evidence: bool) -> None:
        super().__init__(table, targets, log_evidence)
        self._files = [Scoring(part, targets, log_evidence) for part in table.parts()]
        self._done = 0
        self._place: str | None = None

    @property
    def progress(self) -> float:
        return self._done / len(self._files)

    @property
    def first_impossible(self) -> str | None:
        return self._place

    def run(self, circuit: Circuit, write: Callable[[Rows], None]) -> Generator[int, None, None]:
        client = get_client()
        shared = client.compute(dask.delayed(for_workers(circuit), traverse=False))
        started = (client.submit(_score_file, file, shared, pure=False) for file in self._files)
        # Only so many files are under way, or a slow writer would fill the workers' memory.
        pending: deque[Any] = deque(islice(started, 2 * max(1, sum(client.nthreads().values()))))
        while pending:
            scored: _Scored = pending.popleft().result()
            pending.extend(islice(started, 1))
            self.impossible += scored.impossible
            self._place = self._place or scored.first_impossible
            for batch in scored.batches:
                write(batch)
                self.rows += batch.num_rows
            self._done += 1
            yield self.rows


def _score_file(file: Scoring, circuit: Circuit) -> _Scored:
    batches: list[Rows] = []
    file = copy.copy(file)  # It counts as it goes, and a task may run twice.
    deque(file.run(circuit, batches.append), maxlen=0)
    return _Scored(batches, file.impossible, file.first_impossible)
