"""The bnlearn repository's networks, against pyAgrum."""

import numpy as np
import pyagrum
import pytest

import tacita
from benchmarks.peers import pyagrum_network
from benchmarks.workloads import NETWORKS, draw

OTHERS = (
    *("asia", "cancer", "child", "diabetes", "earthquake", "link", "mildew"),
    *("munin1", "munin2", "munin3", "munin4", "sachs", "survey"),
)


@pytest.mark.parametrize("name", NETWORKS + OTHERS)
def test_posteriors_match_pyagrum(data_folder, name):
    work = draw(data_folder, name, seed=1, rows=40)
    if name in ("link", "munin1"):  # With more findings, pyAgrum runs out of memory.
        work.codes[:2, 6:] = -1
    circuit = tacita.compile(work.net, work.inputs, [work.target], memory=2**32)
    result = circuit(tacita.Codes(work.codes))
    np.testing.assert_allclose(result[work.target].sum(axis=1), 1)

    bn = pyagrum_network(work.net)
    for row in range(2):
        engine = pyagrum.LazyPropagation(bn)
        engine.setTargets({work.target})
        engine.setEvidence(work.evidence(row))
        expected = engine.posterior(work.target).toarray()
        single = tacita.query(work.net, work.target, work.evidence(row))
        np.testing.assert_allclose(result[work.target][row], expected, atol=1e-9)
        np.testing.assert_allclose(single, expected, atol=1e-9)
        assert single.log_evidence == pytest.approx(result.log_evidence[row], rel=1e-9)


@pytest.mark.parametrize("name", ["alarm", "insurance", "water", "pigs", "barley"])
def test_marginals_and_evidence_match_pyagrum(data_folder, name):
    work = draw(data_folder, name, seed=2, rows=8)
    result = tacita.compile(work.net, work.inputs, [n.name for n in work.net])(
        tacita.Codes(work.codes)
    )
    single, bn = tacita.marginals(work.net, work.evidence(0)), pyagrum_network(work.net)
    engine = pyagrum.LazyPropagation(bn)
    engine.setEvidence(work.evidence(0))
    assert single.log_evidence == pytest.approx(np.log(engine.evidenceProbability()))
    for node in work.net:
        expected = engine.posterior(node.name).toarray()
        np.testing.assert_allclose(single[node.name], expected, atol=1e-9)
        np.testing.assert_allclose(result[node.name][0], expected, atol=1e-9)
