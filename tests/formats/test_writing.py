import warnings

import numpy as np
import pytest
from hypothesis import given, settings

from tacita import formats
from tacita.errors import FormatError
from tacita.model import (
    Function,
    Gate,
    Gaussian,
    Network,
    NoisyAnd,
    NoisyMax,
    NoisyOr,
    Selector,
    StudentT,
    Testing,
)
from tests.formats.networks import (
    NAMED_SUFFIXES,
    ODD_NAMES,
    TEXT_SUFFIXES,
    assert_same_tables,
    garden,
    tabular_networks,
    written,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@settings(max_examples=60)
@given(net=tabular_networks())
def test_round_trips_keep_names_and_bits(folder, net):
    for suffix in [*NAMED_SUFFIXES, ".tacita"]:
        back = formats.read(written(folder, suffix, net))
        assert_same_tables(back, net)
        assert back.name == net.name or suffix in (".xml", ".xdsl")
        for node, twin in zip(net, back, strict=True):
            assert (twin.name, twin.position) == (node.name, node.position)
            assert (twin.title or twin.name) == (node.title or node.name)


@settings(max_examples=30)
@given(net=tabular_networks().filter(lambda net: "0" not in net))
def test_uai_keeps_structure_and_bits(folder, net):
    back = formats.read(written(folder, ".uai.gz", net))
    numbers = {node.name: str(number) for number, node in enumerate(net)}
    for node in net:
        twin = back[numbers[node.name]]
        assert twin.parents == tuple(numbers[parent] for parent in node.parents)
        np.testing.assert_array_equal(twin.cpt, node.cpt)


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
def test_every_odd_name_in_every_place(folder, suffix):
    net = Network()
    net.add("all", ODD_NAMES, cpt=np.full(len(ODD_NAMES), 1 / len(ODD_NAMES)))
    for name in ODD_NAMES:
        net.add(name, [name], ["all"], np.ones((len(ODD_NAMES), 1)), title=f"{name}!")
        net.add(f"child of {name}", ["s"], [name], [[1]])
    back = formats.read(written(folder, suffix, net))
    assert_same_tables(back, net)
    assert [back[name].title for name in ODD_NAMES] == [f"{name}!" for name in ODD_NAMES]


def _structured():
    net = garden()
    binary = ["no", "yes"]
    net.add("or", binary, ["rain", "grass"], NoisyOr([0.3, 0.6], leak=0.1))
    net.add("and", binary, ["hose"], NoisyAnd([[0.1, 1e-9, 1]]))
    net.add("max", binary, ["rain"], NoisyMax([[[0.3, 0.7], [0, 1]]], severe="first"))
    net.add("selector", binary, ["grass", "or", "and"], Selector())
    net.add("function", binary, ["hose"], Function(lambda hose: binary[hose == "low"]))
    net.add("digits", ["0", "1"], ["rain"], [[1, 0], [0.25, 0.75]], position=(-3.25, 7))
    net.add("child", binary, ["digits"], [[1, 0], [0.25, 0.75]], title="Größe (100%) {a}")
    return net


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
def test_structured_cpts_become_tables(folder, suffix):
    net = _structured()
    assert_same_tables(formats.read(written(folder, suffix, net)), net, atol=1e-15)


def test_xdsl_keeps_a_large_noisy_max(folder):
    net = Network()
    causes = [net.add(f"c{i}", ["a", "b", "c"], cpt=[0.5, 0.25, 0.25]).name for i in range(40)]
    rows = [np.roll([[0, 1], [i / 50, 1 - i / 50], [0.5, 0.5]], i, axis=0) for i in range(40)]
    node = net.add("m", ["bad", "fine"], causes, NoisyMax(rows, [0.1, 0.9], severe="first"))
    back = formats.read(written(folder, ".xdsl", net))["m"].cpt
    np.testing.assert_array_equal(back.strengths, node.cpt.strengths)
    assert (back.leak.tolist(), back.severe) == ([0.1, 0.9], "first")


def test_hugin_keeps_gaussian_leaves(folder):
    net = garden()
    net.add("x", None, ["rain", "hose"], Gaussian(np.arange(6).reshape(2, 3), 0.3))
    net.add("y", None, cpt=Gaussian(-1, 2))
    back = formats.read(written(folder, ".net", net))
    for name in "xy":
        np.testing.assert_array_equal(back[name].cpt.mean, net[name].cpt.mean)
        np.testing.assert_allclose(back[name].cpt.sd, net[name].cpt.sd, rtol=1e-15)


@pytest.mark.parametrize("suffix", TEXT_SUFFIXES)
@pytest.mark.parametrize(
    ("states", "cpt", "cause"),
    [
        ([0, 1], Testing(0.5, np.eye(2), np.eye(2)), "is a testing node"),
        ([0, 1], Gate({"rain": "no"}, 0.5, [0, 1], [1, 0]), "is a testing node"),
        ([0, 1], [[0.5, 0.5], [None, None]], "has unknown parameters"),
        (None, StudentT(0, 1, 3), "is continuous"),
    ],
)
def test_what_a_format_cannot_hold_is_named(tmp_path, suffix, states, cpt, cause):
    net = garden()
    path = written(tmp_path, suffix, net)
    before = path.read_bytes()
    net.add("culprit", states, ["rain"], cpt)
    with pytest.raises(FormatError, match=f"{path.name}: node 'culprit' {cause}.*tacita"):
        formats.write(net, path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize("suffix", TEXT_SUFFIXES)
def test_a_wide_noisy_or_is_not_spelled_out(folder, suffix):
    net = Network()
    causes = [net.add(f"c{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(25)]
    net.add("wide", [0, 1], causes, NoisyOr(0.5))
    with pytest.raises(FormatError, match="'wide' is a NoisyOr too large"):
        written(folder, suffix, net)


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
@pytest.mark.parametrize("name", ["nul\0", "half\ud800"])
def test_names_that_text_cannot_hold(folder, suffix, name):
    net = Network()
    net.add(name, [0], cpt=[1])
    with pytest.raises(FormatError, match=name[:-1]):
        written(folder, suffix, net)
    assert name in formats.read(written(folder, ".tacita", net))


def _assert_same_entries(net, entry):
    for node in net:
        axes = [net[name] for name in (*node.parents, node.name)]
        table = node.cpt.table()
        for index in np.ndindex(table.shape):
            states = {axis.name: axis.states[i] for axis, i in zip(axes, index, strict=True)}
            assert entry(node.name, states) == pytest.approx(table[index], rel=1e-6)


# pyAgrum reverses the parents in XDSL and UAI, so there it gets only nodes with one parent.
@pytest.mark.parametrize("suffix", [".bif", ".bifxml", ".net", ".xdsl", ".uai"])
def test_pyagrum_opens_our_files(folder, suffix):
    with warnings.catch_warnings(action="ignore"):
        import pyagrum

    net = _structured()
    if suffix in (".xdsl", ".uai"):
        net = Network()
        net.add("0" if suffix == ".uai" else "a", ["0", "1"], cpt=[1e-9, 1 - 1e-9])
        child = "1" if suffix == ".uai" else "b"
        table = [[0.1, 0.2, 0.7], [0.5, 0.4, 0.1]]
        net.add(child, list("012"), [node.name for node in net], table, position=(1, 2))
    theirs = pyagrum.loadBN(str(written(folder, suffix, net)))
    _assert_same_entries(net, lambda name, states: theirs.cpt(name)[states])


@pytest.mark.parametrize(
    ("suffix", "reader"),
    [
        (".bif", "BIFReader"),
        (".xml", "XMLBIFReader"),
        (".net", "NETReader"),
        (".xdsl", "XDSLReader"),
    ],
)
def test_pgmpy_opens_our_files(folder, suffix, reader):
    net = _structured()
    with warnings.catch_warnings(action="ignore"):
        import pgmpy.readwrite

        theirs = getattr(pgmpy.readwrite, reader)(str(written(folder, suffix, net))).get_model()
    _assert_same_entries(net, lambda name, states: theirs.get_cpds(name).get_value(**states))
