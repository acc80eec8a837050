from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import aligned, by_state, note, say, say_json
from tacita.errors import DataError

if TYPE_CHECKING:
    from tacita.model import Network

commands = typer.Typer()


class Distance(StrEnum):
    difference = "difference"
    log_odds = "log-odds"


States = Annotated[
    list[str],
    typer.Option("--target", "-t", metavar="VARIABLE=STATE", help="Repeat it for a joint state."),
]
Among = Annotated[
    list[str] | None,
    typer.Option("--among", metavar="VARIABLE", help="Consider only these. Repeatable."),
]


@commands.command()
def explain(
    model: options.Model,
    target: Annotated[
        list[str],
        typer.Option(
            "--target",
            "-t",
            metavar="VARIABLE[=STATE]",
            help="Without a state, its most probable one. Repeat it for a joint.",
        ),
    ],
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    among: Among = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Show what each finding contributed, each test, and what to observe next."""
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    has_states = any("=" in text and text not in net for text in target)
    asked = _states(net, target) if has_states else variables(net, target)
    findings = parse_evidence(net, evidence, evidence_file)
    why = tacita.explain(net, asked, findings, among=variables(net, among) or None, memory=memory)
    if not json:
        say(why)
        return
    say_json(
        {
            "evidence": findings,
            "target": why.states,
            "probability": why.probability,
            "posterior": by_state(why.posterior),
            "contributions": [part._asdict() for part in why.contributions],
            "decisions": [test._asdict() for test in why.decisions],
            "informative": why.informative,
        }
    )


@commands.command()
def decisions(
    model: options.Model,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Show every test with its belief, threshold, margin and branch."""
    from tacita.cli.evidence import parse_evidence

    net = tacita.read(model)
    findings = parse_evidence(net, evidence, evidence_file)
    tests = tacita.decisions(net, findings, memory=memory)
    if json:
        say_json({"evidence": findings, "decisions": [test._asdict() for test in tests]})
    else:
        say("\n".join(map(str, tests)) or "The network has no tests.")


@commands.command()
def conflict(
    model: options.Model,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Name a minimal set of findings that cannot all hold."""
    from tacita.analysis.events import spelled
    from tacita.cli.evidence import parse_evidence

    net = tacita.read(model)
    findings = parse_evidence(net, evidence, evidence_file)
    culprits = tacita.conflict(net, findings, memory=memory)
    if json:
        say_json({"evidence": findings, "possible": not culprits, "conflict": culprits})
    else:
        say(f"Impossible: {spelled(culprits)}" if culprits else "The evidence is possible.")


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
    from tacita.cli.evidence import parse_evidence

    net = tacita.read(model)
    states, findings = _states(net, target), parse_evidence(net, evidence, evidence_file)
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
    among: Among = None,
    by: Annotated[Distance, typer.Option(help="What is to be least.")] = Distance.difference,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write the changed model.")
    ] = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Find the least change to one probability that brings a posterior to a value."""
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    states, findings = _states(net, target), parse_evidence(net, evidence, evidence_file)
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


def _states(net: "Network", texts: list[str]) -> dict[str, Any]:
    from tacita.cli.evidence import parse_finding

    states: dict[str, Any] = {}
    for text in texts:
        node, state = parse_finding(net, text)
        if states.setdefault(node.name, state) != state:
            raise DataError(f"The target gives {node.name!r} two states. Give it one.")
    return states
