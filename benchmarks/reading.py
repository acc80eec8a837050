"""Reading munin.bif, beside pyAgrum."""

import gzip
import tempfile
import time
from pathlib import Path

import pyagrum

import tacita

ROUNDS = 7


def measure(data_folder: Path) -> dict[str, float]:
    """Each library's best CPU seconds from the plain file to a network, taking turns."""
    readers = {"tacita": tacita.read, "pyagrum": pyagrum.loadBN}
    seconds = dict.fromkeys(readers, float("inf"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "munin.bif")
        path.write_bytes(gzip.decompress((data_folder / "networks/munin.bif.gz").read_bytes()))
        for _ in range(ROUNDS):
            for name, read in readers.items():
                start = time.process_time()
                read(str(path))
                seconds[name] = min(seconds[name], time.process_time() - start)
    return seconds
