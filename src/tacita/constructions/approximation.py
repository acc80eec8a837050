"""Any continuous function as a query on a testing network (the paper's Section 4).

`survey` bounds the function, and `staircase` fits steps between the bounds. Here the steps become
nodes: Theorem 3 for each monotone piece, and a chain that passes on the piece which holds x.
"""

import dataclasses
import itertools
import math
import numbers

import numpy as np

from tacita.arrays import Floats
from tacita.constructions.construction import BINARY, Construction, add_inputs, add_step, numbered
from tacita.constructions.staircase import Slabs, Steps, staircase
from tacita.constructions.survey import MAX_SIZE, SPARE, RealFunction, Survey, values_at
from tacita.errors import ModelError
from tacita.model import Gate, Network, Selector
from tacita.model.testing import TIE

_CHECKS = 2**14
"""At how many random points the finished circuit is compared with the function."""
_ATTEMPTS = 6
_MISSES = 64
"""How many of the worst points join the grid for the next attempt, if there is one input."""

_COPY = np.eye(2)


def approximate(f: RealFunction, error: float = 0.01, arity: int = 1) -> Construction:
    """A testing network in which Pr(y = 1) is within `error` of `f`, for inputs from 0 to 1.

    `f` must be continuous and stay from 0 to 1. It is known only by samples, so a spike narrow
    enough to fall between all of them goes unseen. The network is compiled and compared with `f`
    at 16,384 fresh random points, and rebuilt from more samples if it fails at any.

    Args:
        f: Takes `arity` floats and returns one.
        error: The largest absolute error allowed. Size grows as (1 / error) ** arity.

    Raises:
        ModelError: If `f` leaves [0, 1], jumps, or cannot be matched.
        TooLarge: If the network would be, which is estimated before it is built.

    >>> q = approximate(lambda x: x * x, error=0.01)
    >>> q.compile()(q.evidence([0.3, 0.9]))["y"][:, 1].round(1).tolist()
    [0.1, 0.8]
    """
    _check_arguments(f, error, arity)
    survey = Survey(f, int(arity), float(error))
    random = np.random.default_rng(0)
    for _ in range(_ATTEMPTS):
        steps = staircase(survey.ticks, *survey.bounds(), survey.target)
        survey.check_size(math.log10(_nodes(steps)), MAX_SIZE, "nodes")
        q = _Assembly(arity).finish(steps)
        points = random.random((_CHECKS, arity))
        misses = np.abs(q.compile()(q.evidence(points))["y"][:, 1] - values_at(f, points.tolist))
        # An error that eats into the spare share hints at a larger one nearby.
        if misses.max() <= (1 - SPARE / 2) * error:
            object.__setattr__(q, "error", float(misses.max()))  # A copy would compile again.
            return q
        survey.include(points[np.argsort(-misses)[: 1 + _MISSES // arity**2]])
    raise ModelError(
        f"After {_ATTEMPTS} attempts the network still misses f by {misses.max():.3g} at "
        f"{points[misses.argmax()].round(6).tolist()}, against an error of {error:g}. f must be "
        "continuous, without narrow spikes, and give the same value each time."
    )


def _check_arguments(f: object, error: object, arity: object) -> None:
    if not callable(f):
        raise ModelError(f"approximate takes a function, such as lambda x: x * x, not {f!r}.")
    if not isinstance(error, numbers.Real) or not float(error) > 0:
        raise ModelError(f"`error` is a positive number, such as 0.01, not {error!r}.")
    if not isinstance(arity, numbers.Integral) or int(arity) < 1:
        raise ModelError(f"`arity` is how many inputs f takes, at least 1, not {arity!r}.")


def _nodes(function: Steps | Slabs) -> int:
    """About how many nodes it takes: one for each edge, and three for each monotone piece."""
    edges = [piece.edges for piece in function.monotone_pieces()]
    return len(np.unique(np.concatenate(edges))) + 3 * len(edges)


@dataclasses.dataclass(frozen=True)
class _Source:
    """A function's value, as Pr(1) in the row of `table` that the state of `node` picks.

    A constant has no node, and a single row.
    """

    node: str | None
    table: Floats


class _Assembly:
    """Turns a step function into nodes."""

    def __init__(self, arity: int) -> None:
        self._net = Network(name="approximation")
        self._inputs = add_inputs(self._net, numbered("x", arity))
        self._steps: dict[float, str] = {}
        self._serial = itertools.count(1)

    def finish(self, function: Steps | Slabs) -> Construction:
        source = self._function(function, len(self._inputs))
        self._net.add("y", BINARY, [source.node] if source.node else [], source.table)
        return Construction(self._net, self._inputs, ["y"])

    def _function(self, function: Steps | Slabs, arity: int) -> _Source:
        if isinstance(function, Slabs):
            slices = [self._function(part, arity - 1) for part in function.slices]
            return self._chain(self._inputs[arity - 1], function.edges.tolist(), slices)
        pieces = function.monotone_pieces()
        borders = [piece.edges[0] for piece in pieces[1:]]
        return self._chain(self._inputs[0], borders, list(map(self._monotone, pieces)))

    def _monotone(self, piece: Steps) -> _Source:
        """Theorem 3: a selector copies one of the steps, with the chance that is its height."""
        ends = np.stack([1 - piece.levels[[0, -1]], piece.levels[[0, -1]]], axis=1)
        steps = list(map(self._step, piece.edges.tolist()))
        if len(steps) < 2:
            return _Source(steps[0], ends) if steps else _Source(None, ends[0])
        number, heights = next(self._serial), np.diff(piece.levels)
        self._net.add(f"index{number}", range(len(steps)), cpt=heights / heights.sum())
        node = self._net.add(f"piece{number}", BINARY, [f"index{number}", *steps], Selector())
        return _Source(node.name, ends)

    def _step(self, edge: float) -> str:
        """The node for x1 ≥ `edge`. Its test settles it, so slices can share it at no cost."""
        if edge not in self._steps:
            name = f"step{len(self._steps) + 1}"
            self._steps[edge] = add_step(
                self._net, name, self._inputs[0], log_odds=_switch_at(edge)
            )
        return self._steps[edge]

    def _chain(self, x: str, borders: list[float], sources: list[_Source]) -> _Source:
        """Figure 6: each link takes the next source if x has reached it, and else the last link."""
        last = sources[0]
        for border, source in zip(borders, sources[1:], strict=True):
            parents = [x, *dict.fromkeys(s.node for s in (last, source) if s.node)]
            above, below = _spread(source, parents), _spread(last, parents)
            gate = Gate({x: 1}, above=above, below=below, log_odds=_switch_at(border))
            link = self._net.add(f"link{next(self._serial)}", BINARY, parents, gate)
            last = _Source(link.name, _COPY)
        return last


def _switch_at(x: float) -> float:
    """The log-odds of a test that passes from `x` on. A tie just below it must not pass."""
    return math.log(x) - math.log1p(-x) + TIE


def _spread(source: _Source, parents: list[str]) -> Floats:
    """A source's table as a CPT over `parents`, of which it depends on one at most."""
    shape = [2 if parent == source.node else 1 for parent in parents]
    return np.broadcast_to(source.table.reshape(*shape, 2), (2,) * (len(parents) + 1))
