"""The MNIST experiment of Choi and Darwiche (2018), Section 5.

    python examples/mnist_paper.py FOLDER

It trains a 784-256-64-10 network with sigmoids, swaps them for steps, and compiles the result as
a testing network. FOLDER holds the four IDX files of MNIST, gzipped or not, which are at
https://ossci-datasets.s3.amazonaws.com/mnist/
"""

import argparse
import itertools
from pathlib import Path
from typing import NamedTuple

import idx
import numpy as np
from scipy.special import expit, softmax

import tacita

HIDDEN = (256, 64)
STEPS, BATCH = 1000, 512
RATE, DECAYS, EPSILON = 1e-3, (0.9, 0.999), 1e-8  # Adam's defaults.


class Outcome(NamedTuple):
    """The digit that each model predicts for each test image."""

    sigmoid: np.ndarray
    step: np.ndarray
    testing: np.ndarray


def binarised(images):
    return images.reshape(len(images), -1) / 255 >= 0.5


def step(z):
    return (z >= 0).astype(float)


def forward(weights, biases, x, activation):
    """The input of each layer, and then the last layer's scores."""
    layers = [x]
    for w, b in zip(weights[:-1], biases[:-1], strict=True):
        layers.append(activation(layers[-1] @ w + b))
    return [*layers, layers[-1] @ weights[-1] + biases[-1]]


def gradients(weights, biases, x, labels):
    """The slope of the mean cross-entropy by each weight matrix, and then by each bias."""
    *layers, scores = forward(weights, biases, x, expit)
    slope = softmax(scores, axis=1)
    slope[np.arange(len(x)), labels] -= 1
    slopes = [slope / len(x)]
    for w, layer in zip(weights[:0:-1], layers[:0:-1], strict=True):
        slopes.insert(0, slopes[0] @ w.T * layer * (1 - layer))
    by_weights = [layer.T @ slope for layer, slope in zip(layers, slopes, strict=True)]
    return by_weights + [slope.sum(axis=0) for slope in slopes]


def train(images, labels, seed):
    """Weights and biases by Adam, in single precision and from Glorot's uniform start."""
    rng = np.random.default_rng(seed)
    shapes = list(itertools.pairwise([images.shape[1], *HIDDEN, int(labels.max()) + 1]))
    weights = [np.float32(rng.uniform(-1, 1, s) * np.sqrt(6 / sum(s))) for s in shapes]
    biases = [np.zeros(outputs, np.float32) for _, outputs in shapes]
    moments = [np.zeros((2, *array.shape), np.float32) for array in weights + biases]
    for t in range(1, STEPS + 1):
        rows = rng.integers(len(images), size=BATCH)
        slopes = gradients(weights, biases, np.float32(images[rows]), labels[rows])
        rate = RATE * (1 - DECAYS[1] ** t) ** 0.5 / (1 - DECAYS[0] ** t)
        for array, slope, (mean, square) in zip(weights + biases, slopes, moments, strict=True):
            mean += (1 - DECAYS[0]) * (slope - mean)
            square += (1 - DECAYS[1]) * (slope**2 - square)
            array -= rate * mean / (np.sqrt(square) + EPSILON)
    return weights, biases


def experiment(digits, seed):
    weights, biases = train(binarised(digits.train_images), digits.train_labels, seed)
    images = binarised(digits.test_images)
    q = tacita.from_neural(weights, biases, last="softmax")
    posterior = q.compile()(q.evidence(images))["class"]
    scores = [forward(weights, biases, images.astype(float), f)[-1] for f in (expit, step)]
    return Outcome(*(values.argmax(axis=1) for values in (*scores, posterior)))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="how many networks to train")
    arguments = parser.parse_args()
    try:
        digits = idx.load(arguments.folder)
    except tacita.Error as error:
        parser.error(str(error))

    print("seed   sigmoid     step  testing  images on which step and testing differ")
    for seed in range(arguments.seeds):
        outcome = experiment(digits, seed)
        accuracies = "".join(f"{np.mean(guess == digits.test_labels):9.2%}" for guess in outcome)
        print(f"{seed:<5}{accuracies}  {np.sum(outcome.step != outcome.testing)}")
    print("paper   95.21%            95.22%")


if __name__ == "__main__":
    main()
