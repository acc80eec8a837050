"""The CPU back end: one cached kernel that interprets any program, with rows in vector lanes."""

from tacita.engine.machine import Machine
from tacita.engine.tabulate import ENOUGH_ROWS, tabulate

__all__ = ["ENOUGH_ROWS", "Machine", "tabulate"]
