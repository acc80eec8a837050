import warnings
from typing import TYPE_CHECKING, Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import aligned, note, say, say_json
from tacita.cli.rows import STANDARD_OUTPUT, Output, report_rows, row_writer, taken_at, tell
from tacita.errors import DataError, ImpossibleEvidenceWarning, counted, listing

if TYPE_CHECKING:
    from tacita.analysis import MostProbableCircuit
    from tacita.model import Network
    from tacita.tables import TableStream

commands = typer.Typer()


@commands.command()
def most_probable(
    model: options.Model,
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="Cases, one in each row.")
    ] = None,
    over: Annotated[
        list[str] | None,
        typer.Option("--over", metavar="VARIABLE", help="Sum all the others out. Repeatable."),
    ] = None,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    output: Output = STANDARD_OUTPUT,
    ignore: options.Ignore = None,
    rename: options.Rename = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Show the most probable joint state of the unobserved variables.

    With a table, add a column best_VARIABLE for each variable, and log_probability, to every row.
    """
    from tacita.cli.evidence import check_given_once, parse_evidence, variables

    net = tacita.read(model)
    asked, given = variables(net, over) or None, parse_evidence(net, evidence, evidence_file)
    if table is not None:
        from tacita.tables import check_table_name, open_table

        check_table_name(output)
        reading = options.table_options(net, ignore, rename, sheet, decimal)
        with open_table(table, net, reading) as rows:
            check_given_once(rows.variables, given)
            circuit = tacita.compile_most_probable(
                net, rows.variables, asked, given, threads, memory=memory
            )
            told = rows.notes
            tell(told, quiet)
            count = _complete(net, rows, circuit, output, json)
            tell(rows.notes[len(told) :], quiet)
        report_rows(count, output, json, quiet)
        return
    if output != STANDARD_OUTPUT:
        raise DataError("--output is for the answers to a table of cases. Give the table too.")
    best = tacita.most_probable(net, given, asked, memory=memory)
    if json:
        logs = ("log_probability", "log_joint", "log_evidence")
        say_json({"evidence": given, "states": dict(best), **{x: getattr(best, x) for x in logs}})
    else:
        say(aligned(list(best.items())))
        say(f"\nprobability {best.probability:.6g} (log {best.log_probability:.6g})")


def _complete(
    net: "Network", table: "TableStream", circuit: "MostProbableCircuit", output: str, json: bool
) -> int:
    """Write each row of a table with its most probable states, and count the rows."""
    import numpy as np
    import pyarrow as pa

    names = [*(f"best_{name}" for name in circuit.variables), "log_probability"]
    if taken := [name for name in table.schema.names if name in names]:
        raise DataError(f"The table already has the columns {listing(taken)}. Rename them.")
    kinds = [*(pa.string() for _ in circuit.variables), pa.float64()]
    schema = pa.schema([*table.schema, *zip(names, kinds, strict=True)])
    labels = {name: pa.array(map(str, net[name].states)) for name in circuit.variables}
    count, impossible, first = 0, 0, None
    with row_writer(output, schema, json) as write:
        for chunk in table:
            ignoring = warnings.catch_warnings(action="ignore", category=ImpossibleEvidenceWarning)
            with table.placing(chunk.positions), ignoring:
                best = circuit(chunk.evidence)
            states = [taken_at(labels[name], best.codes(name)) for name in best]
            logs = pa.array(best.log_probability, from_pandas=True)
            write(pa.record_batch([*chunk.rows.columns, *states, logs], schema=schema))
            positions = chunk.positions[np.isnan(best.log_probability)]
            first = positions[0] if first is None and len(positions) else first
            count, impossible = count + chunk.rows.num_rows, impossible + len(positions)
    if first is not None:
        note(
            f"Warning: impossible evidence in {counted(impossible, 'row')}, first at "
            f"{table.place(first)}. Such rows have empty answers."
        )
    return count
