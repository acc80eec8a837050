"""Trains the paper's 784-256-64-10 network on MNIST, as a testing network from the start.

A neuron is a noisy-and, whose log-probability is a weighted sum, and a gate that tests it. The
digit picks one of ten last noisy-ands, and that one is given as true, which makes a softmax.
Each training image is also shown moved by one pixel in each direction.

    python examples/mnist_fit.py FOLDER [SEEDS]
"""

import sys
import time

import idx
import numpy as np

import tacita

PIXELS = [f"pixel{i}" for i in range(784)]
GIVEN = {"chosen": 1}
SHIFTS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]


def network(layers=(256, 64), classes=10):
    net = tacita.Network()
    below = [net.add(name, [0, 1], cpt=[0.5, 0.5]).name for name in PIXELS]
    for layer, width in enumerate(layers):
        sums = [net.add(f"sum{layer}_{j}", [0, 1], below, tacita.NoisyAnd()) for j in range(width)]
        below = []
        for j, total in enumerate(sums):
            gate = tacita.Gate({total.name: 1}, above=[0, 1], below=[1, 0])
            below.append(net.add(f"fires{layer}_{j}", [0, 1], [total.name], gate).name)
    scores = [net.add(f"score{k}", [0, 1], below, tacita.NoisyAnd()).name for k in range(classes)]
    net.add("digit", range(classes))
    net.add("chosen", [0, 1], ["digit", *scores], tacita.Selector())
    return net


def binarised(images):
    return (images > 127).astype(np.int8).reshape(len(images), -1)


def train(images, labels, seed=0, shifts=SHIFTS, **options):
    pixels = np.concatenate([binarised(np.roll(images, shift, axis=(1, 2))) for shift in shifts])
    data = tacita.Codes(np.column_stack([pixels, np.tile(labels, len(shifts)).astype(np.int8)]))
    return tacita.fit(network(), data, "digit", GIVEN, seed=seed, inputs=PIXELS, **options).network


def accuracy(net, images, labels):
    circuit = tacita.compile(net, dict.fromkeys(PIXELS, "observed"), ["digit"], GIVEN)
    return np.mean(circuit(tacita.Codes(binarised(images)))["digit"].argmax(axis=1) == labels)


def main(folder, seeds=1):
    digits = idx.load(folder)
    for seed in range(int(seeds)):
        began = time.process_time()
        net = train(digits.train_images, digits.train_labels, seed)
        seconds = time.process_time() - began
        right = accuracy(net, digits.test_images, digits.test_labels)
        print(f"seed {seed}: {right:.2%} of the test digits, {seconds:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
