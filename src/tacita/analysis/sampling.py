"""Exact samples, with or without evidence.

Only the evidence and its ancestors need inference: they are drawn by tracing a circuit back. The
rest follow from their parents, however intractable the network is as a whole.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from tacita.analysis.checks import check_known, checked_count, generator
from tacita.analysis.draws import Columns, Drawer, chunks
from tacita.analysis.frames import categorical, code_type
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Query
from tacita.compiler.relevance import cpt_bit
from tacita.compiler.traceback import Traceback
from tacita.errors import TooLarge
from tacita.inference.arguments import Evidence, findings, impossible
from tacita.inference.plan import Plan
from tacita.inference.single import Findings, passed_tests
from tacita.ir import Value
from tacita.memory import budget, in_bytes
from tacita.model import Network


def sample(
    net: Network,
    rows: int,
    seed: int | np.random.Generator | None = 0,
    *,
    evidence: Evidence | None = None,
    memory: int | None = None,
) -> Any:
    """Independent samples of every variable, as a pandas frame of categoricals and readings.

    Given evidence they are exact samples from the posterior, however unlikely the evidence is.
    A testing network first selects its CPTs under that evidence, or under none.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[1, 0], [0.2, 0.8]])
    >>> sample(net, 2, evidence={"wet": "yes"})
      rain  wet
    0  yes  yes
    1  yes  yes
    """
    import pandas as pd

    rows, found, random = checked_count(rows, "rows", 0), findings(net, evidence), generator(seed)
    check_known(net)
    kinds = {node.name: np.dtype(code_type(node) if node.states else float) for node in net}
    size = rows * sum(kind.itemsize for kind in kinds.values())
    if size > budget(memory):
        raise TooLarge(
            f"A frame of {rows:,} samples needs about {in_bytes(size)}, and the memory budget is "
            f"{in_bytes(budget(memory))}. Draw fewer at a time, each lot with its own seed, or "
            "raise `memory=`."
        )
    passed = passed_tests(net, found, memory) if any(node.is_testing for node in net) else {}
    posterior = _Posterior(net, found, memory) if found else None

    columns = {name: np.empty(rows, kind) for name, kind in kinds.items()}
    for chunk in chunks(rows):
        count = chunk.stop - chunk.start
        drawer = Drawer(count, passed, random)
        if posterior is not None:
            drawer.columns.update(posterior.draw(count, random))
        for node in net:
            if node.name not in drawer.columns:
                drawer.draw(node)
            columns[node.name][chunk] = drawer.columns[node.name]
    named = {x.name: categorical(x, columns[x.name]) if x.states else columns[x.name] for x in net}
    return pd.DataFrame(named, index=pd.RangeIndex(rows), copy=False)


class _Posterior:
    """Draws the variables that have evidence, and their ancestors."""

    def __init__(self, net: Network, found: Findings, memory: int | None) -> None:
        self._plan = Plan(Query(net, given=found, memory=memory), _compile_draws)
        self._readings = {name: x for name, x in found.items() if net[name].is_continuous}
        self._nodes = [node for node in net if (node.name,) in self._plan.program.outputs]
        trial = self._plan.machine(1, reals=np.zeros((self._plan.layout.width, 1)))
        if trial[LOG_EVIDENCE].item() == -np.inf:
            raise impossible(net, found)

    def draw(self, count: int, random: np.random.Generator) -> Columns:
        values = self._plan.machine(count, reals=random.random((self._plan.layout.width, count)))
        states = {x.name: values[x.name,][:, 0].astype(code_type(x)) for x in self._nodes}
        return {**states, **self._readings}


def _compile_draws(query: Query) -> Compiled:
    compilation = Compilation(query)
    graph = compilation.parts.graph
    mask = compilation.parts.relevance.evidence(graph.findings)
    numbers = {name: x for name, x in graph.number.items() if graph.sizes[x] and mask & cpt_bit(x)}
    drawn = Traceback(compilation, list(numbers.values()), maximise=False)
    outputs: dict[Hashable, Value] = {(name,): drawn.states[x] for name, x in numbers.items()}
    return compilation.finish({**outputs, LOG_EVIDENCE: drawn.log_weight})
