"""Columns of states, as pandas categoricals."""

from functools import lru_cache
from typing import Any

import numpy as np

from tacita.arrays import Ints
from tacita.model import Node, State


def code_type(node: Node) -> type[np.signedinteger[Any]]:
    """The integers in which pandas holds a variable's states, so that it need not copy them."""
    return np.int8 if node.size < 2**7 - 1 else np.int16 if node.size < 2**15 - 1 else np.int32


def categorical(node: Node, codes: Ints) -> Any:
    """The states at some positions, where −1 is missing."""
    import pandas as pd

    return pd.Categorical.from_codes(codes, dtype=_categories(*node.states), validate=False)


@lru_cache(4096, typed=True)
def _categories(*states: State) -> Any:
    """Building one takes as long as drawing thousands of samples."""
    import pandas as pd

    return pd.CategoricalDtype(list(states))
