"""What only shows in a process of its own."""

import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from subprocess import PIPE

import pytest

PREDICT = [sys.executable, "-m", "tacita", "predict", "net.tacita", "-", "-t", "A", "-q"]


def test_version_and_usage(cli):
    assert cli("--version").out == f"tacita {version('tacita')}\n"
    assert cli("predict", "net.tacita").status == 2


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tacita", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "predict" in run.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "pandas", "pyarrow", "rich"}


def test_a_closed_pipe_ends_the_run_quietly(cli):
    with subprocess.Popen(PREDICT, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdin.write(b"B\n" + b"yes\n" * 200_000)
        process.stdin.close()
        assert process.stdout.readline() == b"B,A=no,A=yes\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode != 0


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing_behind(cli, interruption):
    with subprocess.Popen(
        [*PREDICT, "-o", "o.xlsx"],
        stdin=PIPE,
        stderr=PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # Background jobs ignore it.
    ) as process:
        process.stdin.write(b"B\n" + b"yes\n" * 1_000_000)
        process.stdin.close()
        while process.poll() is None and not any(f.suffix == ".xlsx" for f in Path().iterdir()):
            time.sleep(0.02)
        time.sleep(0.1)
        process.send_signal(interruption)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + interruption
    assert [path.name for path in Path().iterdir()] == ["net.tacita"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_lands_in_a_finaliser_still_stops_the_run(interruption):
    script = f"""
import signal, time, tacita, tacita.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
class Unlucky:
    def __del__(self):
        signal.raise_signal({int(interruption)})
def read(path):
    Unlucky()
    for _ in range(2000):
        time.sleep(0.01)
tacita.read = read
tacita.cli.main(["info", "any.bif"])
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr.strip()) == (128 + interruption, b"")


def test_predict_does_not_load_pandas(cli):
    command = [sys.executable, "-X", "importtime", *PREDICT[1:]]
    table = "heat,B=no,B=yes\n" + "0.5,1,4\n,,\n" * 20
    run = subprocess.run(command, input=table, capture_output=True, text=True, check=True)
    assert len(run.stdout.splitlines()) == 41
    assert "pandas" not in {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
