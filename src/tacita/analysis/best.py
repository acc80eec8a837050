"""The most probable explanation and marginal MAP, for one case or a batch."""

import dataclasses
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tacita.analysis.events import spelled
from tacita.analysis.frames import categorical, code_type
from tacita.analysis.surgery import ancestral_part
from tacita.arrays import Floats, Ints
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Kind, Query
from tacita.compiler.traceback import Traceback
from tacita.data import open_source, variables_in
from tacita.errors import unknown_variable
from tacita.inference.arguments import Evidence, Target, findings, joint, several
from tacita.inference.batches import run_source, thread_count
from tacita.inference.circuit import batch_query, impossible_rows
from tacita.inference.single import Findings, answer_found
from tacita.inference.variants import Variants
from tacita.ir import Value
from tacita.model import Network, Node, State

_LOG_JOINT = "log_joint"


def most_probable(
    net: Network, evidence: Any = None, over: Target | None = None, *, memory: int | None = None
) -> Any:
    """The most probable joint state of the unobserved variables, or of just those in `over`.

    Without `over` this is the most probable explanation, over every discrete variable that has
    no hard evidence. With it, it is marginal MAP: the others are summed out. Of equally probable
    answers, any one is given.

    Args:
        evidence: One case, as for `query`, which gives a `MostProbable`. Or a data frame with a
            case in each row, which gives a `MostProbableRows`.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> most_probable(net, {"wet": "yes"})
    <MostProbable: rain=yes, with probability 0.6667>
    """
    if hasattr(evidence, "columns"):
        inputs = variables_in(evidence, net)
        return compile_most_probable(net, inputs, over, memory=memory)(evidence)
    found, asked = findings(net, evidence), _asked(net, over)
    values, log_evidence = answer_found(net, (), found, memory, _Compiler(asked))
    nodes = _shown(net, asked, found)
    states = {node.name: node.states[int(values[node.name,].item())] for node in nodes}
    return MostProbable(states, values[_LOG_JOINT].item(), log_evidence)


def compile_most_probable(
    net: Network,
    inputs: Iterable[str] | Mapping[str, Kind],
    over: Target | None = None,
    given: Evidence | None = None,
    threads: int | None = None,
    *,
    memory: int | None = None,
) -> "MostProbableCircuit":
    """Compile `most_probable` to call on many batches. The arguments are those of `compile`.

    The inputs are among the answers, so the gaps in them are filled.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> compile_most_probable(net, ["wet"])({"wet": ["yes", None]}).to_frame()
      rain  wet
    0  yes  yes
    1   no   no
    """
    query, asked = batch_query(net, inputs, (), given, memory), _asked(net, over)
    variants = Variants(query, is_declared=isinstance(inputs, Mapping), compiler=_Compiler(asked))
    return MostProbableCircuit(variants, _shown(net, asked, query.given), threads)


class MostProbable(Mapping[str, State]):
    """The most probable state of each variable, taken jointly.

    Attributes:
        log_probability: log Pr(these states | e).
        log_joint: log Pr(these states, e).
        log_evidence: log Pr(e).
    """

    def __init__(self, states: dict[str, State], log_joint: float, log_evidence: float) -> None:
        self._states, self.log_joint, self.log_evidence = states, log_joint, log_evidence
        self.log_probability = min(log_joint - log_evidence, 0.0)

    @property
    def probability(self) -> float:
        """Pr(these states | e)."""
        return math.exp(self.log_probability)

    def __getitem__(self, name: str) -> State:
        if name not in self._states:
            raise unknown_variable(name, self._states, "the most probable states")
        return self._states[name]

    def __contains__(self, name: object) -> bool:
        return name in self._states

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        states = spelled(self._states) or "nothing unobserved"
        return f"<MostProbable: {states}, with probability {self.probability:.4g}>"


class MostProbableRows(Mapping[str, Any]):
    """Each variable's state in every row, as a pandas categorical.

    `log_probability`, `log_joint` and `log_evidence` are those of `MostProbable`, for each row.
    An impossible row has missing states, and NaN for `log_probability`.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        values: Mapping[Hashable, Floats],
        impossible: Ints,
        index: Any,
    ) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._values, self._impossible, self._index = values, impossible, index
        self.log_joint, self.log_evidence = values[_LOG_JOINT][:, 0], values[LOG_EVIDENCE][:, 0]
        with np.errstate(invalid="ignore"):
            self.log_probability = np.minimum(self.log_joint - self.log_evidence, 0.0)

    def codes(self, name: str) -> Ints:
        """The position of a variable's state in each row, or −1 in an impossible row."""
        if name not in self._nodes:
            raise unknown_variable(name, self._nodes, "the most probable states")
        codes = self._values[name,][:, 0].astype(code_type(self._nodes[name]))
        codes[self._impossible] = -1
        return codes

    def to_frame(self) -> Any:
        """The states as a pandas frame, with the index of the data if it has one."""
        import pandas as pd

        return pd.DataFrame(dict(self), index=self._index, copy=False)

    def __getitem__(self, name: str) -> Any:
        codes = self.codes(name)
        return categorical(self._nodes[name], codes)

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        return f"<MostProbableRows: {len(self.log_joint):,} rows of {len(self):,} variables>"


class MostProbableCircuit:
    """A compiled `most_probable`. It can be pickled, and called from several threads at once."""

    def __init__(self, variants: Variants, nodes: list[Node], threads: int | None) -> None:
        thread_count(threads)
        self.threads = threads
        self._variants, self._nodes = variants, nodes

    @property
    def variables(self) -> list[str]:
        """Those whose states it gives."""
        return [node.name for node in self._nodes]

    def __call__(self, data: Any) -> MostProbableRows:
        """The answer for each row of a data frame, a mapping of columns, or `Codes`."""
        query = self._variants.query
        source = open_source(data, [query.network[name] for name in query.inputs])
        values = run_source(self._variants, source, self.threads)
        impossible = impossible_rows(values[LOG_EVIDENCE][:, 0])
        return MostProbableRows(self._nodes, values, impossible, getattr(data, "index", None))


def _asked(net: Network, over: Target | None) -> tuple[str, ...] | None:
    return None if over is None else joint(net, several(net, over))


def _shown(net: Network, asked: tuple[str, ...] | None, found: Findings) -> list[Node]:
    if asked is not None:
        return [net[name] for name in asked]
    return [node for node in net if node.states and not isinstance(found.get(node.name), int)]


@dataclass(frozen=True)
class _Compiler:
    """Compiles the most probable states of some variables, or with None of all."""

    over: tuple[str, ...] | None

    def __call__(self, query: Query) -> Compiled:
        names = [x.name for x in query.network if x.states] if self.over is None else self.over
        net = ancestral_part(query.network, [*names, *query.inputs, *query.given])
        compilation = Compilation(dataclasses.replace(query, network=net, all_tests=True))
        numbers = [compilation.parts.graph.number[name] for name in names]
        best = Traceback(compilation, numbers, maximise=True)
        outputs: dict[Hashable, Value] = {
            (name,): best.states[v] for name, v in zip(names, numbers, strict=True)
        }
        outputs |= {_LOG_JOINT: best.log_weight, LOG_EVIDENCE: compilation.log_evidence}
        return compilation.finish(outputs)
