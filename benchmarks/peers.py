"""The same queries in other libraries, each given its best.

The array libraries run a chain of einsums on the pruned network, in the order that our own search
finds for dense steps, with everything that does not depend on the row folded beforehand.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pyagrum

import tacita
from benchmarks.timing import seconds
from benchmarks.workloads import Workload
from tacita.compiler.tree import Planner

jax.config.update("jax_enable_x64", True)

_ROW = -1


class EinsumChain:
    """Pr(target, evidence) as pairwise einsums, for any library that has NumPy's `einsum`.

    Attributes:
        nodes: The nodes that survive pruning. `weights` takes their tables in this order.
        peak: The most entries that a step needs for each row.
    """

    def __init__(self, net: tacita.Network, inputs: Sequence[str], target: str) -> None:
        needed = {*inputs, target}
        for node in reversed(list(net)):
            if node.name in needed:
                needed.update(node.parents)
        self.nodes = [node for node in net if node.name in needed]
        self.sizes = [net[name].size for name in inputs]
        number = {node.name: i for i, node in enumerate(self.nodes)}
        self._scopes = [tuple(number[x] for x in (*n.parents, n.name)) for n in self.nodes]
        self._scopes += [(number[name],) for name in inputs]
        varies = [False] * len(self.nodes) + [True] * len(inputs)
        sizes, self._target = [node.size for node in self.nodes], number[target]
        self._forest = Planner(self._scopes, varies, sizes, [self._target], rows=10**6).annealed()
        self.peak = self._forest.peak
        self._steps = list(self._forest.roots)
        for step in self._steps:
            self._steps += self._forest.children[step]

    def weights(
        self, einsum: Any, tables: Sequence[Any], likelihoods: Sequence[Any], rows_first: bool
    ):
        """(rows, target states), from likelihoods that are (rows, states), or else (states, rows).

        Steps on NumPy arrays alone run in NumPy, so a traced function sees them as constants.
        """

        def with_rows(scope: tuple[int, ...]) -> tuple[int, ...]:
            return (_ROW, *scope) if rows_first else (*scope, _ROW)

        def contract(operands: list[tuple[Any, tuple[int, ...]]], keep: tuple[int, ...]):
            letters = dict(zip({v for _, axes in operands for v in axes}, _LETTERS, strict=False))
            sides = [axes for _, axes in operands] + [keep]
            *ins, out = ("".join(letters[v] for v in axes) for axes in sides)
            arrays = [array for array, _ in operands]
            is_constant = all(isinstance(array, np.ndarray | np.generic) for array in arrays)
            return (np.einsum if is_constant else einsum)(f"{','.join(ins)}->{out}", *arrays), keep

        forest = self._forest
        values = dict(enumerate(zip([*tables, *likelihoods], self._scopes, strict=True)))
        for leaf in range(len(tables), len(values)):
            values[leaf] = values[leaf][0], with_rows(values[leaf][1])
        for step in reversed(self._steps):
            operands = [values.pop(child) for child in forest.children[step] or [step]]
            scope = forest.scopes[step]
            values[step] = contract(operands, with_rows(scope) if forest.varies[step] else scope)
        total, *others = values.values()
        for other in others:
            total = contract([total, other], tuple(dict.fromkeys(total[1] + other[1])))
        return contract([total], (_ROW, self._target))[0]

    def posterior(self, einsum: Any, codes: Any, arange: Any, rows_first: bool):
        """The posteriors for codes (rows, inputs)."""
        likelihoods = []
        for i, size in enumerate(self.sizes):
            column, states = (
                (codes[:, i, None], arange(size))
                if rows_first
                else (codes[:, i], arange(size)[:, None])
            )
            likelihoods.append(((column == states) | (column < 0)) * 1.0)
        tables = [np.asarray(node.cpt) for node in self.nodes]
        weights = self.weights(einsum, tables, likelihoods, rows_first)
        return weights / weights.sum(1)[:, None]


_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

Answers = tuple[float, np.ndarray]
"""Seconds a row, and the posteriors of the workload's first rows."""


