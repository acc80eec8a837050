"""Theorem 3: a testing network comes as close as we like to a monotone function.

    python examples/approximate_monotone.py [PICTURE.png]

The picture, which needs Matplotlib, is in the manner of Figure 4(a) of Choi and Darwiche (2018).
"""

import sys

import numpy as np

import tacita


def rising(x):
    return (1 + np.cbrt(2 * x - 1)) / 4 + x**4 / 2


def report(f, errors, picture=None):
    """Print the size and the accuracy of an approximation for each error, and draw the first."""
    x = np.linspace(0, 1, 10_001)
    curves = []
    print("   asked     found   nodes   tests")
    for error in errors:
        q = tacita.approximate(f, error)
        curves.append(q.compile()(q.evidence(x))["y"][:, 1])
        found = np.abs(curves[-1] - f(x)).max()
        print(f"{error:8.3f}{found:10.5f}{len(q.network):8,}{q.network.thresholds:8,}")
    if picture:
        draw(x, f(x), curves[0], errors[0]).savefig(picture)


def draw(x, exact, approximation, error):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="x", xlim=(0, 1), ylim=(0, 1))
    axes.fill_between(x, exact - error, exact + error, alpha=0.15, label=f"f ± {error}")
    axes.plot(x, exact, label="f")
    axes.plot(x, approximation, label="Pr(y)")
    axes.legend()
    return figure


if __name__ == "__main__":
    report(rising, [0.05, 0.01, 0.001], *sys.argv[1:2])
