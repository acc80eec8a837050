"""Plots of queries, training and sensitivity. Each function returns a Matplotlib figure."""

from tacita.errors import needs_extra

with needs_extra("plot"):
    from tacita.plot.influence import contributions, tornado
    from tacita.plot.responses import response
    from tacita.plot.training import history

__all__ = ["contributions", "history", "response", "tornado"]
