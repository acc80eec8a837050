"""Background knowledge in place of data: is the rectangle in a noisy image tall or wide?

The network knows geometry. It learns only where rectangles tend to be, and one small table for how
a pixel shows whether it is inside. The model is that of Chen, Choi and Darwiche (PGM 2020).

    python examples/rectangles.py [SEEDS]
"""

import itertools
import sys
import time

import numpy as np

import tacita

SIDE = 10
PIXELS = [f"pixel{i}_{j}" for i in range(SIDE) for j in range(SIDE)]


def network():
    net = tacita.Network()
    starts, lengths = range(SIDE), range(1, SIDE + 1)
    fits = [[None if start + length <= SIDE else 0 for length in lengths] for start in starts]
    for start, length in (("row", "height"), ("col", "width")):
        net.add(start, starts)
        net.add(length, lengths, [start], fits)
        for i in range(SIDE):
            covers = tacita.Function(lambda first, size, i=i: first <= i < first + size)
            net.add(f"in_{start}{i}", [False, True], [start, length], covers)
    tall = 0.5 + 0.5 * np.sign(np.subtract.outer(lengths, lengths))
    net.add("label", ["tall", "wide"], ["height", "width"], np.stack([tall, 1 - tall], axis=-1))
    shows = tacita.Table()
    for i, j in itertools.product(range(SIDE), repeat=2):
        net.add(f"pixel{i}_{j}", [0, 1], [f"in_row{i}", f"in_col{j}"], shows)
    return net


def images(most_noise, rng):
    """Every rectangle that is not a square, shuffled, with some pixels on that do not touch it."""
    spans = [(start, size) for start in range(SIDE) for size in range(1, SIDE - start + 1)]
    shapes = [(a, b) for a, b in itertools.product(spans, repeat=2) if a[1] != b[1]]
    pictures, labels = np.zeros((len(shapes), SIDE, SIDE), dtype=int), []
    for picture, ((row, height), (col, width)) in zip(
        pictures, rng.permutation(shapes), strict=True
    ):
        is_far = np.ones((SIDE, SIDE), dtype=bool)
        is_far[max(row - 1, 0) : row + height + 1, max(col - 1, 0) : col + width + 1] = False
        count = min(most_noise, height * width - 1, is_far.sum())
        picture.flat[rng.choice(np.flatnonzero(is_far), count, replace=False)] = 1
        picture[row : row + height, col : col + width] = 1
        labels.append("tall" if height > width else "wide")
    columns = dict(zip(PIXELS, pictures.reshape(len(shapes), -1).T, strict=True))
    return columns | {"label": np.array(labels)}


def accuracy(count, seed=0):
    rng = np.random.default_rng(seed)
    training = {name: column[:count] for name, column in images(10, rng).items()}
    fitted = tacita.fit(network(), training, target="label", seed=seed).network
    test = images(20, rng)
    tall = tacita.compile(fitted, PIXELS, ["label"])(test)["label"][:, 0] > 0.5
    return np.mean(tall == (test["label"] == "tall"))


def main(seeds=1):
    print("images  accuracy  CPU seconds  each seed")
    for count in (25, 100, 250):
        began = time.process_time()
        right = [accuracy(count, seed) for seed in range(seeds)]
        seconds, each = (time.process_time() - began) / seeds, " ".join(f"{x:.1%}" for x in right)
        print(f"{count:6}  {np.median(right):8.1%}  {seconds:11.1f}  {each}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
