import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import tacita
from tacita.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out)))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in a new folder that holds `net.tacita`.

    There, Pr(A = yes) is 0.2, B = yes is 0.9 likely given that and 0.1 otherwise, and C copies B.
    """
    monkeypatch.chdir(tmp_path)
    net = tacita.Network()
    net.add("A", ["no", "yes"], cpt=[0.8, 0.2])
    net.add("B", ["no", "yes"], ["A"], [[0.9, 0.1], [0.1, 0.9]])
    net.add("C", [0, 1], ["B"], [[1, 0], [0, 1]])
    net.add("heat", None, ["A"], tacita.Gaussian([0, 1], [1, 1]))
    tacita.write(net, "net.tacita")

    def run(*args, table=None):
        if table is not None:
            Path("t.csv").write_text(table, encoding="utf-8")
        with pytest.raises(SystemExit) as stopped:
            main([str(arg) for arg in args])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
