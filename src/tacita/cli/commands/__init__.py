"""One module for each command or group of commands. The app finds them by itself.

A module has `commands = typer.Typer()`. Every module is imported for `tacita --help`, so it
imports NumPy and whatever else is slow within its functions.
"""
