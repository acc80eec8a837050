from pathlib import Path
from typing import Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import by_state, note, say, say_json
from tacita.errors import counted

commands = typer.Typer()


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
    memory: options.Memory = None,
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
    answers = [tacita.query(net, name, findings, memory=memory) for name in variables(net, target)]
    if output is not None:
        tacita.write(net, output)
        note(f"Wrote {counted(len(net), 'node')} to {output}.")
    elif not answers:
        answers = list(tacita.marginals(net, findings, memory=memory).values())
    if json:
        posteriors = {answer.variables[0]: by_state(answer) for answer in answers}
        say_json({"set": done, "evidence": findings, "posteriors": posteriors})
    elif answers:
        say("\n\n".join(map(str, answers)))
