import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import note, say_json
from tacita.cli.rows import STANDARD_OUTPUT, Output, row_writer, tell
from tacita.errors import counted
from tacita.progress import progress_bar

if TYPE_CHECKING:
    from tacita.tables import Scoring, TableStream

commands = typer.Typer()


@commands.command()
def predict(
    model: options.Model,
    table: options.TableFile,
    target: Annotated[
        list[str],
        typer.Option("--target", "-t", metavar="VARIABLE", help="What to predict. Repeatable."),
    ],
    output: Output = STANDARD_OUTPUT,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    log_evidence: Annotated[
        bool, typer.Option("--log-evidence", help="Add a column with each row's log Pr(evidence).")
    ] = False,
    ignore: options.Ignore = None,
    rename: options.Rename = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Add posteriors to every row of a table.

    Columns that name variables are evidence, and --evidence holds for all rows. The output has the
    table's own columns as typed, then one for each state of each target.
    """
    from tacita.cli.evidence import check_given_once, parse_evidence, variables
    from tacita.tables import check_table_name, open_table

    check_table_name(output)
    net = tacita.read(model)
    targets = variables(net, target)
    given = parse_evidence(net, evidence, evidence_file)
    reading = options.table_options(net, ignore, rename, sheet, decimal)
    with open_table(table, net, reading, withhold=targets) as rows:
        check_given_once(rows.variables, given)
        circuit = tacita.compile(
            net, inputs=rows.variables, outputs=targets, given=given, threads=threads, memory=memory
        )
        scoring = _scoring(scheduler)(rows, [net[name] for name in targets], log_evidence)
        tell(told := rows.notes, quiet)
        shares_terminal = output == STANDARD_OUTPUT and sys.stdout.isatty()
        with (
            options.connected(scheduler),
            row_writer(output, scoring.schema, json) as write,
            progress_bar(not quiet and not shares_terminal) as show,
            closing(scoring.run(circuit, write)) as counts,
        ):
            for count in counts:
                show(scoring.progress, counted(count, "row"))
        tell(rows.notes[len(told) :], quiet)
        _report(scoring, rows, output, json, quiet)


def _scoring(scheduler: str | None) -> type["Scoring"]:
    if scheduler is None:
        from tacita.tables import Scoring

        return Scoring
    from tacita.cluster import ClusterScoring

    return ClusterScoring


def _report(scoring: "Scoring", table: "TableStream", output: str, json: bool, quiet: bool) -> None:
    if scoring.impossible:
        note(
            f"Warning: impossible evidence in {counted(scoring.impossible, 'row')}, first at "
            f"{scoring.first_impossible}. Such rows have empty probabilities."
        )
    if output == STANDARD_OUTPUT:
        return
    if json:
        counts = {"rows": scoring.rows, "impossible_rows": scoring.impossible}
        say_json({"output": output, **counts, "evidence": table.columns})
    elif not quiet:
        note(f"Wrote {counted(scoring.rows, 'row')} to {output}.")
