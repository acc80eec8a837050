"""CPTs whose parents act independently, so that their size is linear in the parents."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, ClassVar, Literal, Self

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.errors import ModelError
from tacita.model.cpt import (
    CPT,
    Domain,
    Family,
    check_probabilities,
    check_size,
    distributions,
    left_out,
    numbers,
    spread,
)


class NoisyOr(CPT):
    """Pr(false | u) = (1 − leak) Π (1 − strengths[i]) over the parents that are true.

    The node and its parents are binary, and the second state is "true".

    >>> NoisyOr([0.5, 0.75]).table()[..., 1].tolist()
    [[0.0, 0.75], [0.5, 0.875]]
    """

    domains: ClassVar[dict[str, Domain]] = {"strengths": "probability", "leak": "probability"}
    strengths: Floats
    leak: Floats

    def __init__(self, strengths: Any = None, leak: float | None = 0.0) -> None:
        self._set(strengths=numbers(strengths, "the strengths"), leak=numbers(leak, "the leak"))

    def bind(self, family: Family) -> Self:
        if set(family.shape) != {2}:
            raise ModelError("a noisy-or and its parents must be binary. Use NoisyMax for more.")
        _check_has_parents(self, family)
        check_probabilities(self.strengths, "`strengths`")
        check_probabilities(self.leak, "`leak`")
        return self._changed(
            strengths=spread(self.strengths, (len(family.parents),), "`strengths`"),
            leak=spread(self.leak, (), "`leak`"),
        )

    def table(self) -> Floats:
        check_size((2,) * (self.strengths.size + 1))
        with np.errstate(divide="ignore"):
            links = [np.array([0, np.log1p(-strength)]) for strength in self.strengths]
            return _conjunction(links, np.log1p(-self.leak))[..., ::-1]


class _PerParent(CPT):
    """A CPT with one block of numbers for each parent, held end to end in one array."""

    sizes: tuple[int, ...] | None
    """How many states each parent has, once that is known."""

    def _join(self, blocks: Any, ndim: int, what: str) -> Floats:
        if blocks is None:
            self._set(sizes=None)
            return numbers(None, what)
        if isinstance(blocks, np.ndarray) and blocks.ndim == ndim + 1:
            self._set(sizes=(blocks.shape[1],) * len(blocks))
            return numbers(blocks, what).reshape(-1, *blocks.shape[2:])
        parts = [numbers(block, what) for block in blocks] if isinstance(blocks, Iterable) else []
        if not parts or any(p.ndim != ndim or p.shape[1:] != parts[0].shape[1:] for p in parts):
            each = "a number" if ndim == 1 else "a row"
            raise ModelError(f"{what} needs, for each parent, {each} for each of its states.")
        self._set(sizes=tuple(map(len, parts)))
        return np.concatenate(parts)

    def _sizes_for(self, family: Family, what: str) -> tuple[int, ...]:
        _check_has_parents(self, family)
        if self.sizes not in (None, family.parent_shape):
            raise ModelError(
                f"{what} is for parents with {self.sizes} states, but they have "
                f"{family.parent_shape}. List the parents' entries in the parents' order."
            )
        return self.sizes or family.parent_shape

    def by_parent(self, values: Floats) -> list[Floats]:
        """Split one of this CPT's arrays into a block for each parent."""
        return np.split(values, np.cumsum(self.sizes or ())[:-1])


