"""Reads MNIST, or any data set in its IDX format, from a folder.

MNIST is the work of Yann LeCun, Corinna Cortes and Christopher Burges. Its home page is
http://yann.lecun.com/exdb/mnist, and torchvision fetches the same four files from
https://ossci-datasets.s3.amazonaws.com/mnist/. Put them in one folder, gzipped or not:

    train-images-idx3-ubyte.gz    t10k-images-idx3-ubyte.gz
    train-labels-idx1-ubyte.gz    t10k-labels-idx1-ubyte.gz
"""

import gzip
import math
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tacita

SOURCE = "https://ossci-datasets.s3.amazonaws.com/mnist/"
_GZIP = b"\x1f\x8b"
_UNSIGNED_BYTES = b"\0\0\x08"


class Digits(NamedTuple):
    """Images as (rows, height, width) bytes from 0 to 255, and labels as (rows,) bytes."""

    train_images: np.ndarray
    train_labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray


def load(folder: str | Path) -> Digits:
    """The training and test sets in a folder."""
    arrays = []
    for part in ("train", "t10k"):
        images = read(_find(Path(folder), f"{part}-images", 3), 3)
        labels = read(_find(Path(folder), f"{part}-labels", 1), 1)
        if len(images) != len(labels):
            raise tacita.FormatError(
                f"{folder} has {len(images):,} {part} images but {len(labels):,} labels. "
                "Take all four files from one data set."
            )
        arrays += [images, labels]
    return Digits(*arrays)


def read(path: Path, axes: int) -> np.ndarray:
    """One IDX file of bytes: a magic number, a big-endian size for each axis, and the data."""
    damaged = tacita.FormatError(
        f"{path} is not a whole IDX file of bytes with {axes} axes. Download it again."
    )
    data = path.read_bytes()
    try:
        # Browsers often unpack a download and keep its name, so the suffix says nothing.
        data = gzip.decompress(data) if data.startswith(_GZIP) else data
    except (EOFError, OSError, zlib.error):
        raise damaged from None
    start = 4 + 4 * axes
    shape = [int.from_bytes(data[at : at + 4], "big") for at in range(4, start, 4)]
    if data[:4] != _UNSIGNED_BYTES + bytes([axes]) or len(data) != start + math.prod(shape):
        raise damaged
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)


def _find(folder: Path, stem: str, axes: int) -> Path:
    # Some unpackers write a dot before "idx".
    for path in sorted(folder.glob(f"{stem}[-.]idx{axes}-ubyte*")):
        if path.is_file():
            return path
    name = f"{stem}-idx{axes}-ubyte.gz"
    raise tacita.FormatError(f"There is no {name} in {folder}. Download it from {SOURCE}{name}")
