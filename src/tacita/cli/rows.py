"""Where a command's rows go: a table file, or standard output as CSV or JSON."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Any

import typer

from tacita.cli.output import harmless, note, say_json, to_json
from tacita.errors import counted

STANDARD_OUTPUT = "-"

Output = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A .csv, .tsv, .parquet or .xlsx file. By default, CSV on standard output.",
        show_default=False,
    ),
]


def row_writer(
    output: str, schema: Any, json: bool
) -> AbstractContextManager[Callable[[Any], None]]:
    from tacita.tables import writing_table

    if output != STANDARD_OUTPUT:
        return writing_table(output, schema)
    if json:
        return _json_rows()
    return writing_table(_Terminal() if sys.stdout.isatty() else output, schema)


def taken_at(states: Any, codes: Any) -> Any:
    """An Arrow array's states at some positions, where −1 is missing."""
    import pyarrow as pa

    return states.take(pa.array(codes, mask=codes < 0))


def tell(sentences: list[str], quiet: bool) -> None:
    for sentence in () if quiet else sentences:
        note(sentence)


def report_rows(rows: int, output: str, json: bool, quiet: bool) -> None:
    if output != STANDARD_OUTPUT and json:
        say_json({"output": output, "rows": rows})
    elif output != STANDARD_OUTPUT:
        tell([f"Wrote {counted(rows, 'row')} to {output}."], quiet)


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
