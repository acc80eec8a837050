"""MPE, sampling and sensitivity.

Each function gives seconds on one core, for tacita first and then for what it is compared with.
"""

import warnings
from pathlib import Path

import pyagrum

import tacita
from benchmarks.peers import pgmpy_network, pyagrum_network
from benchmarks.timing import seconds
from benchmarks.workloads import Workload, draw
from tacita.analysis import compile_most_probable

_WORK = 3e8
"""Multiply-adds in a batch of all marginals, which sets how many rows are timed."""
_CELLS = 500_000
"""Variables times rows in a frame of samples."""


def batch_mpe(work: Workload) -> dict[str, float]:
    """A row of a batch: every variable's most probable state, and every variable's marginal."""
    names, kinds = [node.name for node in work.net], dict.fromkeys(work.inputs, "optional")
    best = compile_most_probable(work.net, kinds, threads=1)
    marginals = tacita.compile(work.net, kinds, names, threads=1)
    rows = int(min(max(_WORK / marginals.cost.multiply_adds, 32), 20_000))
    codes = tacita.Codes(work.rows(rows))
    return {
        "mpe": seconds(lambda: list(map(best(codes).codes, names))) / rows,
        "marginals": seconds(lambda: marginals(codes)) / rows,
    }


def sampling(work: Workload) -> dict[str, float]:
    """A row of a pandas frame of forward samples.

    pyAgrum is timed for drawing alone, since its conversion to a frame takes longer still.
    """
    from pgmpy.sampling import BayesianModelSampling

    rows = max(_CELLS // len(work.net), 5000)
    bn, sampler = pyagrum_network(work.net), BayesianModelSampling(pgmpy_network(work.net))

    def in_pgmpy() -> None:
        with warnings.catch_warnings(action="ignore"):
            sampler.forward_sample(rows, seed=0, show_progress=False, n_jobs=1)

    contenders = {
        "tacita": lambda: tacita.sample(work.net, rows),
        "pyagrum": lambda: pyagrum.BNDatabaseGenerator(bn).drawSamples(rows),
        "pgmpy": in_pgmpy,
    }
    return {name: seconds(run, warm=name == "tacita") / rows for name, run in contenders.items()}


def sensitivity(work: Workload) -> dict[str, float]:
    """The slopes by every parameter, and the posterior alone, with evidence on every leaf.

    The first calls compile their circuits, and later calls reuse them.
    """
    net, target = work.net, work.target
    row = work.evidence(0)
    # A missing leaf would be pruned. A flat likelihood keeps it, and changes no answer.
    evidence = {name: row.get(name, [1] * net[name].size) for name in work.inputs}
    event = {target: net[target].states[0]}
    return {
        "sensitivity": seconds(lambda: tacita.sensitivity(net, event, evidence)),
        "query": seconds(lambda: tacita.query(net, target, evidence)),
        "first sensitivity": seconds(
            lambda: tacita.sensitivity(net.copy(), event, evidence), patience=2
        ),
        "first query": seconds(lambda: tacita.query(net.copy(), target, evidence), patience=2),
    }


def ratios(folder: Path, name: str, seed: int) -> dict[str, float]:
    work = draw(folder, name, seed)
    mpe, drawn, slopes = batch_mpe(work), sampling(work), sensitivity(work)
    return {
        "MPE / marginals": mpe["mpe"] / mpe["marginals"],
        "faster peer / sampling": min(drawn["pyagrum"], drawn["pgmpy"]) / drawn["tacita"],
        "sensitivity / query": slopes["sensitivity"] / slopes["query"],
        "the same, first call": slopes["first sensitivity"] / slopes["first query"],
    }
