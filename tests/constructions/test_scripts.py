"""The scripts in examples/ that rerun the paper."""

import gzip
import importlib
from pathlib import Path

import numpy as np
import pytest

import tacita

IMAGES = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
FILES = {
    "images-idx3-ubyte": bytes.fromhex("00000803 00000002 00000002 00000003") + IMAGES.tobytes(),
    "labels-idx1-ubyte": bytes.fromhex("00000801 00000002 07 01"),
}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module


def write_digits(folder, suffix="", pack=bytes):
    for part in ("train", "t10k"):
        for name, data in FILES.items():
            (folder / f"{part}-{name}{suffix}").write_bytes(pack(data))


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_files_load_whatever_their_suffix(script, tmp_path, suffix, pack):
    write_digits(tmp_path, suffix, pack)
    digits = script("idx").load(tmp_path)
    np.testing.assert_array_equal(digits.test_images, IMAGES)
    assert digits.train_labels.tolist() == [7, 1]


@pytest.mark.parametrize(
    "pack", [lambda data: data[:-1], lambda data: gzip.compress(data)[:-9], lambda _: b"<html>"]
)
def test_a_damaged_idx_file_is_named(script, tmp_path, pack):
    write_digits(tmp_path, pack=pack)
    with pytest.raises(tacita.FormatError, match=r"train-images.*Download it again"):
        script("idx").load(tmp_path)


def test_a_missing_idx_file_comes_with_its_address(script, tmp_path):
    with pytest.raises(tacita.FormatError, match="https://"):
        script("idx").load(tmp_path / "nowhere")


def test_the_wavy_script_reports_and_draws(script, tmp_path, capsys):
    script("approximate_monotone").report(
        script("approximate_wavy").wavy, [0.03], tmp_path / "f.png"
    )
    asked, found, *_ = capsys.readouterr().out.splitlines()[1].split()
    assert float(found) <= float(asked)
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


def test_the_mnist_network_predicts_what_its_steps_do(script, data_folder):
    digits = script("idx").load(data_folder / "mnist")
    outcome = script("mnist_paper").experiment(digits, seed=0)
    assert len(outcome.testing) == 10_000
    np.testing.assert_array_equal(outcome.testing, outcome.step)
    assert np.mean(outcome.testing == digits.test_labels) > 0.945
