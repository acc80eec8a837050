"""The reverse pass against finite differences, through every operation that has a derivative."""

import numpy as np
import pytest

import tacita
from tacita.compiler import Compilation, Query
from tacita.engine import Machine
from tacita.ir import differentiate
from tacita.ir.ops import Unary
from tests import oracle


class Sigmoid:
    is_binary = False

    def weights(self, stack, evidence, parameters):
        b = stack.builder
        return b.apply(Unary.SIGMOID, b.subtract(stack.belief(), stack.log_odds))


def interior(net):
    """Free every entry that can move either way."""
    edges = {"rows": (0, 1), "probability": (0, 1), "log_probability": (-np.inf, 0)}
    return {
        cpt: {
            name: np.isfinite(values) & ~np.isin(values, edges.get(cpt.domains[name], ()))
            for name, values in cpt.parameters.items()
        }
        for cpt in net.cpts
    }


def check_gradient(rng, query, codes, soft):
    compilation = Compilation(query)
    b, layout = compilation.builder, compilation.parts.parameters.layout
    score = b.apply(Unary.EXP, b.multiply(compilation.log_evidence, b.constant(0.1)))
    for posterior in compilation.posteriors.values():
        score = b.add(
            score, b.sum(b.multiply(posterior, b.constant(rng.random(b.size(posterior)))))
        )
    sources = [compilation.parts.parameters.slice(block.place) for block in layout.blocks.values()]
    slopes = differentiate(b, {score: b.constant(1)}, sources, over_rows=True)
    totals = {"score": b.sum_over_rows(score), "gradient": b.concat(slopes)}
    compiled = compilation.finish({"log_evidence": compilation.log_evidence}, totals)
    machine, reals = Machine(compiled.program), compiled.inputs.reals(codes, soft)

    def run(vector):
        return machine(codes.shape[1], codes, reals, vector)

    vector = layout.vector()
    free = np.concatenate([block.free.ravel() for block in layout.blocks.values()])
    direction = rng.normal(size=len(vector)) * free
    ahead, behind = (run(vector + step * direction)["score"] for step in (1e-7, -1e-7))
    slope = run(vector)["gradient"][free] @ direction[free]
    np.testing.assert_allclose(slope, (ahead - behind) / 2e-7, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_gradient_of_posteriors_and_evidence(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, sizes=(2, 2, 3, 9))
    inputs = {f"v{i}": str(rng.choice(["observed", "optional", "soft"])) for i in (1, 4, 6)}
    outputs = (("v0",), ("v5", "v3"))[: rng.integers(1, 3)]
    rows = rng.choice([1, 45])
    lowest = [-int(kind == "optional") for kind in inputs.values()]
    codes = rng.integers(lowest, [net[x].size for x in inputs], (rows, 3)).T.astype(np.int32, "C")
    soft = {i: rng.random((rows, net[x].size)) for i, x in enumerate(inputs) if inputs[x] == "soft"}
    query = Query(net, inputs, outputs=outputs, free=interior(net), relaxation=Sigmoid(), rows=99)
    check_gradient(rng, query, codes, soft)


@pytest.mark.parametrize(
    "sensor", [tacita.Gaussian([0, 2], 1.5), tacita.StudentT([0, 2], 1, [3, 30])]
)
def test_gradient_through_a_sensor(sensor):
    rng = np.random.default_rng(0)
    net = tacita.Network()
    net.add("A", ["no", "yes"], cpt=[0.3, 0.7])
    net.add("X", None, ["A"], sensor)
    query = Query(net, {"X": "soft"}, outputs=(("A",),), free=interior(net))
    check_gradient(rng, query, np.zeros((1, 4), np.int32), {0: np.array([[0.3, np.nan, 4, -1]]).T})


def test_gradient_through_a_stacked_layer():
    rng = np.random.default_rng(0)
    net = tacita.Network()
    pixels = [net.add(f"x{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(40)]
    for j in range(13):
        net.add(f"h{j}", [0, 1], pixels, tacita.NoisyAnd(rng.uniform(0.95, 1, (40, 2))))
        net.add(f"y{j}", [0, 1], [f"h{j}"], tacita.Gate({f"h{j}": 1}, 0.4, [0, 1], [1, 0]))
    outputs = tuple((f"y{j}",) for j in range(13))
    inputs = dict.fromkeys(pixels, "observed")
    query = Query(net, inputs, outputs=outputs, free=interior(net), relaxation=Sigmoid())
    check_gradient(rng, query, rng.integers(2, size=(40, 50), dtype=np.int32), {})
