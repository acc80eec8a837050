"""Relearns a network by EM from 20,000 of its own samples, with a third of the cells missing.

The error is how much less probable fresh, complete rows are under the learned network than under
the true one. The docs' figure is for `child`, from https://www.bnlearn.com/bnrepository/.

    python examples/em_child.py child.bif.gz [SEEDS]
"""

import sys
import time

import numpy as np

import tacita


def excess_loss(true, seed=0):
    data = tacita.sample(true, 20_000, seed=seed)
    data = data.mask(np.random.default_rng(seed).random(data.shape) < 1 / 3)
    blank = true.with_cpts({node.name: None for node in true})
    began = time.process_time()
    fitted = tacita.fit(blank, data, seed=seed)
    seconds = time.process_time() - began

    fresh = tacita.sample(true, 200_000, seed=seed + 1000)
    logs = [tacita.compile(n, list(fresh))(fresh).log_evidence for n in (true, fitted.network)]
    return np.mean(logs[0] - logs[1]), len(fitted.history) - 1, seconds


def main(path, seeds=1):
    true = tacita.read(path)
    excess, steps, seconds = np.median([excess_loss(true, s) for s in range(int(seeds))], axis=0)
    print(f"{excess:.4f} nats a row from the truth, in {steps:.0f} steps and {seconds:.2f} CPU s")


if __name__ == "__main__":
    main(*sys.argv[1:])
