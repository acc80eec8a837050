"""Checks of the arguments that are neither variables nor evidence."""

from numbers import Integral

import numpy as np

from tacita.compiler import Query
from tacita.compiler.parts import Parts
from tacita.errors import DataError
from tacita.model import Network


def generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise DataError(f"`seed` is a whole number from 0, or None, not {seed!r}.") from None


def checked_count(count: object, name: str, least: int) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise DataError(f"`{name}` is a whole number, {least} or more, not {count!r}.")
    return int(count)


def check_known(net: Network) -> None:
    """Raise as a query would, if any node's CPT has unknown entries."""
    for node in net:
        if not node.cpt.is_known:
            Parts(Query(net)).parameters.check_known(node)
