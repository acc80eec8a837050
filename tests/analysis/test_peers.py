"""The answers that pyAgrum has too, on public networks."""

import numpy as np
import pyagrum
import pytest

import tacita
from benchmarks.peers import pyagrum_network
from benchmarks.workloads import draw


@pytest.fixture(scope="module", params=["asia", "sachs", "alarm"])
def case(request, data_folder):
    work = draw(data_folder, request.param, seed=7, rows=5)  # pyAgrum's MPE raises on many others.
    return work, pyagrum_network(work.net)


def test_mpe(case):
    work, bn = case
    # Enough rows for the engine to turn parts of the circuit into tables.
    rows = tacita.compile_most_probable(work.net, work.inputs)(tacita.Codes(work.rows(20_000)))
    for row in range(4):
        engine, evidence = pyagrum.LazyPropagation(bn), work.evidence(row)
        engine.setEvidence(evidence)
        world = engine.mpe()
        log_joint = bn.log2JointProbability(world) * np.log(2)
        assert tacita.most_probable(work.net, evidence).log_joint == pytest.approx(log_joint)
        for name in rows:
            world.chgVal(name, int(rows.codes(name)[row - 5]))
        assert bn.log2JointProbability(world) * np.log(2) == pytest.approx(log_joint)


def test_marginal_map(case):
    work, bn = case
    evidence = work.evidence(0)
    over = [node.name for node in work.net if node.name not in evidence][:4]
    engine = pyagrum.LazyPropagation(bn)
    engine.addJointTarget(set(over))
    engine.setEvidence(evidence)
    joint, best = engine.jointPosterior(set(over)), tacita.most_probable(work.net, evidence, over)
    assert [joint[dict(best)], best.probability] == pytest.approx([joint.max()] * 2)


def test_structure(case):
    work, bn = case
    rng, names = np.random.default_rng(0), [node.name for node in work.net]
    for _ in range(40):
        x, y, *given = rng.choice(names, 7, replace=False).tolist()
        assert tacita.d_separated(work.net, x, y, given) == bn.isIndependent([x], [y], given)
        blanket = {bn.variable(i).name() for i in pyagrum.MarkovBlanket(bn, x).nodes()}
        assert tacita.markov_blanket(work.net, x) == blanket - {x}
