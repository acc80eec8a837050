"""What the kernel does a lane at a time: moving numbers in and out, and pointwise functions."""

import math

from tacita.engine import lanes as v
from tacita.engine.lanes import ZERO_EXPONENT, Cells
from tacita.ir.ops import FARTHEST, Unary
from tacita.jit import routine

_LOG_2 = math.log(2)


@routine
def get(work: Cells, cell: int, lane: int) -> float:
    place = v.floats(work, cell)
    if not v.is_wide(work):
        return float(place[lane])
    return math.ldexp(place[lane], int(max(-2000.0, min(place[v.width(work) + lane], 2000.0))))


@routine
def put(work: Cells, cell: int, lane: int, x: float) -> None:
    place = v.floats(work, cell)
    if v.is_wide(work):
        mantissa, exponent = math.frexp(x)
        place[lane] = 2 * mantissa
        place[v.width(work) + lane] = exponent - 1.0 if x != 0 else ZERO_EXPONENT
    else:
        place[lane] = x


@routine
def _exponent(work: Cells, cell: int, lane: int) -> float:
    """The power of two that multiplies a lane's mantissa."""
    place = v.floats(work, cell)
    return place[v.width(work) + lane] if v.is_wide(work) and place[lane] != 0 else 0.0


@routine
def apply(work: Cells, out: int, a: int, function: int) -> None:
    """Apply a function to one cell. Those that cross to or from logs use a wide number's range."""
    for lane in range(v.width(work)):
        mantissa, exponent = v.floats(work, a)[lane], _exponent(work, a, lane)
        power = 0.0
        if function == Unary.LOG:
            result = math.log(mantissa) + exponent * _LOG_2
        elif function == Unary.RESCALING:
            result, power = math.ldexp(1.0, -math.frexp(mantissa)[1]), -exponent
        elif function == Unary.EXP:
            x = get(work, a, lane)
            if v.is_wide(work) and 700 < abs(x) < math.inf:
                x = max(-FARTHEST, min(x, FARTHEST))
                power = x // _LOG_2
                x %= _LOG_2
            result = math.exp(x)
        else:
            result = _ordinary(function, get(work, a, lane))
        put(work, out, lane, result)
        if v.is_wide(work):
            v.floats(work, out)[v.width(work) + lane] += power


@routine
def _ordinary(function: int, x: float) -> float:
    if function == Unary.SIGMOID:
        return 1 / (1 + math.exp(-min(max(x, -80.0), 80.0)))
    if function == Unary.EXPM1:
        return math.expm1(x)
    if function == Unary.LOG1P:
        return math.log1p(x)
    if function == Unary.LOG_SIGMOID:
        return min(x, 0.0) - (math.log1p(math.exp(-abs(x))) if abs(x) < 700 else 0.0)
    if function == Unary.LOG_GAMMA:
        return math.lgamma(x)
    return _digamma(x)


@routine
def _digamma(x: float) -> float:
    """By the recurrence ψ(x) = ψ(x + 1) − 1/x, and then the asymptotic series; for x > 0."""
    result = 0.0
    while 0 < x < 16:
        result -= 1 / x
        x += 1
    y = 1 / (x * x)
    return result + math.log(x) - 0.5 / x - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y / 240)))
