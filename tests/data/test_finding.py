import numpy as np
import pandas as pd
import pytest

from tacita.data import finding
from tacita.errors import DataError
from tacita.model import Gaussian, Network

B = Network().add("B", ["no", "yes"])
X = Network().add("x", None, cpt=Gaussian(0, 1))


@pytest.mark.parametrize(
    ("node", "value", "expected"),
    [
        (B, np.str_(" YES"), 1),
        (B, float("nan"), None),
        (B, (4, 1), [4, 1]),
        (B, np.array([0, 1]), [0, 1]),
        (B, {"yes": 1, "no": 4}, [4, 1]),
        (B, pd.Series({"yes": 1, "no": 4}), [4, 1]),
        (B, [None, None], None),
        (X, 2, 2.0),
        (X, "?", None),
    ],
)
def test_findings(node, value, expected):
    np.testing.assert_equal(finding(node, value), expected)


@pytest.mark.parametrize(
    ("node", "value", "message"),
    [
        (B, 1, "1 is not a state"),
        (B, {"yes": 1}, "leaves out 'no'"),
        (B, {"yes": 1, "YES": 1}, "twice"),
        (B, [1, 2, 3], "one number for each"),
        (B, ["no", "yes"], "one number for each"),
        (B, [1, -1], "negative"),
        (B, [1, None], "partly missing"),
        (X, "warm", "not a number"),
        (X, [1, 2], "not a number"),
        (X, float("inf"), "not finite"),
    ],
)
def test_bad_findings_name_the_variable(node, value, message):
    with pytest.raises(DataError, match=f"Evidence on '{node.name}': .*{message}"):
        finding(node, value)
