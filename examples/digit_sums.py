"""Learns to read MNIST digits from pairs of them that are labelled only with their sum.

A small CNN gives soft evidence on each digit, and a network that knows addition turns that into
a distribution over sums. No digit's own label is used in training.

    python examples/digit_sums.py FOLDER_OF_MNIST
"""

import argparse
import operator

import idx
import torch
from torch import nn

import tacita

BATCH = 32


def addition() -> tacita.Network:
    net = tacita.Network()
    net.add("left", range(10), cpt=[0.1] * 10)
    net.add("right", range(10), cpt=[0.1] * 10)
    net.add("sum", range(19), ["left", "right"], tacita.Function(operator.add))
    return net


def reader() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 8, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(8, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(256, 100), nn.ReLU(), nn.Linear(100, 10), nn.Softmax(dim=1)),
    )


def train(cnn: nn.Module, pairs: torch.Tensor, sums: torch.Tensor, epochs: int) -> None:
    adder = tacita.torch.Module(addition(), inputs=["left", "right"], outputs=["sum"])
    optimiser = torch.optim.Adam(cnn.parameters())
    steps = epochs * -(-len(pairs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(pairs)).split(BATCH):
            left, right = cnn(pairs[rows].flatten(0, 1)).unflatten(0, (-1, 2)).unbind(1)
            answers = adder({"left": left, "right": right}, log=True)
            optimiser.zero_grad()
            nn.functional.nll_loss(answers["sum"], sums[rows]).backward()
            optimiser.step()
            schedule.step()


def accuracy(folder: str, epochs: int = 1, seed: int = 0) -> float:
    """The share of single test digits that the trained CNN reads correctly."""
    torch.manual_seed(seed)
    digits = idx.load(folder)
    images, test_images = (
        torch.tensor(part)[:, None] / 127.5 - 1
        for part in (digits.train_images, digits.test_images)
    )
    pairs = torch.randperm(len(images) // 2 * 2).view(-1, 2)
    sums = torch.tensor(digits.train_labels).long()[pairs].sum(dim=1)
    train(cnn := reader(), images[pairs], sums, epochs)
    with torch.no_grad():
        read = torch.cat([cnn(part).argmax(dim=1) for part in test_images.split(500)])
    return (read == torch.tensor(digits.test_labels)).float().mean().item()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", help="the folder of MNIST's four files")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    print(f"Accuracy on single test digits: {accuracy(**vars(parser.parse_args())):.2%}")
