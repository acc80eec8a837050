"""Runs a source of rows through plans, a slice at a time and on several threads."""

import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from tacita.arrays import Floats
from tacita.data import Batch, Source
from tacita.errors import DataError
from tacita.inference.variants import Variants
from tacita.memory import budget, check_result

T = TypeVar("T")

HEAD = 4096
"""The rows that are looked at to choose a plan."""

_WORK = 3e7
"""Multiply-adds in a slice: enough to hide the cost of starting it, yet quick to interrupt."""
_CELLS = 2**19
"""The most input cells in a slice, which keeps them in cache and memory flat."""


def run_source(variants: Variants, source: Source, threads: int | None) -> dict[Hashable, Floats]:
    """Each of a program's outputs as a (rows, size) array.

    Slices depend on the circuit and not on the threads, and so do the results.
    """
    rows = source.rows
    head = source.batch(0, min(rows, HEAD))
    plan = variants.first(head, rows)
    check_result(rows, plan.machine.output_size)
    plan.expect(rows)
    results = plan.machine.allocate(rows)
    work = plan.cost.multiply_adds + 8 * (plan.cost.lookups + plan.cost.steps) + 1
    # PyTorch bounds its own memory, and needs larger slices to hide its overheads.
    allowed = _WORK if variants.query.device is None else 100 * _WORK
    step = 32 * max(1, int(min(allowed / work, max(_CELLS / (len(head.codes) + 1), HEAD))) // 32)
    if rows <= min(step, HEAD):
        plan.run(head, results, 0)
        return plan.machine.outputs(results)

    fitting = budget(variants.query.memory) // (2 * plan.machine.workspace_bytes)
    threads = max(1, min(thread_count(threads), fitting))

    def encode_and_run(start: int, stop: int) -> None:
        batch = head if stop == head.rows else source.batch(start, stop)
        chosen = variants.later(plan, batch, start, rows)

        def run(first: int, last: int) -> None:
            chosen.run(_part(batch, first, last), results, start + first)

        map_slices(run, batch.rows, step, threads)

    # Threads share the encoding for a cheap circuit, and each encoded batch for a dear one.
    map_slices(encode_and_run, rows, max(step, HEAD), threads if step >= HEAD else 1)
    return plan.machine.outputs(results)


def _part(batch: Batch, start: int, stop: int) -> Batch:
    reals = {position: values[start:stop] for position, values in batch.reals.items()}
    return Batch(np.ascontiguousarray(batch.codes[:, start:stop]), reals, batch.gaps)


def thread_count(threads: int | None) -> int:
    """`threads`, or the number of cores that this process may use."""
    if threads is None:
        is_pinned = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if is_pinned else os.cpu_count() or 1
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise DataError(f"`threads` is a positive whole number or None, not {threads!r}.")
    return int(threads)


def map_slices(task: Callable[[int, int], T], rows: int, step: int, threads: int) -> list[T]:
    """Call `task(start, stop)` for each slice of the rows, and give the results in order."""

    def run(start: int) -> T:
        return task(start, min(start + step, rows))

    starts = range(0, rows, step)
    if threads == 1 or len(starts) < 2:
        return [run(start) for start in starts]
    # The pool lasts for one call, since a lasting one would hang in a forked process.
    pool = ThreadPoolExecutor(min(threads, len(starts)))
    try:
        return list(pool.map(run, starts))
    finally:
        pool.shutdown(cancel_futures=True)
