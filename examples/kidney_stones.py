"""Tests make up for a missing edge.

The size of a kidney stone affects both the treatment and its success. The learner lacks the edge
from size to treatment, and is trained on the true posterior of success under soft evidence.

    python examples/kidney_stones.py [SEEDS]
"""

import sys

import numpy as np
from function_fitting import grid, soft

import tacita

NO_YES = ["no", "yes"]


def truth():
    net = tacita.Network()
    net.add("large", NO_YES, cpt=[0.51, 0.49])
    net.add("treatment", ["a", "b"], ["large"], [[0.24, 0.76], [0.77, 0.23]])
    success = [[[0.07, 0.93], [0.13, 0.87]], [[0.27, 0.73], [0.31, 0.69]]]
    net.add("success", NO_YES, ["large", "treatment"], success)
    return net


def learner(testing):
    net = tacita.Network()
    net.add("large", NO_YES)
    net.add("treatment", ["a", "b"])
    net.add("success", NO_YES, ["large", "treatment"], tacita.Testing() if testing else None)
    return net


def squared_error(testing, seed=0):
    evidence = dict(zip(["large", "treatment"], map(soft, grid()), strict=True))

    def success(net):
        return tacita.compile(net, list(evidence), ["success"])(evidence)["success"]

    labels = success(truth())
    fitted = tacita.fit(learner(testing), evidence | {"success": labels}, "success", seed=seed)
    return np.mean((success(fitted.network) - labels)[:, 1] ** 2)


def main(seeds=1):
    regular, testing = (
        np.median([squared_error(kind, seed) for seed in range(seeds)]) for kind in (False, True)
    )
    print(f"MSE: regular {regular:.2e}, testing {testing:.2e}, ratio {testing / regular:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
