"""How every figure is timed."""

import time
from collections.abc import Callable


def seconds(work: Callable[[], object], *, patience: float = 0.3, warm: bool = True) -> float:
    """The best time of some calls on one core, after a first that may compile.

    Wall time counts other programs and CPU time counts idle spinning, so the lower is taken.
    """
    if warm:
        work()
    times: list[float] = []
    while sum(times) < patience and len(times) < 1000:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append(min(time.perf_counter() - wall, time.process_time() - cpu))
    return min(times)
