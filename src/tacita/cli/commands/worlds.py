"""Commands that give whole cases: the most probable, drawn at random, or after an intervention."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import aligned, by_state, counted, note, say, say_json
from tacita.cli.rows import row_writer
from tacita.errors import DataError, ImpossibleEvidenceWarning, listing

if TYPE_CHECKING:
    from tacita.analysis import MostProbableCircuit
    from tacita.tables import TableStream

commands = typer.Typer()

_STANDARD_OUTPUT = "-"
_CELLS_AT_ONCE = 2**21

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
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same draws.")]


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
    output: Output = _STANDARD_OUTPUT,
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
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    asked, given = variables(net, over) or None, parse_evidence(net, evidence, evidence_file)
    if table is not None:
        from tacita.tables import check_table_name, open_table

        check_table_name(output)
        reading = options.table_options(net, ignore, rename, sheet, decimal)
        with open_table(table, net, reading) as rows:
            circuit = tacita.compile_most_probable(
                net, rows.variables, asked, given, threads, memory=memory
            )
            told = rows.notes
            _tell(told, quiet)
            count = _complete(rows, circuit, output, json)
            _tell(rows.notes[len(told) :], quiet)
        _report(count, output, json, quiet)
        return
    if output != _STANDARD_OUTPUT:
        raise DataError("--output is for the answers to a table of cases. Give the table too.")
    best = tacita.most_probable(net, given, asked, memory=memory)
    if json:
        logs = ("log_probability", "log_joint", "log_evidence")
        say_json({"evidence": given, "states": dict(best), **{x: getattr(best, x) for x in logs}})
    else:
        say(aligned(list(best.items())))
        say(f"\nprobability {best.probability:.6g} (log {best.log_probability:.6g})")


@commands.command()
def sample(
    model: options.Model,
    rows: Annotated[int, typer.Option("--rows", "-n", min=0, metavar="N", help="How many.")],
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    seed: Seed = 0,
    output: Output = _STANDARD_OUTPUT,
    memory: options.Memory = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Draw exact samples of all the variables, given any evidence."""
    import pyarrow as pa

    from tacita.cli.evidence import parse_evidence
    from tacita.tables import check_table_name

    check_table_name(output)
    net = tacita.read(model)
    findings = parse_evidence(net, evidence, evidence_file)
    frame = tacita.sample(net, rows, seed, evidence=findings, memory=memory)
    schema = pa.schema([(name, _column(frame[name].array[:0]).type) for name in frame])
    step = max(1, _CELLS_AT_ONCE // max(len(net), 1))
    with row_writer(output, schema, json) as write:
        for start in range(0, rows, step):
            columns = [_column(frame[name].array[start : start + step]) for name in frame]
            write(pa.record_batch(columns, schema=schema))
    _report(rows, output, json, quiet)


@commands.command()
def intervene(
    model: options.Model,
    settings: Annotated[
        list[str], typer.Option("--set", metavar="VARIABLE=STATE", help="What to set. Repeatable.")
    ],
    target: options.Targets = None,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write the changed model.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Set variables from outside, and show the posteriors that follow.

    With no target it shows all variables, unless it writes the model.
    """
    from tacita.cli.evidence import parse_evidence, parse_finding, variables

    net = tacita.read(model)
    done = {node.name: value for node, value in (parse_finding(net, text) for text in settings)}
    done |= parse_evidence(net, settings)  # This refuses a variable that is set twice.
    net, findings = tacita.intervene(net, done), parse_evidence(net, evidence, evidence_file)
    answers = [tacita.query(net, name, findings) for name in variables(net, target)]
    if output is not None:
        tacita.write(net, output)
        note(f"Wrote {counted(len(net), 'node')} to {output}.")
    elif not answers:
        answers = list(tacita.marginals(net, findings).values())
    if json:
        posteriors = {answer.variables[0]: by_state(answer) for answer in answers}
        say_json({"set": done, "evidence": findings, "posteriors": posteriors})
    elif answers:
        say("\n\n".join(map(str, answers)))


@commands.command()
def estimate(
    model: options.Model,
    target: Annotated[
        list[str], typer.Option("--target", "-t", metavar="VARIABLE", help="Repeat it for a joint.")
    ],
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="How many to draw.")] = 100_000,
    seed: Seed = 0,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Estimate a posterior by likelihood weighting, where an exact query is too large."""
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    names, findings = variables(net, target), parse_evidence(net, evidence, evidence_file)
    result = tacita.estimate(net, names, findings, samples=samples, seed=seed, memory=memory)
    if not json:
        say(result)
        return
    errors = tacita.Distribution([net[name] for name in names], result.standard_error, 0.0)
    say_json(
        {
            "evidence": findings,
            "variables": names,
            "estimate": by_state(result),
            "standard_error": by_state(errors),
            "effective_samples": result.effective_samples,
            "log_evidence": result.log_evidence,
            "doubtful": result.doubtful,
        }
    )


def _complete(table: "TableStream", circuit: "MostProbableCircuit", output: str, json: bool) -> int:
    """Write each row of a table with its most probable states, and count the rows."""
    import numpy as np
    import pyarrow as pa

    names = [*(f"best_{name}" for name in circuit.variables), "log_probability"]
    if taken := [name for name in table.schema.names if name in names]:
        raise DataError(f"The table already has the columns {listing(taken)}. Rename them.")
    kinds = [*(pa.string() for _ in circuit.variables), pa.float64()]
    schema = pa.schema([*table.schema, *zip(names, kinds, strict=True)])
    count, impossible, first = 0, 0, None
    with row_writer(output, schema, json) as write:
        for chunk in table:
            ignoring = warnings.catch_warnings(action="ignore", category=ImpossibleEvidenceWarning)
            with table.placing(chunk.positions), ignoring:
                best = circuit(chunk.evidence)
            states = [_column(column.rename_categories(str)) for column in best.values()]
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


def _column(values: Any) -> Any:
    """A pandas array of readings or states, as Arrow's. States of mixed types become text."""
    import pyarrow as pa

    if not hasattr(values, "categories"):
        return pa.array(values.to_numpy())
    states = values.categories.tolist()
    if len(set(map(type, states))) > 1:
        states = list(map(str, states))
    return pa.array(states).take(pa.array(values.codes, mask=values.codes < 0))


def _tell(sentences: list[str], quiet: bool) -> None:
    for sentence in () if quiet else sentences:
        note(sentence)


def _report(rows: int, output: str, json: bool, quiet: bool) -> None:
    if output != _STANDARD_OUTPUT and json:
        say_json({"output": output, "rows": rows})
    elif output != _STANDARD_OUTPUT:
        _tell([f"Wrote {counted(rows, 'row')} to {output}."], quiet)
