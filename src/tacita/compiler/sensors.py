"""The density of a continuous reading, for each state of its parents."""

import math

from tacita.compiler.factor import Factor
from tacita.compiler.parts import Parts
from tacita.ir import Builder, Value
from tacita.ir.ops import Unary
from tacita.model import Gaussian


def density(parts: Parts, x: int) -> Factor:
    """A sensor's likelihood. It is 1 in rows with no reading."""
    b, node = parts.builder, parts.graph.nodes[x]
    reading, present = parts.evidence.reading(x)
    mean, scale, *df = (parts.parameters.value(node, name) for name in node.cpt.parameters)
    z = b.divide(b.multiply(b.subtract(reading, mean), present), scale)
    squared = b.multiply(z, z)
    log = _normal(b, squared) if isinstance(node.cpt, Gaussian) else _student(b, squared, *df)
    log = b.multiply(b.subtract(log, b.apply(Unary.LOG, scale)), present)
    factor = Factor(b.apply(Unary.EXP, log), parts.graph.parents[x], node.family.parent_shape)
    return factor.as_finding(8)


def _normal(b: Builder, squared: Value) -> Value:
    return b.multiply(squared, b.constant(-0.5), onto=b.constant(-0.5 * math.log(2 * math.pi)))


def _student(b: Builder, squared: Value, df: Value) -> Value:
    half = b.multiply(df, b.constant(0.5))
    power = b.add(half, b.constant(0.5))
    gammas = b.subtract(b.apply(Unary.LOG_GAMMA, power), b.apply(Unary.LOG_GAMMA, half))
    width = b.apply(Unary.LOG, b.multiply(df, b.constant(math.pi)))
    peak = b.multiply(width, b.constant(-0.5), onto=gammas)
    return b.multiply(b.apply(Unary.LOG1P, b.divide(squared, df)), b.negate(power), onto=peak)
