"""A chain of monotone pieces approximates a function with seven turns.

    python examples/approximate_wavy.py [PICTURE.png]

The picture, which needs Matplotlib, is in the manner of Figure 4(b) of Choi and Darwiche (2018).
"""

import sys

import numpy as np
from approximate_monotone import report


def wavy(x):
    return 0.5 + 0.45 * np.exp(-x) * np.sin(7 * np.pi * x)


if __name__ == "__main__":
    report(wavy, [0.03, 0.01, 0.005], *sys.argv[1:2])
