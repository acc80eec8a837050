from typing import Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import by_state, say, say_json

commands = typer.Typer()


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
    among: Annotated[
        list[str] | None,
        typer.Option(
            "--among", metavar="VARIABLE", help="One that could be observed next. Repeatable."
        ),
    ] = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Show what each finding contributed, each test, and what to observe next."""
    from tacita.cli.evidence import parse_evidence, parse_states, variables

    net = tacita.read(model)
    has_states = any("=" in text and text not in net for text in target)
    asked = parse_states(net, target) if has_states else variables(net, target)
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
