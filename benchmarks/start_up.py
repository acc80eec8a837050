"""Read, compile and answer once, in a new process."""

import gzip
import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

from benchmarks.workloads import draw

_ARGUMENTS = "import json, sys; path, target, evidence = *sys.argv[1:3], json.loads(sys.argv[3])\n"
_SCRIPTS = {
    "bare": """
import tacita
net = tacita.Network()
net.add("A", [0, 1], cpt=[0.5, 0.5])
net.add("B", [0, 1], ["A"], [[0.9, 0.1], [0.2, 0.8]])
tacita.query(net, "A", {"B": 1})
""",
    "tacita": """
import tacita
print(list(tacita.query(tacita.read(path), target, evidence).values()))
""",
    "batch": """
import tacita
circuit = tacita.compile(tacita.read(path), dict.fromkeys(evidence, "optional"), [target])
print(circuit({name: [state] for name, state in evidence.items()})[target][0].tolist())
""",
    "pyAgrum": """
import pyagrum
engine = pyagrum.LazyPropagation(network := pyagrum.loadBN(path))
engine.setTargets({target})
engine.setEvidence(evidence)
print(engine.posterior(target).tolist())
""",
}


def first_answer(folder: Path, name: str, seed: int) -> dict[str, float]:
    """Wall seconds for each script. "bare" only imports and loads the cached kernels."""
    work, times, answers = draw(folder, name, seed, rows=1), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{name}.bif")
        path.write_bytes(gzip.decompress(work.path.read_bytes()))
        for label, script in _SCRIPTS.items():
            arguments = [path, work.target, json.dumps(work.evidence(0))]
            command = [sys.executable, "-c", _ARGUMENTS + script, *arguments]
            answers.append(subprocess.check_output(command))
            times[label] = min(
                timeit.repeat(lambda c=command: subprocess.check_output(c), number=1, repeat=3)
            )
    ours, *others = map(json.loads, answers[1:])
    np.testing.assert_allclose(others, [ours] * len(others), atol=1e-5)
    return times
