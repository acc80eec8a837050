from typing import Annotated

import typer

import tacita
from tacita.cli.options import Evidence, EvidenceFile, Json, Memory, Model, Targets
from tacita.cli.output import by_state, say, say_json
from tacita.errors import DataError

commands = typer.Typer()


@commands.command()
def query(
    model: Model,
    target: Targets = None,
    evidence: Evidence = None,
    evidence_file: EvidenceFile = None,
    joint: Annotated[
        bool, typer.Option("--joint", help="Give the targets' joint distribution.")
    ] = False,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Show posteriors, given evidence. With no target, those of all variables."""
    from tacita.cli.evidence import parse_evidence, variables

    net = tacita.read(model)
    targets = variables(net, target)
    findings = parse_evidence(net, evidence, evidence_file)
    if joint and not targets:
        raise DataError("--joint needs the variables to join. Give --target for each.")
    if joint:
        answers = [tacita.query(net, tuple(targets), findings, memory=memory)]
    elif targets:
        answers = [tacita.query(net, name, findings, memory=memory) for name in targets]
    else:
        answers = list(tacita.marginals(net, findings, memory=memory).values())
    if not answers:
        raise DataError(f"{model} has no discrete variable to ask about.")
    log_evidence = answers[0].log_evidence
    if not json:
        say("\n\n".join(map(str, answers)))
        if findings:
            say(f"\nlog Pr(evidence) = {log_evidence:.6g}")
        return
    document = {"evidence": findings, "log_evidence": log_evidence}
    if joint:
        say_json({**document, "variables": targets, "joint": by_state(answers[0])})
    else:
        say_json({**document, "posteriors": {d.variables[0]: by_state(d) for d in answers}})
