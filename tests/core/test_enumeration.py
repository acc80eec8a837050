"""Random networks of every CPT kind, against an enumeration of Definitions 1 and 2."""

import warnings

import numpy as np
import pytest

import tacita
from tests import oracle


def assert_answer(found, log_evidence, net, targets, evidence):
    expected, expected_log = oracle.posterior(net, targets, oracle.as_likelihoods(net, evidence))
    np.testing.assert_allclose(log_evidence, expected_log, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


def is_possible(net, evidence):
    return oracle.posterior(net, [], oracle.as_likelihoods(net, evidence))[1] > -np.inf


def random_targets(rng, net):
    names = [node.name for node in net]
    return tuple(rng.choice(names, rng.choice([1, 1, 2, 3]), replace=False).tolist())


@pytest.mark.parametrize("seed", range(150))
def test_query_matches_in_any_node_order(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng)
    twin = oracle.shuffled(rng, net)
    targets = random_targets(rng, net)
    # Enough cases for one network that its circuits are generalised and reused.
    for case in range(8):
        evidence = oracle.random_evidence(rng, net)
        targets = targets if case < 4 else random_targets(rng, net)[:1]
        for network in (net, twin):
            if is_possible(net, evidence):
                found = tacita.query(network, targets, evidence)
                assert_answer(np.asarray(found), found.log_evidence, net, targets, evidence)
            else:
                with pytest.raises(tacita.ImpossibleEvidence):
                    tacita.query(network, targets, evidence)


@pytest.mark.parametrize("seed", range(80))
def test_marginals_and_select_match(seed):
    rng = np.random.default_rng(1000 + seed)
    net = oracle.random_network(rng)
    while not is_possible(net, evidence := oracle.random_evidence(rng, net)):
        pass
    found = tacita.marginals(net, evidence)
    for node in net:
        assert_answer(np.asarray(found[node.name]), found.log_evidence, net, [node.name], evidence)

    selected = tacita.select(net, evidence)
    tables = oracle.selected_tables(net, oracle.as_likelihoods(net, evidence))
    for node in net:
        assert selected[node.name].parents == node.parents
        np.testing.assert_allclose(np.asarray(selected[node.name].cpt), tables[node.name])


def check_batch(rng, net, kinds, rows=37):
    names = list(kinds)
    given = {
        name: value
        for name, value in oracle.random_evidence(rng, net, 0.15).items()
        if name not in kinds
    }
    cases = [{x: oracle.random_finding(rng, net[x], kinds[x]) for x in names} for _ in range(rows)]
    data = {
        x: np.array([case[x] for case in cases], dtype=float if kinds[x] == "soft" else object)
        for x in names
    }
    outputs = [random_targets(rng, net) for _ in range(rng.choice([1, 1, 3]))]
    circuit = tacita.compile(net, kinds if rng.random() < 0.5 else names, outputs, given)
    with warnings.catch_warnings(action="ignore", category=tacita.ImpossibleEvidenceWarning):
        result = circuit(data)
    for row in (0, 1, 2, 3, rows - 6, rows - 1):
        for targets in outputs:
            answer = result[targets][row], result.log_evidence[row]
            assert_answer(*answer, net, targets, cases[row] | given)


@pytest.mark.parametrize("seed", range(200))
def test_batches_match(seed):
    rng = np.random.default_rng(2000 + seed)
    net = oracle.random_network(rng)
    chosen = [node.name for node in net if rng.random() < 0.4] or ["v0"]
    check_batch(rng, net, {x: str(rng.choice(["observed", "optional", "soft"])) for x in chosen})


@pytest.mark.parametrize("seed", range(30))
def test_large_dense_steps_match(seed):
    rng = np.random.default_rng(3000 + seed)
    kinds = ("table", "table", "table", "testing", "function")
    net = oracle.random_network(rng, nodes=5, kinds=kinds, sizes=(7, 9, 13))
    chosen = [node.name for node in net if rng.random() < 0.6] or ["v4"]
    check_batch(rng, net, {x: str(rng.choice(["observed", "optional", "soft"])) for x in chosen})


@pytest.mark.parametrize("seed", range(60))
def test_layers_of_gates_match(seed):
    """Wide noisy nodes under gates, where the compiler stacks them or uses their independence."""
    rng = np.random.default_rng(4000 + seed)
    net = tacita.Network(str(rng.choice(["ancestors", "available"])))
    states = ["s0", "s1"]
    layer = [net.add(f"v{i}", states, cpt=oracle.random_rows(rng, (2,), 0)) for i in range(4)]
    for depth in range(2):
        gates = []
        for j in range(2):
            hidden = f"h{depth}{j}"
            net.add(
                hidden, states, [n.name for n in layer], oracle.random_cpt(rng, "noisy", layer, 2)
            )
            rows = np.eye(2) if rng.random() < 0.8 else oracle.random_rows(rng, (2, 2))
            gate = tacita.Gate({hidden: rng.choice(states).item()}, rng.random() ** 2, *rows)
            gates.append(net.add(f"g{depth}{j}", states, [hidden], gate))
        layer = [*layer[:2], *gates]
    choices = [["observed"], ["observed"], ["observed", "optional", "soft"]][seed % 3]
    check_batch(rng, net, {f"v{i}": str(rng.choice(choices)) for i in range(4)})