class NoisyAnd(_PerParent):
    """Pr(true | u) = Π passes[i][u_i], for a binary node whose second state is "true".

    Give `log_passes` where the numbers are too small for a float. Both are held flat, parent
    after parent; `by_parent` splits them.

    >>> NoisyAnd([[0.5, 1], [0, 1]]).table()[..., 1].tolist()
    [[0.0, 0.5], [0.0, 1.0]]
    """

    domains: ClassVar[dict[str, Domain]] = {"log_passes": "log_probability"}
    passes: Floats
    log_passes: Floats

    def __init__(self, passes: Any = None, *, log_passes: Any = None) -> None:
        if passes is not None and log_passes is not None:
            raise ModelError("Give passes or log_passes, not both.")
        if log_passes is None:
            passes = self._join(passes, 1, "`passes`")
            check_probabilities(passes, "`passes`")
            with np.errstate(divide="ignore"):
                log_passes = np.asarray(np.log(passes))
        else:
            log_passes = self._join(log_passes, 1, "`log_passes`")
            passes = np.asarray(np.exp(np.minimum(log_passes, 0)))
        self._set(passes=passes, log_passes=log_passes)

    def bind(self, family: Family) -> Self:
        if len(family.states) != 2:
            raise ModelError("a noisy-and must be binary.")
        if (self.log_passes > 0).any():
            raise ModelError("`log_passes` are logarithms of probabilities, so at most 0.")
        if ((self.log_passes < -1e11) & (self.log_passes > -np.inf)).any():
            raise ModelError("`log_passes` below -1e11 lose their digits. Write -inf for never.")
        sizes = self._sizes_for(family, "`passes`")
        return self._changed(
            sizes=sizes,
            passes=spread(self.passes, (sum(sizes),), "`passes`"),
            log_passes=spread(self.log_passes, (sum(sizes),), "`passes`"),
        )

    def with_parameters(self, **arrays: Floats) -> Self:
        logs = arrays.get("log_passes", self.log_passes)
        passes = np.where(logs == self.log_passes, self.passes, np.exp(logs))
        return super().with_parameters(log_passes=logs, passes=passes)

    def table(self) -> Floats:
        check_size((*(self.sizes or ()), 2))
        return _conjunction(self.by_parent(self.log_passes), np.zeros(()))


class NoisyMax(_PerParent):
    """The graded noisy-or: each parent and the leak draw a state, and the most severe wins.

    Args:
        strengths: For each parent, a (parent states, states) array whose row is the distribution
            of the state which that parent alone would cause. Held flat; `by_parent` splits it.
        leak: The distribution with no cause at all. By default, surely the mildest state.
        severe: Which end of the node's states is the most severe.
    """

    domains: ClassVar[dict[str, Domain]] = {"strengths": "rows", "leak": "rows"}
    strengths: Floats
    leak: Floats
    severe: Literal["first", "last"]

    def __init__(
        self, strengths: Any = None, leak: Any = 0.0, *, severe: Literal["first", "last"] = "last"
    ) -> None:
        if severe not in ("first", "last"):
            raise ModelError(f"`severe` is 'first' or 'last', not {severe!r}.")
        strengths = self._join(strengths, 2, "`strengths`")
        self._set(strengths=strengths, leak=numbers(leak, "the leak"), severe=severe)

    def bind(self, family: Family) -> Self:
        sizes = self._sizes_for(family, "`strengths`")
        if left_out(self.strengths):
            strengths = np.full((sum(sizes), len(family.states)), np.nan)
        else:
            blocks = zip(
                self.by_parent(self.strengths), family.parents, family.parent_states, strict=True
            )
            strengths = np.concatenate(
                [
                    distributions(block, Family(family.states, (name,), (states,)), "`strengths`")
                    for block, name, states in blocks
                ]
            )
            if np.array_equal(strengths, self.strengths, equal_nan=True):
                strengths = self.strengths
        leak = self.leak
        if leak.ndim == 0 and leak == 0:
            leak = (self.severity(len(family.states)) == 0).astype(float)
        leak = distributions(leak, Family(family.states, (), ()), "`leak`")
        return self._changed(sizes=sizes, strengths=strengths, leak=leak)

    def severity(self, states: int) -> Ints:
        """The rank of each state, from 0 for the mildest."""
        return np.arange(states)[:: 1 if self.severe == "last" else -1]

    def table(self) -> Floats:
        states = self.strengths.shape[-1]
        check_size((*(self.sizes or ()), states))
        order = self.severity(states)
        so_far = self.leak[order]
        for block in self.by_parent(self.strengths[:, order]):
            # The maximum is s if the new draw is s and none before was worse, or the reverse.
            milder = np.cumsum(block, axis=-1) - block
            before = so_far[..., None, :]
            so_far = np.cumsum(before, axis=-1) * block + before * milder
        return so_far[..., order]


def _check_has_parents(cpt: CPT, family: Family) -> None:
    if not family.parents:
        raise ModelError(f"a {type(cpt).__name__} needs parents. Give a root a plain table.")


def _conjunction(links: list[Floats], log_base: Floats) -> Floats:
    """[Pr(some link fails), Pr(all pass)] for each instantiation, from each link's log passes."""
    logs = reduce(np.add.outer, links, log_base)
    return np.stack([0.0 - np.expm1(logs), np.exp(logs)], axis=-1)
