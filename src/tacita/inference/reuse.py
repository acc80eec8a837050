"""Keeps the circuits of single queries, and generalises them when the questions keep changing.

Compiling takes far longer than running one case. So the first few questions each get a circuit
of their own, which prunes the most. After that, one circuit takes evidence on any variable, and
once the target has changed a few times too, one circuit gives every marginal. A general circuit
is kept only if running it is quicker than compiling a special one.

Nothing here can go stale: CPTs are immutable, and nodes are only ever added below the others.
"""

import threading
import weakref
from collections import Counter, OrderedDict
from collections.abc import Hashable, Mapping
from typing import TypeAlias

from tacita.compiler import Finding, Kind, Query
from tacita.errors import Error
from tacita.inference.plan import Compiler, Plan, kind_of, widest
from tacita.model import Network

Outputs: TypeAlias = tuple[tuple[str, ...], ...]

_PATIENCE = 2
"""How many special circuits are compiled before a general one is tried."""
_KEPT = 32
"""The most circuits kept for one network."""
TERMS_A_NODE = 500_000
"""Multiply-adds that take as long to run as one node takes to compile."""


class Plans:
    """The circuits of one network. It holds no reference to the network, so both can be freed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        self._misses: Counter[Hashable] = Counter()
        self._refused: set[Hashable] = set()
        self._seen: dict[str, Kind] = {}

    def plan(
        self,
        net: Network,
        outputs: Outputs,
        found: Mapping[str, Finding],
        memory: int | None,
        compiler: Compiler,
    ) -> Plan:
        """A plan that takes `found`, and has `outputs` among its own."""
        context = len(net), memory, compiler
        is_marginal = len(outputs) == 1 and len(outputs[0]) == 1 and bool(net[outputs[0][0]].states)
        with self._lock:
            for key in ((context, outputs), (context, None))[: 1 + is_marginal]:
                if (plan := self._recall(key)) is not None and plan.takes(found):
                    return plan
            inputs = {name: kind_of(value) for name, value in found.items()}
            special = context, outputs, frozenset(inputs.items())
            if (plan := self._recall(special)) is not None:
                return plan

            for name, kind in inputs.items():
                self._seen[name] = widest(kind, self._seen.get(name, "optional"))
            self._misses[context, outputs] += 1
            self._misses[context] += is_marginal and self._misses[context, outputs] == 1
            if self._misses[context, outputs] > _PATIENCE:
                plan = self._general((context, outputs), net, outputs, memory, compiler)
            if plan is None and is_marginal and self._misses[context] > _PATIENCE:
                everything = tuple((node.name,) for node in net if node.states)
                plan = self._general((context, None), net, everything, memory, compiler)
            query = Query(net, inputs, outputs=outputs, memory=memory)
            return plan or self._keep(special, Plan(query, compiler))

    def _general(
        self, key: Hashable, net: Network, outputs: Outputs, memory: int | None, compiler: Compiler
    ) -> Plan | None:
        """A plan for evidence on any variable, or else on any that has had some so far."""
        everywhere: dict[str, Kind] = {
            node.name: "soft" if node.is_continuous else "optional" for node in net
        }
        for is_whole, inputs in (True, everywhere | self._seen), (False, dict(self._seen)):
            if (key, is_whole) not in self._refused:
                most = TERMS_A_NODE * len(net)
                query = Query(net, inputs, {}, outputs, rows=1000, memory=memory, most_terms=most)
                try:
                    return self._keep(key, Plan(query, compiler))
                except Error:  # Too dear, or it needs parameters that the question itself does not.
                    self._refused.add((key, is_whole))
        return None

    def _recall(self, key: Hashable) -> Plan | None:
        if key in self._plans:
            self._plans.move_to_end(key)
        return self._plans.get(key)

    def _keep(self, key: Hashable, plan: Plan) -> Plan:
        self._plans[key] = plan
        if len(self._plans) > _KEPT:
            self._plans.popitem(last=False)
        return plan


_PLANS: weakref.WeakKeyDictionary[Network, Plans] = weakref.WeakKeyDictionary()


def plans_of(net: Network) -> Plans:
    return _PLANS.get(net) or _PLANS.setdefault(net, Plans())
