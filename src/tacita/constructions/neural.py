"""A neural network with step activations, as a testing network (the paper's Section 5).

For inputs that are 0 or 1, a noisy-and can have Pr(h | x) proportional to exp(x·w). Testing that
belief against a threshold is then testing x·w + b ≥ 0. Everything is held in logs, since the
probabilities are far too small for a float.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tacita.arrays import Floats
from tacita.constructions.construction import BINARY, Construction, add_inputs, add_step, numbered
from tacita.errors import ModelError, TooLarge
from tacita.model import Network, NoisyAnd, Selector

MAX_WEIGHTS = 2**24
"""The most weights that `from_neural` takes."""

_HEADROOM = 1.0
"""A neuron's belief is at most exp(−this). Below ½, a log loses nothing on its way to log-odds."""


def from_neural(
    weights: Iterable[ArrayLike],
    biases: Iterable[ArrayLike],
    last: Literal["step", "softmax"] = "step",
) -> Construction:
    """The testing network that computes what a feed-forward network of step neurons does.

    Inputs and activations are 0 or 1, and a neuron fires when x·w + b ≥ 0. A sum that falls
    short by less than about 1e-10 is a tie, and fires.

    Args:
        weights: For each layer, an (inputs, outputs) array.
        biases: For each layer, an (outputs,) array.
        last: With "step", the outputs are the last neurons, y1, y2, ... With "softmax", the one
            output is `class`, whose posterior over 0, 1, ... is the last layer's softmax.

    >>> xor = from_neural([[[1, 1], [1, 1]], [[1], [-1]]], [[-1, -2], [-1]])
    >>> xor.compile()(xor.evidence([[0, 0], [0, 1], [1, 0], [1, 1]]))["y1"][:, 1].tolist()
    [0.0, 1.0, 1.0, 0.0]
    """
    if last not in ("step", "softmax"):
        raise ModelError(f"The last layer is 'step' or 'softmax', not {last!r}.")
    *hidden, final = _layers(weights, biases)
    net = Network(name="neural network")
    inputs = below = add_inputs(net, numbered("x", len([*hidden, final][0][0])))
    for depth, layer in enumerate(hidden, 1):
        below = _add_neurons(net, below, *layer, prefix=f"a{depth}_")
    if last == "step":
        return Construction(net, inputs, _add_neurons(net, below, *final, prefix="y"))
    _add_softmax(net, below, *final)
    return Construction(net, inputs, ["class"], {"chosen": 1})


def _add_neurons(
    net: Network, below: list[str], weights: Floats, biases: Floats, prefix: str
) -> list[str]:
    names = numbered(prefix, len(biases))
    for name, w, b in zip(names, weights.T, biases, strict=True):
        log_passes, log_odds = _neuron(w, b)
        net.add(f"h_{name}", BINARY, below, NoisyAnd(log_passes=log_passes))
        add_step(net, name, f"h_{name}", log_odds=log_odds)
    return names


def _neuron(w: Floats, b: float) -> tuple[Floats, float]:
    """The (inputs, 2) log passes and the threshold's log-odds of one neuron."""
    # Ties have an absolute width, so small weights are scaled up. A power of two is exact.
    _, exponent = np.frexp(np.abs(w).max() or abs(b))
    with np.errstate(over="ignore"):
        w, b = np.ldexp(w, max(-exponent, 0)), np.ldexp(b, max(-exponent, 0))
    log_passes = np.stack([np.minimum(-w, 0), np.minimum(w, 0)], axis=1)
    log_passes[0] -= _HEADROOM
    # A neuron that never fires needs a threshold above its largest belief, but still below 1.
    log_threshold = min(-(b + np.maximum(w, 0).sum()) - _HEADROOM, -0.75 * _HEADROOM)
    return log_passes, log_threshold - np.log1p(-np.exp(log_threshold))


def _add_softmax(net: Network, below: list[str], weights: Floats, biases: Floats) -> None:
    """Given that the noisy-and which `class` selects is true, Pr(class) ∝ exp(x·w + b)."""
    # A softmax ignores what all classes share, so each input's best class can pass for sure.
    log_passes = np.zeros((len(biases), len(below), 2))
    log_passes[:, :, 1] = (weights - weights.max(axis=1, keepdims=True)).T
    log_passes[:, 0] += (biases - biases.max())[:, None]
    classes = range(len(biases))
    for c in classes:
        net.add(f"h_class{c}", BINARY, below, NoisyAnd(log_passes=log_passes[c]))
    net.add("class", classes, cpt=np.full(len(classes), 1 / len(classes)))
    net.add("chosen", BINARY, ["class", *(f"h_class{c}" for c in classes)], Selector())


def _layers(
    weights: Iterable[ArrayLike], biases: Iterable[ArrayLike]
) -> list[tuple[Floats, Floats]]:
    """Each layer's weights and biases, once their shapes are known to chain."""
    matrices, vectors = _arrays(weights, "weights", 2), _arrays(biases, "biases", 1)
    if len(matrices) != len(vectors) or not matrices:
        raise ModelError(
            f"There are {len(matrices)} weight matrices and {len(vectors)} bias vectors. "
            "Give one of each for every layer."
        )
    hint = "Weights are (inputs, outputs), so transpose those of a torch.nn.Linear."
    for i, (w, b) in enumerate(zip(matrices, vectors, strict=True)):
        if i and len(w) != len(vectors[i - 1]):
            raise ModelError(
                f"weights[{i}] has shape {w.shape}, so takes {len(w)} inputs, but the layer "
                f"before it has {len(vectors[i - 1])} outputs. {hint}"
            )
        if w.shape[1] != len(b):
            raise ModelError(
                f"weights[{i}] has shape {w.shape}, so {w.shape[1]} outputs, but biases[{i}] "
                f"has {len(b)}. {hint}"
            )
    return list(zip(matrices, vectors, strict=True))


def _arrays(layers: Iterable[ArrayLike], what: str, axes: int) -> list[Floats]:
    shape = "(inputs, outputs)" if axes == 2 else "(outputs,)"
    expected = f"`{what}` is a list that holds an {shape} array of numbers for each layer"
    try:
        arrays = [np.asarray(layer, dtype=np.float64) for layer in layers]
    except (TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{expected} ({error}).") from None
    if (count := sum(array.size for array in arrays)) > MAX_WEIGHTS:
        raise TooLarge(
            f"The network has {count:,} {what}, and the limit is {MAX_WEIGHTS:,}. "
            "Use narrower layers."
        )
    for i, array in enumerate(arrays):
        if array.ndim != axes or not array.size:
            raise ModelError(f"{expected}, but {what}[{i}] has shape {array.shape}.")
        if not np.isfinite(array).all():
            place = np.argwhere(~np.isfinite(array))[0].tolist()
            raise ModelError(
                f"{what}[{i}]{place} is {array[tuple(place)]}. All must be finite numbers."
            )
    return arrays
