"""Bayesian networks and Testing Bayesian Networks, compiled to fast exact circuits.

The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# `from tacita import *` must not need the extras.
__all__ = [name for name in _names if name not in ("interop", "plot", "sklearn", "torch")]
