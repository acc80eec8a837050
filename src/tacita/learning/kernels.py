"""The work around the circuit in a training step, which NumPy would take longer to start."""

import math
from typing import Any, NamedTuple

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.jit import bare_kernel, routine

LIMIT = 30.0
"""How far logits reach, so that no learned probability rounds to 0 or 1."""


class Links(NamedTuple):
    """How unconstrained numbers become entries of the parameter vector.

    Attributes:
        places: Each number's place in the vector.
        starts: Where the numbers of each row of a table start, and where the last row's end.
        shares: The probability that each row's known entries leave to the others.
        ends: Where the numbers for probabilities, log-probabilities and positive values end.
            The rest are used as they are.
    """

    places: Ints
    starts: Ints
    shares: Floats
    ends: Ints


@bare_kernel
def constrain(links: Links, numbers: Floats, vector: Floats) -> None:
    places, starts, shares, ends = links
    for row in range(len(shares)):
        start, stop = starts[row], starts[row + 1]
        top, total = -math.inf, 0.0
        for i in range(start, stop):
            top = max(top, numbers[i])
        for i in range(start, stop):
            vector[places[i]] = math.exp(max(numbers[i] - top, -LIMIT))
            total += vector[places[i]]
        for i in range(start, stop):
            vector[places[i]] *= shares[row] / total
    for i in range(starts[-1], ends[0]):
        vector[places[i]] = 1 / (1 + math.exp(-min(max(numbers[i], -LIMIT), LIMIT)))
    for i in range(ends[0], ends[1]):
        x = numbers[i]
        vector[places[i]] = x if x <= -1 else -math.exp(-1 - min(x, LIMIT))
    for i in range(ends[1], ends[2]):
        vector[places[i]] = math.exp(min(max(numbers[i], -600.0), 600.0))
    for i in range(ends[2], len(places)):
        vector[places[i]] = numbers[i]


@bare_kernel
def pull_back(links: Links, vector: Floats, slopes: Floats, prior: float, out: Floats) -> None:
    """The gradient by the numbers, from that by the vector, with `prior` pseudo-counts added."""
    places, starts, shares, ends = links
    for row in range(len(shares)):
        total = 0.0
        for i in range(starts[row], starts[row + 1]):
            out[i] = vector[places[i]] * slopes[places[i]] + prior
            total += out[i]
        for i in range(starts[row], starts[row + 1]):
            out[i] -= total * vector[places[i]] / shares[row]
    for i in range(starts[-1], ends[0]):
        p = vector[places[i]]
        out[i] = p * (1 - p) * slopes[places[i]] + prior * (1 - 2 * p)
    for i in range(ends[0], ends[1]):
        out[i] = slopes[places[i]] * min(-vector[places[i]], 1.0)
    for i in range(ends[1], ends[2]):
        out[i] = slopes[places[i]] * vector[places[i]]
    for i in range(ends[2], len(places)):
        out[i] = slopes[places[i]]


@bare_kernel
def adam(
    numbers: Floats, slopes: Floats, moments: Floats, gains: Floats, rate: float, step: int
) -> None:
    """One step uphill, by Kingma and Ba's rule. `step` counts from 1."""
    first, second = moments[0], moments[1]
    rate *= math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
    for i in range(len(numbers)):
        # The tiny terms keep the moments of an idle number from becoming slow subnormals.
        first[i] = 0.9 * first[i] + 0.1 * slopes[i] + 1e-100
        second[i] = 0.99 * second[i] + 0.01 * slopes[i] * slopes[i] + 1e-100
        numbers[i] += rate * gains[i] * first[i] / (math.sqrt(second[i]) + 1e-8)


@routine
def _next(state: int) -> int:
    """Knuth's linear congruential generator. Its high bits are good enough for noise."""
    return state * 6364136223846793005 + 1442695040888963407


@routine
def _below(state: int, bound: int) -> int:
    return ((state >> 33) & 0x7FFFFFFF) * bound >> 31


@bare_kernel
def draw_rows(ends: Floats, offset: float, seed: int, out: Ints) -> None:
    """Shuffle the rows found at even steps along `ends`, the running shares of their weights."""
    row, step = 0, 1 / len(out)
    for i in range(len(out)):
        while row < len(ends) - 1 and ends[row] < (i + offset) * step:
            row += 1
        seed = _next(seed)
        place = _below(seed, i + 1)
        out[i] = out[place]
        out[place] = row


@bare_kernel
def gather(table: Any, picks: Ints, out: Any) -> None:
    """Copy some of the (rows, columns) of `table` into the first (columns, rows) of `out`."""
    for first in range(0, len(picks), 16):
        some = picks[first : first + 16]
        for column in range(table.shape[1]):
            cells = out[column, first:]
            for i in range(len(some)):
                cells[i] = table[np.uint64(some[i]), column]  # Unsigned, it needs no sign check.


@bare_kernel
def swap_cells(out: Any, bounds: Ints, share: float, seed: int) -> None:
    """Give about `share` of the rows another row's value, for each input's run of columns."""
    rows = out.shape[1]
    for i in range(len(bounds)):
        for _ in range(round(share * rows / 2)):
            seed = _next(seed)
            one = _below(seed, rows)
            seed = _next(seed)
            other = _below(seed, rows)
            for column in range(bounds[i, 0], bounds[i, 1]):
                out[column, one], out[column, other] = out[column, other], out[column, one]


@bare_kernel
def fill_noise(out: Floats, draws: Floats, scale: float, seed: int) -> None:
    """Fill each column with a random stretch of `draws`, which is far quicker than drawing."""
    for column in range(out.shape[0]):
        seed = _next(seed)
        start = _below(seed, len(draws) - out.shape[1])
        for row in range(out.shape[1]):
            out[column, row] = scale * draws[start + row]


@bare_kernel
def follow_spreads(sums: Floats, rows: int, pace: float, spreads: Floats) -> None:
    """Move each spread toward the deviation given by a batch's sums and sums of squares."""
    for i in range(len(spreads)):
        mean = sums[i] / rows
        deviation = math.sqrt(max(sums[len(spreads) + i] / rows - mean * mean, 0.0))
        spreads[i] += pace * (max(deviation, 1e-4) - spreads[i])


@bare_kernel
def sharpen(spreads: Floats, of_neurons: Bools, width: float, out: Floats) -> None:
    """1 / the width of each test.

    A neuron's stays fixed, and it hardens as its weights grow. If the width followed them, they
    would grow without end.
    """
    for i in range(len(spreads)):
        out[i] = 1 / (max(0.05, 0.02 * spreads[i]) if of_neurons[i] else width * spreads[i])
