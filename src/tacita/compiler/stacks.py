"""Tests that run as one vector operation, and the beliefs that they compare."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tacita.ir import Builder, Value, ops
from tacita.ir.ops import Unary
from tacita.model import Node
from tacita.model.testing import TIE


class Stack(ABC):
    """The tests of some nodes, end to end. A value that nothing uses costs nothing.

    Attributes:
        places: Where each node's tests lie: one for a gate, else one for each parent state.
        log_odds: The thresholds.
    """

    def __init__(self, builder: Builder, nodes: Sequence[Node], log_odds: Sequence[Value]) -> None:
        self.builder, self.nodes = builder, nodes
        self.log_odds = builder.concat(log_odds)
        self.size = builder.size(self.log_odds)
        end = 0
        self.places = [slice(end, end := end + builder.size(value)) for value in log_odds]

    @abstractmethod
    def passed(self) -> Value:
        """1 where the belief reaches its threshold, ties included, and else 0."""

    @abstractmethod
    def belief(self) -> Value:
        """The probability that each test looks at."""

    @abstractmethod
    def belief_log_odds(self) -> Value: ...

    @abstractmethod
    def margin(self) -> Value:
        """How far each belief is above its threshold, on a logarithmic scale."""

    def _lowered(self) -> Value:
        """The thresholds' log-odds, lowered so that ties pass."""
        return self.builder.subtract(self.log_odds, self.builder.constant(TIE))

    def _log_share(self, sign: int) -> Value:
        """The log of each lowered threshold, or of its complement."""
        b = self.builder
        return b.apply(Unary.LOG_SIGMOID, b.multiply(self._lowered(), b.constant(sign)))


class WeightStack(Stack):
    """Beliefs given by the weight for each tested state and the weight against it."""

    def __init__(
        self,
        builder: Builder,
        nodes: Sequence[Node],
        log_odds: Sequence[Value],
        weights: tuple[Value, Value],
    ) -> None:
        super().__init__(builder, nodes, log_odds)
        self._for, self._against = weights
        thresholds = [builder.ops[value] for value in set(log_odds)]
        self._is_below_one = all(
            isinstance(op, ops.Constant) and op.values.max() < math.inf for op in thresholds
        )

    def passed(self) -> Value:
        # for / against ≥ T / (1 − T), multiplied out, so that a row takes no logs.
        b = self.builder
        if self._is_below_one:
            return b.test(self._for, b.scale(self._against, b.apply(Unary.EXP, self._lowered())))
        threshold, rest = (b.apply(Unary.EXP, self._log_share(sign)) for sign in (1, -1))
        return b.test(b.multiply(self._for, rest), b.multiply(self._against, threshold))

    def belief(self) -> Value:
        return self.builder.divide(self._for, self.builder.add(self._for, self._against))

    def belief_log_odds(self) -> Value:
        b = self.builder
        return b.subtract(b.apply(Unary.LOG, self._for), b.apply(Unary.LOG, self._against))

    def margin(self) -> Value:
        return self.builder.subtract(self.belief_log_odds(), self.log_odds)


class LogStack(Stack):
    """Beliefs given by the log of the tested state's probability, or with `sign` −1 the other's."""

    def __init__(
        self,
        builder: Builder,
        nodes: Sequence[Node],
        log_odds: Sequence[Value],
        logs: Value,
        sign: int,
    ) -> None:
        super().__init__(builder, nodes, log_odds)
        self._logs, self._sign = logs, sign

    def passed(self) -> Value:
        return self.builder.test(*(self._logs, self._log_share(self._sign))[:: self._sign])

    def belief(self) -> Value:
        return self.builder.apply(Unary.EXP, self._logs) if self._sign > 0 else self._other()

    def belief_log_odds(self) -> Value:
        logs = self._logs, self.builder.apply(Unary.LOG, self._other())
        return self.builder.subtract(*logs[:: self._sign])

    def margin(self) -> Value:
        return self.builder.subtract(*(self._logs, self._log_share(self._sign))[:: self._sign])

    def _other(self) -> Value:
        return self.builder.negate(self.builder.apply(Unary.EXPM1, self._logs))
