"""A first-order hidden Markov model, regular or testing, learns from a second-order one.

It predicts the last hidden state from the earlier observations. The error is the divergence from
the true posterior, over all 512 sequences, averaged over the 16 transition tables whose entries
are 0.05 or 0.95.

    python examples/hidden_markov.py [SEEDS]
"""

import itertools
import sys
import time

import numpy as np

import tacita

LENGTH = 10
SENSOR = [[0.99, 0.01], [0.01, 0.99]]
READINGS = [f"E{t}" for t in range(1, LENGTH)]
LAST = f"H{LENGTH}"


def truth(chances):
    ones = np.reshape(chances, (2, 2))
    net = tacita.Network()
    for t in range(1, LENGTH + 1):
        if t <= 2:
            net.add(f"H{t}", [0, 1], cpt=[0.5, 0.5])
        else:
            net.add(f"H{t}", [0, 1], [f"H{t - 2}", f"H{t - 1}"], np.stack([1 - ones, ones], -1))
        net.add(f"E{t}", [0, 1], [f"H{t}"], SENSOR)
    return net


def learner(testing, sensors_known):
    # A sensor is a leaf, so only this scope lets the tests see the readings so far.
    net = tacita.Network(scope="available")
    transition = tacita.Testing() if testing else tacita.Table()
    sensor = tacita.Table(SENSOR if sensors_known else None)
    net.add("H1", [0, 1])
    for t in range(1, LENGTH):
        net.add(f"E{t}", [0, 1], [f"H{t}"], sensor)
        net.add(f"H{t + 1}", [0, 1], [f"H{t}"], transition)
    return net


def divergence(true, learned):
    sequences = tacita.Codes(list(itertools.product([0, 1], repeat=len(READINGS))))
    p, q = (tacita.compile(net, READINGS, [LAST])(sequences) for net in (true, learned))
    return np.exp(p.log_evidence) @ (p[LAST] * np.log(p[LAST] / q[LAST])).sum(axis=1)


def mean_divergence(testing, sensors_known, seed=0):
    errors = []
    for chances in itertools.product([0.05, 0.95], repeat=4):
        true = truth(chances)
        data = tacita.sample(true, 5000, seed=seed)[[*READINGS, LAST]]
        fitted = tacita.fit(learner(testing, sensors_known), data, target=LAST, seed=seed)
        errors.append(divergence(true, fitted.network))
    return np.mean(errors)


def main(seeds=1):
    print("sensors  regular KL  testing KL  ratio  CPU seconds")
    for known in (True, False):
        began = time.process_time()
        errors = [[mean_divergence(t, known, seed) for t in (False, True)] for seed in range(seeds)]
        regular, testing = np.median(errors, axis=0)
        ratio = np.median([b / a for a, b in errors])
        name, seconds = "known" if known else "learned", time.process_time() - began
        print(
            f"{name:7}  {regular:10.4f}  {testing:10.4f}  {ratio:5.2f}  {seconds:.0f}", flush=True
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
