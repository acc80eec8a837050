"""Measure tacita beside its peers, and rewrite the tables in docs/performance.md. Needs Linux."""

import argparse
import os
from pathlib import Path

from benchmarks.report import publish
from benchmarks.sections import SECTIONS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--seed", type=int, default=8, help="draws the queries and the rows")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("TACITA_DATA"),
        required="TACITA_DATA" not in os.environ,
        help="a folder whose networks/ holds the bnlearn repository's .bif.gz files",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}")
    for name in arguments.sections or SECTIONS:
        text = SECTIONS[name](arguments.data, arguments.seed)
        print(f"\n{text}\n", flush=True)
        publish(name, text)
