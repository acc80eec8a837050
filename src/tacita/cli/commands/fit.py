from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import note, say_json
from tacita.errors import DataError, FormatError

if TYPE_CHECKING:
    from tacita.tables import Cases, TableOptions

commands = typer.Typer()


@commands.command()
def fit(
    model: options.Model,
    table: options.TableFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ],
    target: Annotated[
        list[str] | None,
        typer.Option("--target", "-t", metavar="VARIABLE", help="What to predict. Repeatable."),
    ] = None,
    learn: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="A node to relearn, or all. Repeatable."),
    ] = None,
    evidence: options.Evidence = None,
    weights: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="How many times each row counts.")
    ] = None,
    validation: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Rows on which to stop early.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The random seed.")] = 0,
    smoothing: Annotated[
        float | None, typer.Option(min=0, metavar="COUNT", help="Added to each unknown entry.")
    ] = None,
    restarts: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many starts compete.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most steps for each start.")
    ] = None,
    input_noise: Annotated[
        float, typer.Option(min=0, metavar="SHARE", help="Input cells to swap between rows.")
    ] = 0.0,
    ignore: options.Ignore = None,
    rename: options.Rename = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn a model's unknown entries from a table.

    With --target the model is trained to predict it from the other columns, and otherwise to make
    the rows likely. Known entries stay as they are. Ctrl-C writes the best model so far.
    """
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    targets, given = variables(net, target), parse_evidence(net, evidence)
    relearned = "all" if learn == ["all"] else variables(net, learn)
    _check_output(output)
    columns = _with_weights(net, weights)
    reading = options.table_options(columns, ignore, rename, sheet, decimal)
    cases = _read(table, columns, reading, scheduler)
    held_out = None if validation is None else _read(validation, columns, reading, scheduler).data
    if twice := [name for name in cases.columns if name in given]:
        raise DataError(
            f"{twice[0]!r} has both --evidence and a column. "
            f"Leave out the evidence, or pass --ignore {twice[0]!r}."
        )
    for sentence in [] if quiet else cases.notes:
        note(sentence)

    with options.connected(scheduler):
        fitted = tacita.fit(
            net,
            cases.data,
            targets or None,
            given,
            relearned,
            seed,
            weights=weights,
            validation=held_out,
            smoothing=smoothing,
            restarts=restarts,
            steps=steps,
            input_noise=input_noise,
            progress=not quiet,
            threads=threads,
            memory=memory,
        )
    tacita.write(fitted.network, output)
    if json:
        figures = {name: value for name, value in vars(fitted).items() if name != "network"}
        say_json({"output": output, **figures, "unlearned": fitted.unlearned_counts})
    elif not quiet:
        note(f"{fitted}\nWrote {output}.")
    if fitted.interrupted:
        raise KeyboardInterrupt


def _check_output(path: Path) -> None:
    """Find what would stop the write before training, and not after it."""
    from tacita.formats import WRITE_SUFFIXES

    if not path.name.lower().removesuffix(".gz").endswith(WRITE_SUFFIXES):
        raise FormatError(f"Cannot write {path}. End its name in {', '.join(WRITE_SUFFIXES)}.")
    if not path.parent.is_dir():
        raise FormatError(f"Cannot write {path}: there is no folder {path.parent}.")


def _with_weights(net: "tacita.Network", weights: str | None) -> "tacita.Network":
    """The network to read a table against. Weights are read as a sensor's numbers are."""
    if weights is None:
        return net
    if weights in net:
        raise DataError(f"--weights {weights!r} names a variable. Name a column of numbers.")
    columns = net.copy()
    columns.add(weights, None, cpt=tacita.Gaussian())
    return columns


def _read(
    path: str, net: "tacita.Network", reading: "TableOptions", scheduler: str | None
) -> "Cases":
    """A table's evidence: read here, or left in its files for a cluster's workers."""
    from tacita.tables import Cases, open_table, read_table

    if scheduler is None:
        return read_table(path, net, reading)
    from tacita.cluster import TableDataset

    with open_table(path, net, reading) as rows:
        return Cases(TableDataset(rows), rows.columns, rows.notes)
