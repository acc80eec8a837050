import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tacita import formats
from tacita.errors import Error, FormatError, TooLarge
from tacita.formats import native
from tacita.model import Gate, Network, NoisyAnd, Testing
from tests.formats.networks import every_kind, read_text, written

FIXTURE = Path(__file__).with_name("version1.tacita")


def assert_same(found, expected, same_arrays):
    assert (found.name, found.scope) == (expected.name, expected.scope)
    for twin, node in zip(found, expected, strict=True):
        for field in ("name", "states", "parents", "title", "position"):
            assert getattr(twin, field) == getattr(node, field)
        assert list(map(type, twin.states)) == list(map(type, node.states))
        assert (type(twin.cpt), vars(twin.cpt).keys()) == (type(node.cpt), vars(node.cpt).keys())
        for field, value in vars(node.cpt).items():
            if isinstance(value, np.ndarray):
                same_arrays(getattr(twin.cpt, field), value, strict=True)
            else:
                assert repr(getattr(twin.cpt, field)) == repr(value)
    assert sharing(found) == sharing(expected)


def sharing(net):
    return [[node.name for node in nodes] for nodes in net.cpts.values()]


@pytest.mark.parametrize("suffix", [".tacita", ".tacita.gz"])
def test_every_kind_comes_back_exactly(tmp_path, suffix):
    net = every_kind()
    assert_same(formats.read(written(tmp_path, suffix, net)), net, np.testing.assert_array_equal)


def test_version_1_still_opens():
    def close(found, expected, strict):  # Logarithms may differ in the last bit between machines.
        np.testing.assert_allclose(found, expected, rtol=1e-14, strict=strict)

    assert_same(formats.read(FIXTURE), every_kind(), close)


def test_probabilities_and_their_logarithms_both_keep_their_bits(tmp_path):
    rng = np.random.default_rng(0)
    net = Network()
    net.add("x", range(500))
    net.add("threshold", [0, 1], ["x"], Testing(rng.random(500) ** 9))
    net.add("log_odds", [0, 1], ["x"], Testing(log_odds=rng.normal(0, 300, 500)))
    net.add("passes", [0, 1], ["x"], NoisyAnd([rng.random(500) ** 9]))
    net.add("log_passes", [0, 1], ["x"], NoisyAnd(log_passes=[-rng.exponential(300, 500)]))
    assert_same(formats.read(written(tmp_path, ".tacita", net)), net, np.testing.assert_array_equal)


def test_a_neural_layer_takes_little_more_than_its_weights(tmp_path):
    weights = np.random.default_rng(0).normal(size=(32, 784))
    net = Network()
    pixels = [net.add(f"pixel {i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(784)]
    for i, row in enumerate(weights):
        logs = np.minimum(np.outer(row, [-1, 1]), 0)
        net.add(f"sum {i}", [0, 1], pixels, NoisyAnd(log_passes=logs))
        net.add(f"neuron {i}", [0, 1], [f"sum {i}"], Gate({0: 1}, None, [0, 1], [1, 0], log_odds=i))
    assert written(tmp_path, ".tacita", net).stat().st_size < 1.3 * weights.nbytes


def test_the_same_network_gives_the_same_bytes(tmp_path):
    first = written(tmp_path, ".tacita", formats.read(FIXTURE)).read_bytes()
    assert written(tmp_path, ".tacita", formats.read(FIXTURE)).read_bytes() == first


def test_an_empty_network(tmp_path):
    assert len(formats.read(written(tmp_path, ".tacita", Network()))) == 0


def _parts():
    with zipfile.ZipFile(FIXTURE) as archive:
        return json.loads(archive.read("network.json")), archive.read("numbers.bin")


def _archive(description, numbers, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        text = description if isinstance(description, str) else json.dumps(description)
        archive.writestr("network.json", text)
        archive.writestr("numbers.bin", numbers)
    return buffer.getvalue()


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    description, numbers = _parts()
    with pytest.raises(FormatError, match=r"version 2 .* Upgrade"):
        read_text(tmp_path, ".tacita", _archive(description | {"version": 2}, numbers))


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from _places(value[key])


def test_any_wrong_value_in_the_description_is_read_or_refused():
    description, numbers = _parts()
    wrong = [None, -1, 0, 10**30, 0.5, float("nan"), True, "os.system", [], [[]], {}, {"a": []}]
    refused = 0
    for number, (parent, key) in enumerate(_places(description)):
        right = parent[key]
        for parent[key] in wrong[number % 4 :: 4]:
            try:
                native.read(_archive(description, numbers))
            except Error:
                refused += 1
        parent[key] = right
    assert refused > 500


def test_bombs_are_refused_before_they_are_unpacked(tmp_path, monkeypatch):
    description, numbers = _parts()
    with pytest.raises(FormatError, match="do not add up"):
        read_text(tmp_path, ".tacita", _archive(description, bytes(10**6), zipfile.ZIP_DEFLATED))
    with pytest.raises(FormatError, match="neither stored nor deflated"):
        read_text(tmp_path, ".tacita", _archive(description, numbers, zipfile.ZIP_BZIP2))
    with pytest.raises(FormatError, match="RecursionError"):
        read_text(tmp_path, ".tacita", _archive("[" * 10**5, numbers))
    monkeypatch.setattr(native, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(TooLarge, match="limits"):
        formats.read(FIXTURE)


def test_a_single_number_is_not_spread_over_a_table(tmp_path):
    description, _ = _parts()
    description["nodes"] = description["nodes"][:1]
    description["cpts"] = [{"kind": "table", "arrays": {"values": []}}]
    with pytest.raises(FormatError, match="single number"):
        read_text(tmp_path, ".tacita", _archive(description, np.float64("nan").tobytes()))
