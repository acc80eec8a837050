"""Installs the project as its users do, and runs it as one who can write to almost nothing."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

import tacita

pytestmark = pytest.mark.skipif(
    not os.environ.get("TACITA_NO_SKIPS"), reason="set TACITA_NO_SKIPS to build and install"
)

CHECKOUT = Path(__file__).parents[1]

# Modes bind the superuser only once it has given up its capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)

AUDIT = """
import importlib.util, os, pathlib, sys, tacita
package = pathlib.Path(tacita.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()
assert not any(os.access(place, os.W_OK) for place in (package, pathlib.Path.home()))
for extra in ("torch", "sklearn", "dask", "pgmpy", "pyagrum", "polars", "matplotlib", "flask"):
    assert importlib.util.find_spec(extra) is None, extra
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def install(environment, requirement):
    python = environment / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)


def packages(environment):
    return next(environment.glob("lib/*/site-packages"))


def set_modes(folder, mode):
    for path, _, _ in os.walk(folder):
        Path(path).chmod(mode)


@pytest.fixture(scope="module")
def root():
    # pytest would keep its own folders, and these are large.
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def from_wheel(root):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", root / "dist", CHECKOUT)
    venv.create(environment := root / "wheel", symlinks=True)
    install(environment, *(root / "dist").glob("*.whl"))
    return environment


@pytest.fixture(scope="module")
def from_git(root, from_wheel):
    # A repository of the working tree, so that what is tested need not be committed.
    git = ["git", f"--git-dir={root / 'tacita.git'}", f"--work-tree={CHECKOUT}"]
    run("git", "init", "--bare", root / "tacita.git")
    run(*git, "add", ".", cwd=CHECKOUT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Test")
    venv.create(environment := root / "git", symlinks=True)
    # The dependencies that pip has just resolved are linked, which saves unpacking them again.
    shutil.copytree(
        packages(from_wheel),
        packages(environment),
        ignore=shutil.ignore_patterns("tacita*"),
        copy_function=os.link,
        dirs_exist_ok=True,
    )
    install(environment, f"git+{(root / 'tacita.git').as_uri()}")
    return environment


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_a_user_with_no_writable_install_or_home_can_predict(source, root, request):
    environment = request.getfixturevalue(source)
    (home := root / f"{source}-home").mkdir(0o555)
    (work := root / f"{source}-work").mkdir()
    net = tacita.Network()
    net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    net.add("wet", ["no", "yes"], ["rain"], [[0.9, 0.1], [0.2, 0.8]])
    tacita.write(net, work / "rain.bif")
    (work / "days.csv").write_text("day,wet\n1,yes\n2,\n")
    set_modes(environment, 0o555)

    options = {"cwd": work, "env": {"HOME": str(home), "PATH": os.defpath}}
    run(*UNPRIVILEGED, environment / "bin" / "python", "-c", AUDIT, **options)
    job = ["predict", "rain.bif", "days.csv", "--target", "rain", "-o", "out.csv"]
    run(*UNPRIVILEGED, environment / "bin" / "tacita", *job, **options)
    set_modes(environment, 0o755)

    rows = csv.DictReader((work / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [float(row["rain=yes"]) for row in rows] == pytest.approx([2 / 3, 0.2])
