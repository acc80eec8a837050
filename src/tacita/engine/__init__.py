"""The CPU back end: one cached kernel that interprets any program, with rows in vector lanes."""

from tacita.engine.machine import Machine
from tacita.engine.tabulate import tabulate

__all__ = ["Machine", "tabulate"]
