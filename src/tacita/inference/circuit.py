"""A query compiled for batches."""

import dataclasses
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.compiler import LOG_EVIDENCE, Kind, Query
from tacita.compiler.relaxations import SOFT_TESTS
from tacita.data import open_source
from tacita.data.distinct import library_of
from tacita.errors import DataError, ImpossibleEvidenceWarning, listing
from tacita.inference.arguments import Evidence, Target, findings, joint, several
from tacita.inference.batches import run_source, thread_count
from tacita.inference.plan import GENERALITY
from tacita.inference.result import Result
from tacita.inference.units import units
from tacita.inference.variants import Variants
from tacita.ir import Cost, Program
from tacita.ir.scalar import Units
from tacita.model import Network


def compile(
    net: Network,
    inputs: Iterable[str] | Mapping[str, Kind] = (),
    outputs: Iterable[Target] = (),
    given: Evidence | None = None,
    threads: int | None = None,
    *,
    memory: int | None = None,
    tests: str = "hard",
    device: Any = "cpu",
) -> "Circuit":
    """Compile a query, to call on many rows.

    Args:
        inputs: The variables whose evidence varies by row. A list takes any evidence, and the
            circuit specialises to the data that it sees. A mapping declares each beforehand as
            "observed" (never missing), "optional" or "soft".
        outputs: The variables whose posteriors are wanted; a tuple stands for a joint.
        given: Evidence that is the same in every row. It counts in `log_evidence`.
        threads: By default, one for each core. The results do not depend on it.
        memory: The budget in bytes, by default half of the machine's.
        tests: "hard" for the paper's tests, or the name of a soft one: "linear" or "sigmoid".
        device: "cpu" is our own engine. Any other string, or a `torch.device`, means PyTorch.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> circuit = compile(net, inputs=["wet"], outputs=["rain"])
    >>> circuit({"wet": ["yes", None]})["rain"].round(3).tolist()
    [[0.333, 0.667], [0.8, 0.2]]
    """
    query = batch_query(net, inputs, outputs, given, memory)
    if tests != "hard":
        if tests not in SOFT_TESTS:
            raise DataError(f"`tests` is one of {listing(['hard', *SOFT_TESTS])}, not {tests!r}.")
        query = dataclasses.replace(query, relaxation=SOFT_TESTS[tests])
    if not (isinstance(device, str) and device == "cpu"):
        from tacita.torch import usable_device

        query = dataclasses.replace(query, device=usable_device(device))
        threads = 1 if threads is None else threads  # PyTorch has threads of its own.
    return Circuit(Variants(query, is_declared=isinstance(inputs, Mapping)), threads)


def batch_query(
    net: Network,
    inputs: Iterable[str] | Mapping[str, Kind],
    outputs: Iterable[Target],
    given: Evidence | None,
    memory: int | None,
) -> Query:
    """Check the arguments of `compile`. An input that is not declared is soft."""
    names = several(net, inputs)
    kinds: dict[str, Kind] = dict.fromkeys(names, "soft")
    if len(kinds) < len(names):
        raise DataError(f"The inputs name a variable twice: {listing(names)}.")
    for name, kind in inputs.items() if isinstance(inputs, Mapping) else ():
        if kind not in GENERALITY:
            raise DataError(f"The input {name!r} is declared {kind!r}, not {listing(GENERALITY)}.")
        kinds[name] = "soft" if net[name].is_continuous else kind
    fixed = findings(net, given)
    if both := [name for name in names if name in fixed]:
        raise DataError(f"{listing(both)} cannot be both an input and `given`. Leave one out.")
    targets = [
        joint(net, output) for output in ([outputs] if isinstance(outputs, str) else outputs)
    ]
    return Query(net.copy(), kinds, fixed, tuple(dict.fromkeys(targets)), memory=memory)


class Circuit:
    """A compiled query. It can be pickled, and called from several threads at once."""

    def __init__(self, variants: Variants, threads: int | None = None) -> None:
        thread_count(threads)
        self.threads = threads
        self._variants, self._query = variants, variants.query
        self._nodes = [self._query.network[name] for name in self._query.inputs]

    @property
    def network(self) -> Network:
        return self._query.network.copy()

    @property
    def inputs(self) -> list[str]:
        return list(self._query.inputs)

    @property
    def outputs(self) -> list[str | tuple[str, ...]]:
        return [names[0] if len(names) == 1 else names for names in self._query.outputs]

    @property
    def program(self) -> Program:
        """The operations for the most general evidence that the circuit takes."""
        return self._variants.general().program

    @property
    def cost(self) -> Cost:
        """The work of `program`. Evidence without gaps or likelihoods usually takes less."""
        return self._variants.general().cost

    def units(self, *, log_evidence: bool = False) -> Units:
        """`program` as the paper's scalar inputs, constants, adders, multipliers and testing units.

        Work on parameters alone is folded into constants. The input "A=yes" is the likelihood of
        that state. A continuous input has two units: its reading, or 0, and whether it has one.

        Args:
            log_evidence: Whether log Pr(e) is an output too. It is if the circuit has no other.

        >>> from tacita.examples import figure_3b
        >>> expanded = compile(figure_3b(), ["A"], ["B"]).units()
        >>> expanded.counts["test"], list(expanded.outputs)
        (2, ['B=no', 'B=yes'])
        """
        return units(self._query, self._variants.general(), log_evidence)

    def __call__(self, data: Any) -> Result:
        """The posteriors for each row of a data frame, a mapping of columns, or `Codes`."""
        if library_of(data) == "dask":
            from tacita.cluster import score

            return score(self, data)  # type: ignore[return-value]
        source = open_source(data, self._nodes)
        values = run_source(self._variants, source, self.threads)
        posteriors = {names: values[names] for names in self._query.outputs}
        log_evidence = values[LOG_EVIDENCE][:, 0]
        if len(rows := impossible_rows(log_evidence)):
            for posterior in posteriors.values():
                posterior[rows] = np.nan
        return Result(self._query.network, posteriors, log_evidence, source.frame)

    def __repr__(self) -> str:
        return f"<Circuit: {listing(self.inputs, 6)} -> {listing(self.outputs, 6)}>"

    def __str__(self) -> str:
        inputs, outputs = listing(self.inputs, 6), listing(self.outputs, 6)
        return f"Circuit from {inputs or 'no inputs'} to {outputs or 'log_evidence'}\n{self.cost}"


def impossible_rows(log_evidence: Floats) -> Ints:
    """The rows whose evidence has probability zero, with one warning if there are any."""
    if not len(log_evidence) or log_evidence.min() > -np.inf:
        return np.zeros(0, dtype=np.intp)
    (rows,) = np.nonzero(log_evidence == -np.inf)
    warnings.warn(
        f"{len(rows):,} of {len(log_evidence):,} rows have evidence of probability zero, so "
        f"they have no answer. Counting from 0, they are {listing(rows[:5].tolist())}"
        f"{' and more' * (len(rows) > 5)}.",
        ImpossibleEvidenceWarning,
        stacklevel=3,
    )
    return rows
