"""Where a command's rows go: a table file, or standard output as CSV or JSON."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from tacita.cli.output import harmless, to_json

STANDARD_OUTPUT = "-"


def row_writer(
    output: str, schema: Any, json: bool
) -> AbstractContextManager[Callable[[Any], None]]:
    from tacita.tables import writing_table

    if output != STANDARD_OUTPUT:
        return writing_table(output, schema)
    if json:
        return _json_rows()
    return writing_table(_Terminal() if sys.stdout.isatty() else output, schema)


@contextmanager
def _json_rows() -> Iterator[Callable[[Any], None]]:
    """Print a JSON array, with an object for each row on a line of its own."""
    separator = "\n"

    def write(rows: Any) -> None:
        nonlocal separator
        sys.stdout.write(separator + ",\n".join(map(to_json, rows.to_pylist())))
        separator = ",\n"

    sys.stdout.write("[")
    yield write
    print("\n]", flush=True)


class _Terminal(io.BytesIO):
    """Standard output where a person reads it, so that a cell cannot drive the terminal."""

    def write(self, data: Any) -> int:
        return sys.stdout.write(harmless(str(data, "utf-8")))
