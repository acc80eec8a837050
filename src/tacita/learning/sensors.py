"""EM for continuous leaves.

A Student-t is a normal whose precision is scaled, for each reading, by a hidden gamma variable.
Its expectation (df + 1) / (df + z²) weighs the reading, so outliers count for almost nothing.
A Gaussian is the case in which every such weight is 1.
"""

import numpy as np

from tacita.arrays import Bools, Floats
from tacita.compiler.parts import Parts
from tacita.compiler.sensors import density
from tacita.ir import Value
from tacita.ir.ops import Unary
from tacita.model import Node

STATISTICS = 5
DF = 0.5, 1000.0
"""The degrees of freedom that are searched. Beyond them a Student-t is normal for any purpose."""
_GRID = np.geomspace(*DF, 4001)


def reached(parts: Parts) -> list[Node]:
    """The sensors with readings and with something to learn."""
    nodes = (parts.graph.nodes[x] for x in sorted(parts.graph.findings))
    return [node for node in nodes if node.is_continuous and node.cpt in parts.query.free]


def densities(parts: Parts, node: Node) -> Value:
    """The value that the compiler made for a sensor, since a builder writes nothing twice."""
    return density(parts, parts.graph.number[node.name]).value


def statistics(parts: Parts, node: Node, slopes: Value) -> Value:
    """For each parent state, the expected sums of 1, u, u·z, u·z² and log u − u.

    Here z is a reading's standard score, u its weight, and `slopes` the score's derivative by
    the `densities`.
    """
    b = parts.builder
    reading, present = parts.evidence.reading(parts.graph.number[node.name])
    mean, scale, *df = (parts.parameters.value(node, name) for name in node.cpt.parameters)
    shares = b.multiply(b.multiply(slopes, densities(parts, node)), present)
    z = b.divide(b.multiply(b.subtract(reading, mean), present), scale)
    u = excess = b.constant(1)
    if df:
        u = b.divide(b.add(df[0], u), b.multiply(z, z, onto=df[0]))
        excess = b.subtract(b.apply(Unary.LOG, u), u)
    weighted = b.multiply(shares, u)
    moment = b.multiply(weighted, z)
    sums = [shares, weighted, moment, b.multiply(moment, z), b.multiply(shares, excess)]
    return b.sum_over_rows(b.concat(sums))


def improved(arrays: list[Floats], mean_is_free: Bools, sums: Floats, few: float) -> list[Floats]:
    """A sensor's flat arrays after a step of EM, whether or not each entry is free.

    Args:
        sums: Its `statistics`.
        few: A parent state with less weight than this keeps its scale, which would collapse.
    """
    mean, scale, *df = arrays
    count, weight, first, second, excess = sums.reshape(STATISTICS, -1)
    move = mean_is_free * first / np.maximum(weight, 1e-300)
    squares = np.maximum(second - move * first, 0) / np.maximum(count, few)
    rescaled = np.where(count < few, scale, scale * np.sqrt(squares))
    result = [mean + move * scale, rescaled]
    if df:
        goal = _gap((df[0] + 1) / 2) - 1 - excess / np.maximum(count, few)
        solved = np.exp(np.interp(-goal, -_gap(_GRID / 2), np.log(_GRID)))
        result.append(np.where(count < few, df[0], solved))
    return result


def _gap(x: Floats) -> Floats:
    """log x − ψ(x), which falls from ∞ to 0."""
    from scipy.special import digamma

    return np.asarray(np.log(x) - digamma(x))
