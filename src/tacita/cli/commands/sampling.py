from typing import Annotated, Any

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import by_state, say, say_json
from tacita.cli.rows import STANDARD_OUTPUT, Output, report_rows, row_writer, taken_at

commands = typer.Typer()

_CELLS_AT_ONCE = 2**21

Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same draws.")]


@commands.command()
def sample(
    model: options.Model,
    rows: Annotated[int, typer.Option("--rows", "-n", min=0, metavar="N", help="How many.")],
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    seed: Seed = 0,
    output: Output = STANDARD_OUTPUT,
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
    arrays = {name: frame[name].array for name in frame}
    schema = pa.schema([(name, _column(values[:0]).type) for name, values in arrays.items()])
    step = max(1, _CELLS_AT_ONCE // max(len(net), 1))
    with row_writer(output, schema, json) as write:
        for start in range(0, rows, step):
            columns = [_column(values[start : start + step]) for values in arrays.values()]
            write(pa.record_batch(columns, schema=schema))
    report_rows(rows, output, json, quiet)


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


def _column(values: Any) -> Any:
    """A pandas array of readings or states, as Arrow's. States of mixed types become text."""
    import pyarrow as pa

    if not hasattr(values, "categories"):
        return pa.array(values.to_numpy())
    states = values.categories.tolist()
    if len(set(map(type, states))) > 1:
        states = list(map(str, states))
    return taken_at(pa.array(states), values.codes)
