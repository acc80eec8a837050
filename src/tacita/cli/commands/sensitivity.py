from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import aligned, note, say, say_json
from tacita.errors import DataError

commands = typer.Typer()


class Distance(StrEnum):
    difference = "difference"
    log_odds = "log-odds"


States = Annotated[
    list[str],
    typer.Option("--target", "-t", metavar="VARIABLE=STATE", help="Repeat it for a joint state."),
]


@commands.command()
def sensitivity(
    model: options.Model,
    target: States,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many entries to list.")] = 10,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """List the parameters that a posterior is most sensitive to. JSON has them all."""
    from tacita.analysis.events import spelled
    from tacita.cli.evidence import parse_evidence, parse_states

    net = tacita.read(model)
    states, findings = parse_states(net, target), parse_evidence(net, evidence, evidence_file)
    result = tacita.sensitivity(net, states, findings, memory=memory)
    if json:
        document = {"evidence": findings, "target": states, "probability": result.probability}
        say_json({**document, "slopes": {name: result.parameters(name) for name in result}})
        return
    say(f"Pr({spelled(states)}{' | evidence' * bool(findings)}) = {result.probability:.6g}\n")
    rows = [(x, f"{x.value:.6g}", f"{slope:+.4g}") for x, slope in result.steepest(top)]
    say(aligned([("parameter", "value", "slope"), *rows]) if rows else "No parameter moves it.")


@commands.command()
def smallest_change(
    model: options.Model,
    target: States,
    value: Annotated[float, typer.Option(metavar="P", help="The posterior that is wanted.")],
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    among: Annotated[
        list[str] | None,
        typer.Option("--among", metavar="VARIABLE", help="One whose CPT may change. Repeatable."),
    ] = None,
    by: Annotated[Distance, typer.Option(help="What is to be least.")] = Distance.difference,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write the changed model.")
    ] = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Find the least change to one probability that brings a posterior to a value."""
    from tacita.cli.evidence import parse_evidence, parse_states, variables

    net = tacita.read(model)
    states, findings = parse_states(net, target), parse_evidence(net, evidence, evidence_file)
    change = tacita.smallest_change(
        net,
        states,
        value,
        findings,
        among=variables(net, among) or None,
        by="log_odds" if by is Distance.log_odds else "difference",
        memory=memory,
    )
    failure = f"No change to one probability brings the posterior to {value:g}"
    if output is not None:
        if change is None:
            raise DataError(f"{failure}, so {output} was not written.")
        tacita.write(change.network, output)
        note(f"Wrote {output}.")
    if not json:
        say(change or f"{failure}.")
        return
    made = change and {**change.parameter._asdict(), "new_value": change.after}
    say_json({"evidence": findings, "target": states, "value": value, "change": made})