def _best_batch(work: Workload, peak: float, make: Callable[[bool], Callable[..., Any]]) -> Answers:
    """Try both layouts, and then smaller and larger batches for as long as that helps."""
    tried: dict[tuple[bool, int], Answers] = {}

    def attempt(rows_first: bool, rows: int) -> float:
        if (rows_first, rows) not in tried:
            run, codes = make(rows_first), work.rows(rows)
            posteriors = np.asarray(run(codes))
            tried[rows_first, rows] = seconds(lambda: run(codes), warm=False) / rows, posteriors
        return tried[rows_first, rows][0]

    rows = int(np.clip(4 ** round(np.log(2**21 / peak) / np.log(4)), 4, 4096))
    layout = min((False, True), key=lambda rows_first: attempt(rows_first, rows))
    for factor in (4, 1 / 4):
        while 1 <= rows * factor <= 2**16 and attempt(layout, int(rows * factor)) < attempt(
            layout, rows
        ):
            rows = int(rows * factor)
    return tried[layout, rows]


def in_jax(work: Workload) -> Answers:
    chain = EinsumChain(work.net, work.inputs, work.target)

    def make(rows_first: bool) -> Callable[..., Any]:
        jitted = jax.jit(lambda codes: chain.posterior(jnp.einsum, codes, jnp.arange, rows_first))
        return lambda codes: jitted(codes).block_until_ready()

    return _best_batch(work, chain.peak, make)


def in_torch(work: Workload) -> Answers:
    import torch

    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    chain = EinsumChain(work.net, work.inputs, work.target)

    def make(rows_first: bool) -> Callable[..., Any]:
        # Tracing records the steps, with the folded tables as constants.
        def einsum(spec: str, *arrays: Any) -> torch.Tensor:
            return torch.einsum(
                spec, *(torch.tensor(a) if not torch.is_tensor(a) else a for a in arrays)
            )

        def posterior(codes: torch.Tensor) -> torch.Tensor:
            return chain.posterior(einsum, codes, torch.arange, rows_first)

        with warnings.catch_warnings(action="ignore"):
            traced = torch.jit.trace(posterior, torch.tensor(work.rows(2)), check_trace=False)

        def run(codes: np.ndarray) -> torch.Tensor:
            with torch.inference_mode(), torch.jit.optimized_execution(False):
                return traced(torch.from_numpy(codes))

        return run

    return _best_batch(work, chain.peak, make)


def pyagrum_network(net: tacita.Network) -> pyagrum.BayesNet:
    """The same tables in float64. pyAgrum's own BIF reader rounds them to float32."""
    pyagrum.setNumberOfThreads(1)
    bn = pyagrum.BayesNet()
    for node in net:
        bn.add(pyagrum.LabelizedVariable(node.name, "", [str(state) for state in node.states]))
        for parent in reversed(node.parents):
            bn.addArc(parent, node.name)
        bn.cpt(node.name).fillWith(np.asarray(node.cpt).ravel().tolist())
    return bn


def row_by_row(
    work: Workload, answer: Callable[[dict[str, Any]], np.ndarray], patience: float
) -> Answers:
    """Time a peer that takes one case at a time, for as many rows as `patience` seconds allow."""
    posteriors, spent = [answer(work.evidence(0))], 0.0
    for row in range(1, len(work.codes)):
        evidence = work.evidence(row)
        spent += seconds(lambda e=evidence: posteriors.append(answer(e)), patience=1e-9, warm=False)
        if spent > patience:
            break
    return spent / (len(posteriors) - 1), np.array(posteriors)


def in_pyagrum(work: Workload, patience: float = 1.0) -> Answers:
    """One engine for all rows, with its target set."""
    bn = pyagrum_network(work.net)
    engine = pyagrum.LazyPropagation(bn)
    engine.setNumberOfThreads(1)
    engine.setTargets({work.target})

    def answer(evidence: dict[str, Any]) -> np.ndarray:
        engine.setEvidence(evidence)
        return engine.posterior(work.target).toarray()

    return row_by_row(work, answer, patience)


def pgmpy_network(net: tacita.Network) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(node.name for node in net)
    model.add_edges_from([(parent, node.name) for node in net for parent in node.parents])
    for node in net:
        table = np.asarray(node.cpt).reshape(-1, node.size).T
        states = {name: list(net[name].states) for name in (node.name, *node.parents)}
        parents, sizes = list(node.parents), list(node.family.parent_shape)
        model.add_cpds(TabularCPD(node.name, node.size, table, parents, sizes, states))
    return model


def in_pgmpy(work: Workload, patience: float = 1.0) -> Answers:
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(pgmpy_network(work.net))

    def answer(evidence: dict[str, Any]) -> np.ndarray:
        return engine.query([work.target], evidence, show_progress=False).values

    return row_by_row(work, answer, patience)
