"""What holds for a query whatever values its unknown parameters and thresholds take.

Whether a state is possible depends only on where the zeros are. So each CPT is replaced by one
that allows everything which the original may allow, and ordinary inference runs on that network.
A state of probability zero there has probability zero whatever is learned.
"""

import dataclasses
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tacita.analysis.dependence import Dependence
from tacita.analysis.structure import names_in
from tacita.analysis.surgery import ancestral_part
from tacita.arrays import Bools, Floats
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Kind, Query
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.inference.circuit import batch_query
from tacita.inference.single import LOG_ODDS, Findings, answer_found, by_testing_node, compile_tests
from tacita.ir import Value
from tacita.ir.ops import Unary
from tacita.model import CPT, Network, State, TestingCPT
from tacita.model.cpt import Domain

_ROUNDS = 16
"""How many times certain tests are settled, each of which may make those below it certain."""


@dataclass(frozen=True)
class Guarantees:
    """What no learning can change. More may hold than is listed, but never less.

    Attributes:
        irrelevant: The inputs whose evidence cannot change the targets' posterior.
        relevant: The other inputs.
        excluded: For each target, its states that have probability 0.
        forced: The targets that have a state of probability 1, with that state.
    """

    irrelevant: list[str]
    relevant: list[str]
    excluded: dict[str, list[State]]
    forced: dict[str, State]

    def __str__(self) -> str:
        lines = [f"{name} is certainly {state}." for name, state in self.forced.items()]
        lines += [
            f"{name} cannot be {' or '.join(map(str, states))}."
            for name, states in self.excluded.items()
            if states and name not in self.forced
        ]
        lines = lines or ["No outcome is ruled out."]
        if self.irrelevant:
            lines.append(f"Inputs that cannot affect the answer: {', '.join(self.irrelevant)}.")
        elif self.relevant:
            lines.append("Every input may affect the answer.")
        return "\n".join(lines)


def guarantees(
    net: Network,
    target: Target,
    inputs: Iterable[str] | Mapping[str, Kind] | None = None,
    given: Evidence | None = None,
    *,
    learn: Iterable[str] | Literal["all"] | None = None,
    memory: int | None = None,
) -> Guarantees:
    """What holds for the posterior of `target`, for all possible evidence on the inputs.

    Args:
        inputs: As for `compile`; by default, all the other variables. An input blocks paths only
            if it is declared "observed".
        given: Evidence that always holds.
        learn: As for `fit`: nodes whose known entries may change too.

    Raises:
        ImpossibleEvidence: If `given` is impossible whatever is learned.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"]), net.add("wind", ["no", "yes"])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[1, 0], [None, None]])
    >>> print(guarantees(net, "rain", given={"wet": "yes"}))
    rain is certainly yes.
    Inputs that cannot affect the answer: wind.
    """
    targets = joint(net, target)
    if inputs is None:
        taken = {*targets, *findings(net, given)}
        inputs = [node.name for node in net if node.name not in taken]
    query = batch_query(_forgetting(net, learn), inputs, (), given, memory)
    affecting = Dependence(query).affecting(targets)

    # A reading has a positive density in every state, so it rules nothing out.
    found = {name: x for name, x in query.given.items() if net[name].states}
    possible = _possible(ancestral_part(query.network, [*targets, *found]), targets, found, memory)
    states = {name: list(zip(net[name].states, possible[name], strict=True)) for name in targets}
    return Guarantees(
        irrelevant=[name for name in query.inputs if name not in affecting],
        relevant=[name for name in query.inputs if name in affecting],
        excluded={name: [s for s, can in pairs if not can] for name, pairs in states.items()},
        forced={
            name: net[name].states[can.argmax()] for name, can in possible.items() if can.sum() == 1
        },
    )


def _forgetting(net: Network, learn: Iterable[str] | None) -> Network:
    """The network with every entry unknown in the CPTs that will be relearned."""
    if learn is None:
        return net
    relearned = net.cpts.keys() if learn == "all" else {net[x].cpt for x in names_in(net, learn)}
    blank = {
        cpt: cpt.with_parameters(**{name: x * np.nan for name, x in cpt.parameters.items()})
        for cpt in relearned
        if cpt.domains
    }
    return net.with_cpts({node.name: blank[node.cpt] for node in net if node.cpt in blank})


def _possible(
    net: Network, targets: tuple[str, ...], found: Findings, memory: int | None
) -> dict[str, Bools]:
    """Which states of each target may have positive probability."""
    # A belief that is 0 or 1 in the lenient network is so in the learned one too.
    beliefs = {x.name: np.zeros(x.cpt.log_odds.shape) for x in net if isinstance(x.cpt, TestingCPT)}
    lenient = _lenient(net, beliefs)
    for _ in range(_ROUNDS if beliefs else 0):
        odds = answer_found(lenient, (), found, memory, compile_tests)[0][LOG_ODDS]
        certain = by_testing_node(net, np.where(np.isinf(odds), odds, 0))
        if all(np.array_equal(certain[name], beliefs[name]) for name in beliefs):
            break
        beliefs, lenient = certain, _lenient(net, certain)
    logs, _ = answer_found(lenient, (), found, memory, _LogMarginals(targets))
    return {name: logs[name,].ravel() > -np.inf for name in targets}


def _lenient(net: Network, beliefs: Mapping[str, Floats]) -> Network:
    """A known network that allows whatever `net` may, given which tests' log-odds are infinite."""
    cpts: dict[str, CPT] = {}
    for node in net:
        cpt = node.cpt
        arrays = {name: _widest(x, cpt.domains[name]) for name, x in cpt.parameters.items()}
        if isinstance(cpt, TestingCPT):
            passes = (beliefs[node.name] == np.inf) | (cpt.log_odds == -np.inf)
            fails = (beliefs[node.name] == -np.inf) & (cpt.log_odds > -np.inf)
            either = arrays["above"] * ~fails[..., None] + arrays["below"] * ~passes[..., None]
            arrays["above"] = arrays["below"] = _widest(either, "rows")
        if arrays:
            cpts[node.name] = cpt.with_parameters(**arrays)
    return net.with_cpts(cpts)


def _widest(values: Floats, domain: Domain) -> Floats:
    """Numbers that are at the edge of their domain only where `values` must be."""
    if domain == "rows":
        has_room = np.nansum(values, axis=-1, keepdims=True) < 1
        allowed = (values > 0) | (np.isnan(values) & has_room)
        return np.asarray(allowed / allowed.sum(axis=-1, keepdims=True))
    if domain == "probability":
        return np.where((values == 0) | (values == 1), values, 0.5)
    if domain == "log_probability":
        return np.where((values == 0) | (values == -np.inf), values, math.log(0.5))
    return np.ones(values.shape)


@dataclass(frozen=True)
class _LogMarginals:
    """Compiles the logs of some marginals, so that a tiny probability is not taken for zero."""

    names: tuple[str, ...]

    def __call__(self, query: Query) -> Compiled:
        c = Compilation(dataclasses.replace(query, outputs=tuple((x,) for x in self.names)))
        outputs: dict[Hashable, Value] = {
            names: c.builder.apply(Unary.LOG, value) for names, value in c.posteriors.items()
        }
        return c.finish({**outputs, LOG_EVIDENCE: c.log_evidence})
