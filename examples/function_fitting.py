"""A regular and a testing network learn the same functions of two variables, side by side.

A regular network can only give a ratio of multilinear functions of its soft evidence. Tests make
that piecewise, and so able to follow any continuous function.

    python examples/function_fitting.py [SEEDS]
"""

import sys
import time

import numpy as np

import tacita

FUNCTIONS = {
    "bump": lambda x, y: 0.5 * np.exp(-5 * (x - 0.5) ** 2 - 5 * (y - 0.5) ** 2),
    "wave": lambda x, y: 0.5 + 0.5 * np.sin(2 * np.pi * x),
    "step": lambda x, y: 1 / (1 + np.exp(-32 * (y - 0.5))),
    "ridge": lambda x, y: np.exp(np.sin(np.pi * (x + y)) - 1),
}


def chain(testing, length=8):
    """x, y → z1 → z2 → ... → z, in which the last node is binary and the others have 3 states."""
    net = tacita.Network()
    parents = [net.add(name, [0, 1], cpt=[0.5, 0.5]).name for name in "xy"]
    for i in range(1, length + 1):
        name, states = ("z", 2) if i == length else (f"z{i}", 3)
        net.add(name, range(states), parents, tacita.Testing() if testing else None)
        parents = [name]
    return net


def soft(values):
    return np.stack([1 - values, values], axis=1)


def grid(size=32):
    return (axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, size)] * 2))


def squared_error(f, testing, seed=0, **options):
    """The mean squared error on the grid, with hard tests, after a fit."""
    x, y = grid()
    data = {"x": soft(x), "y": soft(y), "z": soft(f(x, y))}
    fitted = tacita.fit(chain(testing), data, target="z", seed=seed, **options).network
    answers = tacita.compile(fitted, inputs=["x", "y"], outputs=["z"])(data)["z"][:, 1]
    return np.mean((answers - f(x, y)) ** 2)


def main(seeds=1):
    print("function  regular MSE  testing MSE  CPU seconds a testing fit")
    for name, f in FUNCTIONS.items():
        regular = squared_error(f, testing=False)
        began = time.process_time()
        testing = np.median([squared_error(f, True, seed) for seed in range(seeds)])
        seconds = (time.process_time() - began) / seeds
        print(f"{name:8}  {regular:11.1e}  {testing:11.1e}  {seconds:.1f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
