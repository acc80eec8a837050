"""The plans of one batch query, for the kinds of evidence that its data turns out to hold.

An input with no gaps cuts the network, and hard evidence is cheaper than soft. So unless the
kinds were declared, compiling waits for the data.
"""

import dataclasses
import threading
from typing import Any, TypeAlias

import numpy as np

from tacita.compiler import Compilation, Kind, Query, compile_query
from tacita.data import Batch
from tacita.errors import DataError, TooLarge
from tacita.inference.plan import Compiler, Plan, covers, kinds_in, widest

Kinds: TypeAlias = tuple[Kind, ...]

_ROWS = 100_000
"""The fewest rows that a circuit is expected to see in its life."""
_SPECIAL = 3
"""How many plans are fitted exactly to the data, before one with room for gaps is tried."""


class Variants:
    def __init__(
        self, query: Query, *, is_declared: bool, compiler: Compiler = compile_query
    ) -> None:
        self.query, self._compiler, self._is_declared = query, compiler, is_declared
        self._declared = tuple(query.inputs.values())
        self._plans: dict[Kinds, Plan] = {}
        self._refused: set[Kinds] = set()
        self._lock = threading.Lock()
        if is_declared or not query.inputs:
            self.general()
        else:
            # What is too large or unknown even for the easiest data is refused now.
            easiest: dict[str, Kind] = {
                name: "soft" if query.network[name].is_continuous else "observed"
                for name in query.inputs
            }
            Compilation(dataclasses.replace(query, inputs=easiest))

    def general(self) -> Plan:
        return self._compiled(self._declared, _ROWS)

    def first(self, batch: Batch, rows: int) -> Plan:
        """The plan for a call of `rows` rows that start with `batch`."""
        kinds = kinds_in(batch)
        if self._is_declared:
            return self._checked(batch, kinds, 0)
        if kinds in self._plans or len(self._plans) < _SPECIAL:
            return self._compiled(kinds, rows)
        known = [known for known in list(self._plans) if known != self._declared]
        if fitting := [other for other in known if covers(other, kinds)]:
            return self._plans[fitting[0]]
        return self._with_room(kinds, known, rows)

    def later(self, plan: Plan, batch: Batch, start: int, rows: int) -> Plan:
        """The plan for a later batch. It does not depend on which batches have run before it."""
        kinds = kinds_in(batch)
        if covers(plan.inputs.values(), kinds):
            return plan
        if self._is_declared:
            return self._checked(batch, kinds, start)
        return self._with_room(kinds, [tuple(plan.inputs.values())], rows)

    def _with_room(self, kinds: Kinds, others: list[Kinds], rows: int) -> Plan:
        """A plan for data that keeps changing: with gaps anywhere, if that is tractable."""
        roomy = tuple(widest("optional", *seen) for seen in zip(kinds, *others, strict=True))
        if roomy not in self._refused:
            try:
                return self._compiled(roomy, rows)
            except TooLarge:
                self._refused.add(roomy)
        return self._compiled(kinds, rows)

    def _checked(self, batch: Batch, kinds: Kinds, start: int) -> Plan:
        if kinds != self._declared:
            for position, (name, declared) in enumerate(self.query.inputs.items()):
                if widest(declared, found := kinds[position]) != declared:
                    row = start + int(np.argmin(batch.codes[position]))
                    fault = "holds likelihoods" if found == "soft" else f"is missing in row {row}"
                    raise DataError(
                        f"The input {name!r} {fault}, but was declared {declared!r}. "
                        f"Declare it {found!r}, or give `inputs` as a list."
                    )
        return self.general()

    def _compiled(self, kinds: Kinds, rows: int) -> Plan:
        if kinds not in self._plans:
            with self._lock:
                if kinds not in self._plans:
                    inputs = dict(zip(self.query.inputs, kinds, strict=True))
                    query = dataclasses.replace(self.query, inputs=inputs, rows=max(rows, _ROWS))
                    self._plans[kinds] = Plan(query, self._compiler)
        return self._plans[kinds]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
