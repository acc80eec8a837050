"""A 784-256-64-10 step network as a circuit, beside NumPy's float64 forward pass, on one thread.

The weights and the images are random.
"""

import itertools
import resource
import sys
import time

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

import tacita
from benchmarks.timing import seconds

SHAPE = (784, 256, 64, 10)
ROWS = 10_000


def measure(last: str = "softmax", largest: float = 1.0) -> dict[str, float]:
    """Measure a network with weights up to ±`largest`.

    Returns:
        The CPU seconds to `build` and compile it, the seconds that `tacita` and `numpy` take for
        10,000 images, and the `peak_bytes` of the whole process up to the circuit's first answer.
    """
    rng = np.random.default_rng(0)
    weights = [rng.uniform(-largest, largest, shape) for shape in itertools.pairwise(SHAPE)]
    biases = [rng.uniform(-largest, largest, size) for size in SHAPE[1:]]
    images = rng.integers(8, size=(ROWS, SHAPE[0]), dtype=np.uint8) == 0

    start = time.process_time()
    q = tacita.from_neural(weights, biases, last)
    circuit, evidence = q.compile(threads=1), q.evidence(images)
    result = circuit(evidence)  # Compiling ends when the circuit has seen what evidence comes.
    build = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    floats = images.astype(np.float64)

    def forward() -> np.ndarray:
        x = floats
        for w, b in zip(weights, biases, strict=True):
            scores = x @ w + b
            x = (scores >= 0).astype(np.float64)
        return softmax(scores, axis=1) if last == "softmax" else x

    answers = np.hstack([result[name][:, 0 if last == "softmax" else 1 :] for name in q.outputs])
    np.testing.assert_allclose(answers, forward(), atol=1e-9)
    with threadpool_limits(1):
        ours, theirs = seconds(lambda: circuit(evidence), patience=1), seconds(forward, patience=1)
    return {"build": build, "tacita": ours, "numpy": theirs, "peak_bytes": peak_bytes}
