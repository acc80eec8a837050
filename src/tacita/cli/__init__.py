"""The `tacita` command."""

from tacita.cli.app import main

__all__ = ["main"]
