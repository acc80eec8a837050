"""Runs each measurement in a new process on one core, so that none can disturb another."""

import importlib
import multiprocessing
import os
import time
from multiprocessing.connection import Connection
from typing import Any

import psutil

SECONDS, BYTES = 300, 10 * 2**30

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}


class GaveUp(Exception):
    """A measurement went past the limit on time or memory."""


def isolated(function: str, *arguments: Any) -> Any:
    """The result of `module.function(*arguments)`, for a module of this package."""
    os.environ.update(_ONE_THREAD)
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_call, args=(sender, function, arguments))
    child.start()
    sender.close()
    deadline = time.monotonic() + SECONDS
    try:
        while not receiver.poll(0.1):
            if time.monotonic() > deadline or psutil.Process(child.pid).memory_info().rss > BYTES:
                raise GaveUp(function)
        if isinstance(result := receiver.recv(), MemoryError):
            raise GaveUp(function)
        return result
    finally:
        child.kill()
        child.join()


def _call(sender: Connection, function: str, arguments: tuple[Any, ...]) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    module, name = function.split(".")
    try:
        sender.send(getattr(importlib.import_module(f"benchmarks.{module}"), name)(*arguments))
    except MemoryError:
        sender.send(MemoryError())
