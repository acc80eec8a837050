"""The answers for a batch of rows."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tacita.arrays import Floats
from tacita.errors import UnknownVariable, listing
from tacita.model import Network


class Result(Mapping[Any, Floats]):
    """The posterior of each output, as (rows, states), or (rows, states, states, ...) for a joint.

    Attributes:
        log_evidence: log Pr(e) for each row. It is −inf in a row that is impossible, and that
            row's posteriors are NaN.
    """

    def __init__(
        self,
        net: Network,
        posteriors: Mapping[tuple[str, ...], Floats],
        log_evidence: Floats,
        frame: Callable[[Mapping[str, Floats]], Any],
    ) -> None:
        self._net, self._posteriors, self._frame = net, posteriors, frame
        self.log_evidence = log_evidence

    def __getitem__(self, output: Any) -> Floats:
        names = tuple(output) if isinstance(output, tuple | list) else (output,)
        if names not in self._posteriors:
            raise UnknownVariable(
                f"{output!r} is not among the circuit's outputs ({listing(self)}). "
                "List it in `outputs` when you compile."
            )
        shape = [self._net[name].size for name in names]
        return self._posteriors[names].reshape(len(self.log_evidence), *shape)

    def __iter__(self) -> Iterator[Any]:
        return (names[0] if len(names) == 1 else names for names in self._posteriors)

    def __len__(self) -> int:
        return len(self._posteriors)

    def columns(self) -> dict[str, Floats]:
        """Each probability as a column, named like `A=yes`, or `D=no,E=yes` for a joint."""
        columns: dict[str, Floats] = {}
        for names, values in self._posteriors.items():
            labels = ([f"{name}={state}" for state in self._net[name].states] for name in names)
            columns.update(zip(map(",".join, itertools.product(*labels)), values.T, strict=True))
        return columns

    def to_frame(self, *, log_evidence: bool = False) -> Any:
        """`columns` as the kind of data frame that went in, with its index, or else as pandas.

        `log_evidence` is a last column if asked for, or if the circuit has no other output.
        """
        columns = self.columns()
        if log_evidence or not columns:
            columns["log_evidence"] = self.log_evidence
        return self._frame(columns)

    def __repr__(self) -> str:
        return f"<Result: {len(self.log_evidence):,} rows of {listing(self) or 'log_evidence'}>"
