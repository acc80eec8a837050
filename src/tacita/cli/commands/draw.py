from pathlib import Path
from typing import Annotated

import typer

import tacita
from tacita.cli.options import Evidence, EvidenceFile, Model, Targets
from tacita.cli.output import note
from tacita.errors import DataError

commands = typer.Typer()


@commands.command()
def draw(
    model: Model,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="An .svg or .png file to write.")
    ],
    target: Targets = None,
    evidence: Evidence = None,
    evidence_file: EvidenceFile = None,
    nodes: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Draw the N nodes nearest to the target."),
    ] = None,
    structure: Annotated[
        bool, typer.Option("--structure", help="Draw names alone, without beliefs.")
    ] = False,
    rearrange: Annotated[
        bool, typer.Option("--rearrange", help="Ignore the positions in the model file.")
    ] = False,
    cpt: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="Draw this variable's CPT instead.")
    ] = None,
    circuit: Annotated[
        bool, typer.Option("--circuit", help="Draw the circuit from --input to --target instead.")
    ] = False,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="VARIABLE", help="An input of the circuit. Repeatable."),
    ] = None,
    scale: Annotated[
        float, typer.Option(metavar="X", help="How many pixels of a PNG make one of the SVG.")
    ] = 2.0,
) -> None:
    """Draw a network with its beliefs, a CPT or a circuit."""
    from tacita.cli.evidence import parse_evidence, variable, variables
    from tacita.pictures.picture import format_of

    format_of(output)
    if cpt is not None and (circuit or target or evidence or evidence_file):
        raise DataError("--cpt draws one table, so it takes no target, evidence or --circuit.")
    if inputs and not circuit:
        raise DataError("--input is for circuits. Add --circuit, or give --evidence instead.")
    net = tacita.read(model)
    targets, findings = variables(net, target), parse_evidence(net, evidence, evidence_file)
    if cpt is not None:
        picture = tacita.draw(net[variable(net, cpt)])
    elif circuit:
        picture = tacita.draw(tacita.compile(net, variables(net, inputs), targets, findings))
    else:
        picture = tacita.draw(
            net,
            findings,
            target=targets or None,
            nodes=nodes,
            beliefs=False if structure else None,
            positions=not rearrange,
        )
    picture.save(output, scale)
    if picture.note is not None:
        note(picture.note)
