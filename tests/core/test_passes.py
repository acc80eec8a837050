"""Pruning and tabulating change the work, and not one bit of the answers."""

import numpy as np
import pytest

import tacita
from tacita.compiler import Compilation, Query
from tacita.engine import Machine, tabulate
from tacita.ir import cost, prune, verify
from tests import oracle


def unpruned(net, inputs, outputs):
    compilation = Compilation(Query(net, inputs, outputs=outputs, rows=1000))
    return compilation.builder.finish({"log": compilation.log_evidence, **compilation.posteriors})


@pytest.mark.parametrize("seed", range(40))
def test_passes_keep_every_bit(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, nodes=12, sizes=(2, 3, 5))
    inputs = {f"v{i}": str(rng.choice(["observed", "optional"])) for i in (3, 7, 9, 10, 11)}
    program = unpruned(net, inputs, (("v0",), ("v5", "v6"))[: 1 + seed % 2])
    lowest = [-int(kind == "optional") for kind in inputs.values()]
    codes = rng.integers(lowest, [net[x].size for x in inputs], (70, 5)).T.astype(np.int32, "C")
    expected = Machine(program)(70, codes)
    for changed in (prune(program), tabulate(program, 400), tabulate(program, 10**6)):
        verify(changed)
        assert cost(changed).multiply_adds <= cost(program).multiply_adds
        for key, values in Machine(changed)(70, codes).items():
            np.testing.assert_array_equal(values, expected[key])


def test_states_that_a_prior_rules_out_are_not_computed():
    rng, net = np.random.default_rng(0), tacita.Network()
    net.add("A", range(20), cpt=[0.5, 0.5] + [0] * 18)
    for name in "BCD":
        net.add(name, range(3), ["A"], rng.dirichlet(np.ones(3), 20))
    program = unpruned(net, dict.fromkeys("BCD", "soft"), (("A",),))
    assert cost(prune(program)).multiply_adds < cost(program).multiply_adds / 2


@pytest.mark.parametrize(("rare", "is_used"), [(1e-20, True), (1e-200, False)])
def test_a_table_is_used_only_if_it_does_not_underflow(rare, is_used):
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.5, 0.5])
    for name in "BCD":
        net.add(name, [0, 1], ["A"], [[1, rare], [1, 2 * rare]])
    program = unpruned(net, dict.fromkeys("BCD", "optional"), (("A",),))
    assert (tabulate(program, 10**6) is not None) == is_used
