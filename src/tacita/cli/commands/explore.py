import sys
import webbrowser
from typing import Annotated

import typer

import tacita
from tacita.cli.options import Model
from tacita.cli.output import say

commands = typer.Typer()


@commands.command()
def explore(
    model: Model,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 is any free one.")
    ] = 8642,
    browser: Annotated[
        bool, typer.Option(help="Open the page in a browser, when run from a terminal.")
    ] = True,
) -> None:
    """Click evidence in and watch beliefs move, on a page served to this machine alone."""
    from tacita.explorer import serve

    def ready(address: str) -> None:
        say(f"Exploring {model.name} at {address} (press Ctrl+C to stop)")
        if browser and sys.stdout.isatty():
            webbrowser.open(address)

    serve(tacita.read(model), model.name, port, ready)
