import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tacita
from tests import oracle

CELLS = {"id": [7, 8, 9], "v5": ["s0", None, "s1"], "v6": [None, "s1", "s0"]}


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(CELLS, index=list("cab")), pl.DataFrame(CELLS), pa.table(CELLS)]
)
def test_a_frame_comes_back_as_the_kind_that_went_in(frame):
    net = oracle.random_network(np.random.default_rng(3), kinds=["table"], sizes=[2])
    answers = tacita.compile(net, ["v5", "v6"], ["v0"])(frame).to_frame()
    assert type(answers) is type(frame)
    if isinstance(frame, pd.DataFrame):
        assert list(answers.index) == list("cab")
    for row, found in enumerate(np.asarray(answers["v0=s1"])):
        evidence = oracle.as_likelihoods(net, {name: CELLS[name][row] for name in ("v5", "v6")})
        assert found == pytest.approx(oracle.posterior(net, ["v0"], evidence)[0][1])
