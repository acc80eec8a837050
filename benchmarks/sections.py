"""The sections of the performance page. Each measures, and returns its Markdown."""

import math
from collections.abc import Sequence
from pathlib import Path

from benchmarks.isolation import GaveUp, isolated
from benchmarks.report import chart, duration, figure, mebibytes, ratio_table, table, times
from benchmarks.workloads import NETWORKS

PEERS = ("JAX", "PyTorch", "pyAgrum", "pgmpy")
OTHERS = ("child", "sachs", "munin2", "munin3")
"""Networks that no tuning has looked at."""


def _against(folder: Path, seed: int, names: Sequence[str], peers: Sequence[str]):
    ratios, ours = {name: {} for name in names}, {}
    for name, row in ratios.items():
        for peer in peers:
            try:
                found = isolated("posteriors.batch", folder, name, seed, peer)
            except GaveUp:
                row[peer] = math.nan
                continue
            row[peer] = found[peer] / found["tacita"]
            if peer == "JAX":
                row["JAX, first batch"], ours[name] = found[peer] / found["first batch"], found
        print(name, row, flush=True)
    labelled = {
        f"{name} ({figure(found['multiply-adds'])}; {duration(found['tacita'])})": ratios[name]
        for name, found in ours.items()
    }
    return ratios, ratio_table("Network (multiply-adds; time a row)", labelled)


def batch(folder: Path, seed: int) -> str:
    ratios, text = _against(folder, seed, NETWORKS, PEERS)
    chart(ratios, PEERS)
    return text


def others(folder: Path, seed: int) -> str:
    return _against(folder, seed, OTHERS, ("JAX", "pyAgrum"))[1]


def marginals(folder: Path, seed: int) -> str:
    ratios = {name: isolated("posteriors.marginals", folder, name, seed) for name in NETWORKS}
    return ratio_table("All marginals, over one posterior", ratios)


def queries(folder: Path, seed: int) -> str:
    ratios = {}
    for name in NETWORKS:
        found = isolated("posteriors.query_loop", folder, name, seed)
        ratios[f"{name} ({duration(found['later'])})"] = {
            "first 100, compiling included": found["pyAgrum"] / found["first"],
            "from then on": found["pyAgrum"] / found["later"],
        }
    return ratio_table("Speed against pyAgrum (our time a query)", ratios)


def engine(folder: Path, seed: int) -> str:
    chain, dense = isolated("engine.chain", seed), isolated("engine.dense", seed)
    rows = [
        [
            f"A testing chain, 32 steps of 4 states ({duration(chain['tacita'])} a row)",
            f"{times(chain['JAX'] / chain['tacita'])} a hand-written, jitted JAX scan",
        ],
        [
            f"A chain of 200×200 tables ({figure(dense['tacita'] / 1e9)} G multiply-adds/s)",
            f"{dense['tacita'] / dense['NumPy']:.0%} of NumPy's matrix-product rate",
        ],
    ]
    for name in ("alarm", "andes", "munin"):
        wall = isolated("engine.threads", folder, name, seed)
        rows.append(
            [f"Two threads on {name}, same bits", f"{wall['1'] / wall['2']:.2f}× one thread"]
        )
    for last, largest in ("step", 20), ("softmax", 1), ("softmax", 20):
        found = isolated("neural.measure", last, largest)
        rows.append(
            [
                f"784-256-64-10 as gates, {last}, weights to ±{largest} (built and compiled in "
                f"{duration(found['build'])}; {mebibytes(found['peak_bytes'])})",
                f"{times(found['tacita'] / found['numpy'])} the time of NumPy's forward pass",
            ]
        )
    return table(["Path", "Measured"], rows)


def scaling(folder: Path, seed: int) -> str:
    rows = []
    for count in (10**6, 10**7):
        found = isolated("engine.many_rows", folder, seed, count)
        cells = "", duration(found["seconds"] / count), mebibytes(found["bytes"])
        rows.append([f"hepar2, {count:,} rows", *cells])
    for label, is_testing, sizes in (
        ("band", False, (1000, 10000)),
        ("chain", True, (600, 6000, 10000)),
    ):
        for nodes in sizes:
            found = isolated("engine.many_nodes", seed, nodes, is_testing)
            cells = duration(found["compile"]), duration(found["row"]), mebibytes(found["bytes"])
            rows.append([f"A {'testing ' * is_testing}{label} of {nodes:,} nodes", *cells])
    names = [path.name.removesuffix(".bif.gz") for path in (folder / "networks").glob("*.bif.gz")]
    peaks = {name: isolated("engine.peak_memory", folder, name, seed)["bytes"] for name in names}
    largest = max(peaks, key=peaks.__getitem__)
    return table(["Job", "Compiling", "A row", "Memory added"], rows) + (
        f"\n\nAll {len(names)} networks answer a batch. "
        f"The whole process peaks at {mebibytes(peaks[largest])}, on {largest}."
    )


def start(folder: Path, seed: int) -> str:
    labels = ("bare", "tacita", "batch", "pyAgrum")
    found = {
        name: isolated("start_up.first_answer", folder, name, seed) for name in ("alarm", "munin")
    }
    rows = [[name, *(duration(wall[label]) for label in labels)] for name, wall in found.items()]
    header = ["Network", "Import and kernel load", "With `query`", "With `compile`", "pyAgrum"]
    read = isolated("reading.measure", folder)
    ratio = read["tacita"] / read["pyagrum"]
    return f"{table(header, rows)}\n\nReading munin alone takes {ratio:.2f}× pyAgrum's time."


def tables(folder: Path, seed: int) -> str:
    alarm = folder / "networks" / "alarm.bif.gz"
    rows = [
        [
            f"A call on {kind}",
            f"{times(found['ratio'])} the library's own encoding plus the circuit",
        ]
        for kind, found in isolated("tables.data_frames", alarm).items()
    ]
    for suffix in (".csv", ".parquet"):
        found = isolated("tables.predict", alarm, 10**6, suffix)
        whole, start_up = duration(found["predict"]), duration(found["start"])
        label = f"`tacita predict` on `{suffix}` ({whole}, of which {start_up} is start-up)"
        rows.append([label, f"{times(found['ratio'])} PyArrow's time to read and write the files"])
    peak = isolated("tables.predict_memory", alarm)["peak_bytes"]
    rows.append(["`tacita predict` on ten million rows", f"{mebibytes(peak)} at the peak"])
    return table(["A million rows of alarm", "Measured"], rows)


def training(folder: Path, seed: int) -> str:
    names = ("alarm", "insurance", "hailfinder", "hepar2", "win95pts")
    ratios = {name: isolated("training.ratios", folder, name, seed) for name in names}
    em = isolated("training.em_iteration", folder)
    return ratio_table("A training step, against JAX", ratios) + (
        f"\n\nAn EM iteration on alarm with gaps is {times(em['pyAgrum'] / em['tacita'])} "
        "as fast as pyAgrum's."
    )


def questions(folder: Path, seed: int) -> str:
    ratios = {name: isolated("questions.ratios", folder, name, seed) for name in NETWORKS}
    return ratio_table("Ratio of times", ratios)


def interfaces(folder: Path, seed: int) -> str:
    rows = [
        [name, *(f"{duration(own)} ({times(own / direct)})" for own, direct in found.values())]
        for name, found in isolated("interfaces.timings", folder, seed).items()
    ]
    return table(["Interface", "1 row", "1,000 rows", "1,000,000 rows"], rows)


SECTIONS = {
    section.__name__: section
    for section in (
        *(batch, others, marginals, queries, engine, training, questions),
        *(scaling, start, tables, interfaces),
    )
}
