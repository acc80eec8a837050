"""Arguments and options that several commands share, as types to annotate parameters with."""

import re
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tacita.errors import DataError

if TYPE_CHECKING:
    from tacita.model import Network
    from tacita.tables import TableOptions

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", re.IGNORECASE)


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


def parse_size(text: str) -> int:
    """Bytes, from a size such as 4G or 512MiB.

    >>> parse_size("1.5K")
    1536
    """
    if not (size := _SIZE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r} is not a size such as 512M or 4G.")
    return int(float(size[1]) * 1024 ** " KMGT".index((size[2] or " ").upper()))


Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, such as asia.bif or fitted.tacita.")
]
TableFile = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="CSV, TSV, Parquet, a workbook, a folder of Parquet files, or - for standard input.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", "-t", metavar="VARIABLE", help="A variable to ask about. Repeatable."),
]
Evidence = Annotated[
    list[str] | None,
    typer.Option(
        "--evidence",
        "-e",
        metavar="FINDING",
        help="A state (B=yes), a likelihood (B=4,1 or B=no:4,yes:1) or a reading. Repeatable.",
    ),
]
EvidenceFile = Annotated[
    Path | None, typer.Option("--evidence-file", metavar="FILE", help="A UAI evidence file.")
]
Threads = Annotated[
    int | None, typer.Option("--threads", min=1, metavar="N", help="Threads for the circuit.")
]
Memory = Annotated[
    int | None,
    typer.Option(
        "--memory",
        parser=parse_size,
        metavar="SIZE",
        help="The circuit's budget, such as 4G. By default, half of the machine's memory.",
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="COLUMN", help="A column not to use. Repeatable."),
]
Rename = Annotated[
    list[str] | None,
    typer.Option(
        "--rename", metavar="COLUMN=VARIABLE", help="The variable that a column holds. Repeatable."
    ),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
]
Decimal = Annotated[
    DecimalMark | None,
    typer.Option("--decimal", help="The table's decimal mark, where its numbers leave that open."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers read Parquet files."
    ),
]


def connected(scheduler: str | None) -> AbstractContextManager[None]:
    """A connection to the value of `Scheduler`, if there is one."""
    if scheduler is None:
        return nullcontext()
    from tacita.cluster import connect

    return connect(scheduler)


def table_options(
    net: "Network",
    ignore: list[str] | None,
    rename: list[str] | None,
    sheet: str | None,
    decimal: DecimalMark | None,
) -> "TableOptions":
    """Gather the values of `Ignore`, `Rename`, `Sheet` and `Decimal`."""
    from tacita.cli.evidence import variable
    from tacita.data import splits
    from tacita.tables import TableOptions

    renamed = {}
    for text in rename or ():
        if not (readings := list(splits(text))):
            raise DataError(f"--rename {text!r} needs the form COLUMN=VARIABLE.")
        column, name = next((pair for pair in readings if pair[1] in net), readings[0])
        renamed[column] = variable(net, name)
    if decimal is None:
        return TableOptions(ignore or (), renamed, sheet)
    return TableOptions(ignore or (), renamed, sheet, "," if decimal is DecimalMark.comma else ".")
