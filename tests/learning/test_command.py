import json

import numpy as np
import pytest

import tacita
from tacita.cli import main
from tests.learning.support import pair


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tacita.write(pair(prior=[0.5, 0.5]), "net.tacita")
    (tmp_path / "t.csv").write_text("a;B;n\nno;no;2,5\nno;yes;0,5\nno;;1\n")

    def run(*args, output="out.tacita"):
        with pytest.raises(SystemExit) as stopped:
            main(["fit", "net.tacita", "t.csv", "-o", output, *args])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_weighted_counts(fit):
    status, _, err = fit("--weights", "n", "--learn", "all", "--smoothing", "0.5")
    net = tacita.read("out.tacita")
    np.testing.assert_allclose(net["B"].cpt, [[0.75, 0.25], [0.5, 0.5]], atol=1e-4)
    np.testing.assert_allclose(net["A"].cpt, [0.9, 0.1])
    assert status == 0 and "never reached: B (2)" in err


@pytest.mark.filterwarnings("default:.*were not used")
def test_a_target_with_json(fit):
    status, out, err = fit("--target", "b", "--validation", "t.csv", "--json", "--quiet")
    figures = json.loads(out)
    assert (status, figures["rows"], figures["unlabelled_rows"]) == (0, 2, 1)
    assert figures["validation_loss"] == pytest.approx(np.log(2), abs=1e-3)
    assert err.startswith("Warning: Of 3 rows in the data, 1 have no label")


@pytest.mark.parametrize(
    ("args", "output", "message"),
    [
        ([], "out.csv", "End its name in .tacita"),
        ([], "nowhere/out.tacita", "no folder nowhere"),
        (["--weights", "B"], "out.tacita", "names a variable"),
        (["--evidence", "A=no"], "out.tacita", "both --evidence and a column"),
        (["--target", "B", "--ignore", "B"], "out.tacita", "no column for the target"),
    ],
)
def test_errors(fit, args, output, message, tmp_path):
    status, _, err = fit(*args, output=output)
    assert status == 1 and message in err and not (tmp_path / output).exists()
