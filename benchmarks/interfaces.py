"""Each integration's time beside a direct call of the circuit on the same evidence."""

from collections.abc import Callable
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import torch
from threadpoolctl import threadpool_limits

import tacita
from benchmarks.timing import seconds
from benchmarks.workloads import Workload, draw

ROWS = (1, 1000, 10**6)

Pair = tuple[Callable[[], object], Callable[[], object]]


def _calls(work: Workload, rows: int) -> dict[str, Pair]:
    """For each interface, a call through it and the direct call that it is compared with."""
    net, inputs, target, codes = work.net, work.inputs, work.target, work.rows(rows)
    circuit = tacita.compile(net, inputs, [target], threads=1)
    in_torch = tacita.compile(net, inputs, [target], device=torch.device("cpu"))
    layer = tacita.torch.Module(net, inputs, [target]).eval()

    columns = dict(zip(inputs, codes.T, strict=True))
    indices = {name: torch.tensor(column) for name, column in columns.items()}
    soft = {name: torch.rand(rows, net[name].size, dtype=torch.float32) for name in inputs}
    arrays = {name: tensor.numpy() for name, tensor in soft.items()}
    frame = pd.DataFrame(
        {x: pd.Categorical.from_codes(column, net[x].states) for x, column in columns.items()}
    )
    polars, arrow = pl.from_pandas(frame), pa.Table.from_pandas(frame)
    lazy = dd.from_pandas(frame, chunksize=250_000)

    labels = np.array(net[target].states)[np.arange(rows) % net[target].size]
    own = tacita.sklearn.Classifier(net, target=target).fit(frame[:1], labels[:1])
    head = pd.concat([frame[:100]] * 2)
    built = tacita.sklearn.Classifier().fit(head, np.arange(len(head)) % 2)
    its_circuit = tacita.compile(built.network_, inputs, [built.target_], threads=1)
    its_codes = tacita.Codes(np.minimum(codes, [built.network_[x].size - 1 for x in inputs]))

    def direct() -> object:
        return circuit(tacita.Codes(codes))

    return {
        "pandas": (lambda: circuit(frame).to_frame(), direct),
        "Polars": (lambda: circuit(polars).to_frame(), direct),
        "Arrow": (lambda: circuit(arrow).to_frame(), direct),
        "Module, indices": (lambda: layer(indices), direct),
        "Module, likelihoods": (lambda: layer(soft), lambda: circuit(arrays)),
        "PyTorch back end": (lambda: in_torch(tacita.Codes(codes)), direct),
        "Classifier, given a network": (lambda: own.predict_proba(frame), direct),
        "Classifier": (lambda: built.predict_proba(frame), lambda: its_circuit(its_codes)),
        "Dask": (lambda: circuit(lazy).to_frame().compute(), direct),
    }


def timings(folder: Path, seed: int) -> dict[str, dict[int, tuple[float, float]]]:
    """By interface and rows: its seconds on one core, and those of the direct call."""
    work, times = draw(folder, "alarm", seed), {}
    torch.set_num_threads(1)
    with threadpool_limits(1), dask.config.set(scheduler="synchronous"):
        for rows in ROWS:
            for name, calls in _calls(work, rows).items():
                through, direct = (seconds(call, patience=0.1) for call in calls)
                times.setdefault(name, {})[rows] = through, direct
    return times
