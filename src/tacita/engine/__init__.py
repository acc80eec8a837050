"""The CPU back end: one cached kernel that interprets any program, with rows in vector lanes."""

from tacita.engine.machine import Machine

__all__ = ["Machine"]
