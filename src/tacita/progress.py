"""The progress bar of long jobs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    wanted: bool = True, *, clock: str = "{remaining} left", delay: float = 0.0
) -> Iterator[Callable[[float, str], None]]:
    """Yield a function of the share done and a caption. Only a terminal shows the bar.

    Args:
        clock: The time shown, in tqdm's format.
        delay: Seconds before the bar first shows.
    """
    if not wanted or sys.stderr is None or not sys.stderr.isatty():
        yield lambda share, caption: None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar}| {desc}, " + clock
    with tqdm(
        total=1.0, desc="starting", bar_format=layout, leave=False, delay=delay, miniters=0
    ) as bar:

        def show(share: float, caption: str) -> None:
            bar.set_description_str(caption, refresh=False)
            bar.update(max(min(share, 1.0) - bar.n, 0))

        yield show
