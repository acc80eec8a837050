"""The noisy-or classifier of the paper's Figure 3(a)."""

from collections.abc import Iterable, Mapping

from tacita.constructions.construction import BINARY, Construction, add_inputs, add_step, numbered
from tacita.errors import ModelError
from tacita.model import Network, NoisyOr


def noisy_or_classifier(
    strengths: Iterable[float | None] | Mapping[str, float | None],
    threshold: float | None = 0.5,
    leak: float | None = 0.0,
) -> Construction:
    """A classifier whose output `y` is 1 if Pr(h | inputs) ≥ `threshold`, for a noisy-or `h`.

    Args:
        strengths: For each input, the chance that it alone causes `h`. A mapping names the
            inputs, which are otherwise x1, x2, ... Any number may be None, for `fit` to learn.
        leak: The chance of `h` when every input is 0.

    >>> q = noisy_or_classifier([0.5, 0.5, 0.2], threshold=0.75)
    >>> q.compile()(q.evidence([[1, 1, 0], [1, 0, 1]]))["y"][:, 1].tolist()
    [1.0, 0.0]
    """
    if not isinstance(strengths, Mapping) and isinstance(strengths, Iterable):
        values = list(strengths)
        strengths = dict(zip(numbered("x", len(values)), values, strict=True))
    if not isinstance(strengths, Mapping) or not strengths:
        raise ModelError(f"Give one strength for each input, like [0.9, 0.4], not {strengths!r}.")
    if taken := sorted({"h", "y"}.intersection(strengths)):
        raise ModelError(f"The classifier has its own node {taken[0]!r}. Rename that input.")
    net = Network(name="noisy-or classifier")
    inputs = add_inputs(net, list(strengths))
    net.add("h", BINARY, inputs, NoisyOr(list(strengths.values()), leak))
    return Construction(net, inputs, [add_step(net, "y", "h", threshold=threshold)])
