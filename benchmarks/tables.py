"""What data frames and table files cost, beside the table libraries' own work on the same data.

The inputs are the network's leaves, with a fifth of
the cells missing, and the target is its first root.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import tacita
from benchmarks.workloads import sample_codes

_CSV_ROUND_TRIP = """
import sys, pyarrow as pa, pyarrow.csv as csv, pyarrow.ipc
text = csv.ConvertOptions(default_column_type=pa.string())
csv.read_csv(sys.argv[1], convert_options=text)
csv.write_csv(pa.ipc.open_file(pa.memory_map(sys.argv[2])).read_all(), sys.argv[3])
"""
_PARQUET_ROUND_TRIP = """
import sys, pyarrow as pa, pyarrow.parquet as pq, pyarrow.ipc
pq.read_table(sys.argv[1])
pq.write_table(pa.ipc.open_file(pa.memory_map(sys.argv[2])).read_all(), sys.argv[3])
"""


def data_frames(model: Path, rows: int = 1_000_000) -> dict[str, dict[str, float]]:
    """For each kind of frame, the CPU seconds of a call, of the library's encoding, and of the
    circuit on codes. The ratio is the first over the sum of the others."""
    net = tacita.read(model)
    inputs, target = _query(net)
    codes = _sampled_codes(net, inputs, rows)
    circuit = tacita.compile(net, inputs=inputs, outputs=[target], threads=1)
    arrow = _as_states(net, inputs, codes)
    strings = arrow.to_pandas()
    objects, categories = strings.astype(object), strings.astype("category")
    polars = pl.DataFrame(arrow)
    enums = {name: pl.Enum(list(map(str, net[name].states))) for name in inputs}
    polars_enums = polars.cast(enums)
    cases = {
        "pandas strings": (strings, lambda: [pd.factorize(strings[name]) for name in inputs]),
        "pandas objects": (objects, lambda: [pd.factorize(objects[name]) for name in inputs]),
        "pandas categories": (categories, lambda: [categories[name].cat.codes for name in inputs]),
        "Polars strings": (polars, lambda: polars.cast(enums)),
        "Polars enums": (polars_enums, lambda: polars_enums.select(pl.all().to_physical())),
        "Arrow strings": (arrow, lambda: [column.dictionary_encode() for column in arrow.columns]),
    }
    expected = circuit(tacita.Codes(codes))[target]
    measured = {}
    for name, (frame, encode) in cases.items():
        np.testing.assert_allclose(circuit(frame)[target], expected, rtol=1e-12)
        call, encoding = _cpu_seconds(circuit, frame), _cpu_seconds(encode)
        bare = _cpu_seconds(circuit, tacita.Codes(codes))
        ratio = call / (encoding + bare)
        measured[name] = {"call": call, "encoding": encoding, "circuit": bare, "ratio": ratio}
    return measured


def predict(model: Path, rows: int = 1_000_000, suffix: str = ".csv") -> dict[str, float]:
    """CPU seconds of `tacita predict`, and of PyArrow reading its input and writing its output.

    Each runs in a new process, so both include their start. `start` is ours on one row.
    """
    with tempfile.TemporaryDirectory() as folder:
        source, single, scored, copy = (Path(folder, f"{name}{suffix}") for name in "abcd")
        target = _write_cases(model, source, rows)
        _write_cases(model, single, 1)
        start = _best_run(_predict_command(model, single, target, scored))
        ours = _best_run(_predict_command(model, source, target, scored))
        is_csv = suffix == ".csv"
        answers = pyarrow.csv.read_csv(scored) if is_csv else pyarrow.parquet.read_table(scored)
        if answers.num_rows != rows:
            raise AssertionError(f"predict wrote {answers.num_rows} of {rows} rows")
        mapped = Path(folder, "answers.arrow")
        with pa.ipc.new_file(mapped, answers.schema) as file:
            file.write(answers)
        script = _CSV_ROUND_TRIP if is_csv else _PARQUET_ROUND_TRIP
        theirs = _best_run([sys.executable, "-c", script, source, mapped, copy])
    return {"predict": ours, "start": start, "pyarrow": theirs, "ratio": ours / theirs}


def predict_memory(model: Path, rows: int = 10_000_000) -> dict[str, float]:
    """The peak resident bytes and the CPU seconds of `tacita predict` on a CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "cases.csv")
        target = _write_cases(model, source, rows)
        seconds, peak = _run(_predict_command(model, source, target, Path(os.devnull)))
        return {"peak_bytes": peak, "file_bytes": source.stat().st_size, "seconds": seconds}


def _query(net: tacita.Network) -> tuple[list[str], str]:
    parents = {parent for node in net for parent in node.parents}
    target, *others = (node.name for node in net)
    return [name for name in others if name not in parents], target


def _sampled_codes(net: tacita.Network, inputs: list[str], rows: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    drawn = sample_codes(net, rows, rng)
    codes = np.stack([drawn[name] for name in inputs], axis=1)
    codes[rng.random(codes.shape) < 0.2] = -1
    return codes


def _as_states(net: tacita.Network, inputs: list[str], codes: np.ndarray) -> pa.Table:
    columns = {
        name: pa.array(map(str, net[name].states)).take(pa.array(column, mask=column < 0))
        for name, column in zip(inputs, codes.T, strict=True)
    }
    return pa.table(columns)


def _write_cases(model: Path, path: Path, rows: int) -> str:
    """Write sampled rows with ids, and give the target. Beyond a million, the rows repeat."""
    net = tacita.read(model)
    inputs, target = _query(net)
    cases = _as_states(net, inputs, _sampled_codes(net, inputs, min(rows, 1_000_000)))
    cases = pa.concat_tables([cases] * -(-rows // len(cases)))[:rows]
    cases = cases.add_column(0, "id", pa.array(np.arange(rows)))
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(cases, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(cases, path)
    return target


def _predict_command(model: Path, table: Path, target: str, output: Path) -> list[object]:
    return [sys.executable, "-m", "tacita", "predict", model, table, "-t", target, "-qo", output]


def _best_run(command: list[object]) -> float:
    return min(_run(command)[0] for _ in range(3))


def _run(command: list[object]) -> tuple[float, int]:
    """A command's CPU seconds and peak resident bytes.

    It is started from a small process, since a child's peak begins at its parent's size.
    """
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "u = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
    )
    seconds, peak = subprocess.check_output(
        [sys.executable, "-c", script, *map(str, command)]
    ).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


def _cpu_seconds(function: Callable[..., object], *args: object) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*args)
        times.append(time.process_time() - start)
    return min(times)
