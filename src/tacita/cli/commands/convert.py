from pathlib import Path
from typing import Annotated

import typer

import tacita
from tacita.cli.options import Model, Quiet
from tacita.cli.output import note
from tacita.errors import counted

commands = typer.Typer()


@commands.command()
def convert(
    model: Model,
    output: Annotated[
        Path,
        typer.Argument(
            metavar="OUT",
            help="Ends in .tacita, .bif, .xmlbif, .net, .xdsl or .uai, and maybe .gz.",
        ),
    ],
    quiet: Quiet = False,
) -> None:
    """Write a model in another format."""
    net = tacita.read(model)
    tacita.write(net, output)
    if not quiet:
        note(f"Wrote {counted(len(net), 'node')} to {output}.")
