"""Against local results, on two worker processes that the tests start and sometimes stop."""

import os
import signal
import socket

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import tacita
from tacita.cli import main
from tacita.learning import training
from tacita.learning.circuits import Sums
from tacita.learning.objective import Objective
from tests import oracle

NET = oracle.random_network(np.random.default_rng(1), nodes=5, kinds=["table"], sizes=[2, 3])
NET = NET.with_cpts(
    {node.name: (np.asarray(node.cpt) + 0.1 / node.size) / 1.1 for node in NET}  # No zeros.
)
BLANK = NET.with_cpts({node.name: None for node in NET})
INPUTS = ["v1", "v3", "v4"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    cells = {node.name: rng.choice([*node.states, None], 6000) for node in NET}
    return pd.DataFrame(cells | {"w": rng.random(6000)}, index=np.arange(6000) * 3)


def worker_ids(client):
    client.wait_for_workers(2)
    return set(client.run(os.getpid).values())


def assert_same(found, expected):
    for node in expected:
        np.testing.assert_allclose(found[node.name].cpt, node.cpt, atol=1e-8)


def test_scores_equal_the_local_ones_and_the_circuit_is_sent_once(client, table, tmp_path):
    class Counted(tacita.Circuit):
        def __setstate__(self, state):
            vars(self).update(state)
            with (tmp_path / "arrivals").open("a") as arrivals:
                print(os.getpid(), file=arrivals)

    circuit = tacita.compile(NET, INPUTS, ["v0", ("v2", "v0")])
    circuit.__class__ = Counted
    expected, found = circuit(table), circuit(dd.from_pandas(table, npartitions=16))
    pd.testing.assert_frame_equal(found.to_frame().compute(), expected.to_frame())
    arrivals = list(map(int, (tmp_path / "arrivals").read_text().split()))
    assert max(map(arrivals.count, worker_ids(client))) in (1, 2)
    for output in expected:
        np.testing.assert_allclose(found[output].compute(), expected[output])
    np.testing.assert_allclose(found.log_evidence.compute(), expected.log_evidence)


def test_bad_columns_and_cells_are_placed(client, table):
    circuit = tacita.compile(NET, INPUTS, ["v0"])
    with pytest.raises(tacita.DataError, match="no column for the input 'v1'"):
        circuit(dd.from_pandas(table.drop(columns="v1"), npartitions=2))
    spoiled = table.copy()
    spoiled.loc[3 * 3002, "v3"] = "what"
    frame = dd.from_pandas(spoiled, npartitions=2)
    for job in (lambda: circuit(frame).to_frame().compute(), lambda: tacita.fit(BLANK, frame)):
        with pytest.raises(tacita.DataError, match="Partition 1, column 'v3', row 2: 'what'"):
            job()
    with pytest.raises(tacita.DataError, match="name of one of its columns"):
        tacita.fit(BLANK, frame, weights=table["w"])


def test_training_on_samples_with_an_empty_partition(client, table, monkeypatch):
    monkeypatch.setattr(training, "_SAMPLE_ROWS", 1000)
    frame = dd.from_pandas(table.assign(i=np.arange(len(table))), npartitions=4).query("i >= 2000")
    options = {"target": "v0", "weights": "w", "steps": 5}
    with pytest.warns(UserWarning, match="have no label"):
        found, expected = (tacita.fit(BLANK, rows, **options) for rows in (frame, table[2000:]))
    assert found.unlabelled_rows == expected.unlabelled_rows
    assert_same(found.network, expected.network)


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


@pytest.fixture
def folder(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.rename(columns={"v4": "last"}).fillna({"v1": "s0"}).to_parquet(
        "rows", partition_cols=["v1"], index=False
    )
    tacita.write(NET, "net.tacita")
    return ["net.tacita", "rows", "--rename", "last=v4"]


def test_the_command_line_writes_what_it_does_locally(client, folder, tmp_path):
    for name, where in (("here", []), ("there", ["--scheduler", client.scheduler.address])):
        assert run("predict", *folder, "-t", "v0", "-o", f"{name}.csv", *where) == 0
        learning = ["--learn", "all", "--weights", "w", "--steps", 5]
        assert run("fit", *folder, *learning, "-o", f"{name}.tacita", *where) == 0
    pd.testing.assert_frame_equal(pd.read_csv("there.csv"), pd.read_csv("here.csv"))
    assert_same(tacita.read("there.tacita"), tacita.read("here.tacita"))


def test_the_command_line_explains_what_a_cluster_needs(folder, table, capsys):
    table.to_csv("rows.csv")
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
        closed.bind(("127.0.0.1", 0))
        options = ["-t", "v0", "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}"]
        assert run("predict", *folder, *options) == 1
        assert "Cannot reach a Dask scheduler" in capsys.readouterr().err
        assert run("predict", "net.tacita", "rows.csv", *options) == 1
        assert "rows.csv is not Parquet" in capsys.readouterr().err


def test_scores_survive_the_loss_of_a_worker(client, table, tmp_path):
    def stop_once(rows, partition_info=None):
        if partition_info["number"] == 4 and not (tmp_path / "stopped").exists():
            (tmp_path / "stopped").touch()
            os._exit(1)
        return rows

    circuit, frame = tacita.compile(NET, INPUTS, ["v0"]), dd.from_pandas(table, npartitions=8)
    found = circuit(frame.map_partitions(stop_once, meta=frame.dtypes.to_dict()))
    pd.testing.assert_frame_equal(found.to_frame().compute(), circuit(table).to_frame())
    assert (tmp_path / "stopped").exists()


def test_em_survives_the_loss_of_a_worker_and_sends_its_circuit_once(client, table, monkeypatch):
    expected = tacita.fit(BLANK, table, steps=15)
    victim, passes, sent, at = min(worker_ids(client)), [], [], Objective.at

    def stop_midway(*arguments, **options):
        passes.append(None)
        if len(passes) == 5:
            os.kill(victim, signal.SIGKILL)
        return at(*arguments, **options)

    def getstate(circuit):
        sent.append(circuit)
        return vars(circuit)

    monkeypatch.setattr(Objective, "at", stop_midway)
    monkeypatch.setattr(Sums, "__getstate__", getstate, raising=False)
    found = tacita.fit(BLANK, dd.from_pandas(table, npartitions=5), steps=15)
    assert len(passes) > 10 and 1 <= len(sent) <= 4
    assert found.history == pytest.approx(expected.history, rel=1e-10)
    assert_same(found.network, expected.network)
