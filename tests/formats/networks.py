"""Networks to write and read, and the comparisons that the tests of every format share."""

import numpy as np
from hypothesis import strategies as st

from tacita import formats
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
    Table,
    Testing,
)

NAMED_SUFFIXES = [".bif", ".xml", ".net", ".xdsl"]
TEXT_SUFFIXES = [*NAMED_SUFFIXES, ".uai"]

ODD_NAMES = [
    *("Größe (cm)", "(0, 5]", 'q"<&>', " padded ", "a//b", "/* c */", "50%", "a|b", "{x};", "温度"),
    *("back\\", "\\n", "two\nlines", "tab\t.", "cr\r.", "]]>", "&amp;", "#1", "0", "-1", "a b"),
    *("a_b", "node", "potential", "table", "default", "property", "variable", "type", "net"),
    *("class", "discrete", "function", "instance", "data", "network", "probability"),
]
_text = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1, max_size=6)
names = st.sampled_from(ODD_NAMES) | _text.filter(str.strip)


@st.composite
def tabular_networks(draw):
    """With odd names, one-state variables, zeros and tiny entries."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    net = Network(name=draw(names))
    for name in draw(st.lists(names, min_size=1, max_size=6, unique=True)):
        states = draw(st.lists(names, min_size=1, max_size=4, unique=True))
        parents = draw(st.permutations([node.name for node in net]))[: draw(st.integers(0, 3))]
        shape = (*(net[parent].size for parent in parents), len(states))
        weights = rng.random(shape) * rng.choice([0, 1e-300, 1e-7, 1], shape)
        weights[..., rng.integers(len(states))] += 1e-3
        net.add(
            name,
            states,
            parents,
            weights / weights.sum(-1, keepdims=True),
            title=draw(st.none() | names),
            position=draw(st.none() | st.tuples(st.integers(-999, 999), st.integers(0, 999))),
        )
    return net


def garden():
    """A small network whose table changes under any mistake in the order of its axes."""
    net = Network(name="garden")
    net.add("rain", ["no", "yes"], cpt=[0.8, 0.2], title="Did it rain?", position=(10, 20))
    net.add("hose", ["off", "low", "high"], cpt=[0.5, 0.3, 0.2])
    dry = np.array([[0.9, 0.6, 0.3], [0.4, 0.2, 0.1]])
    net.add("grass", ["dry", "wet"], ["rain", "hose"], np.stack([dry, (10 - 10 * dry) / 10], -1))
    return net


def every_kind():
    """The network of the version 1 fixture, so it must not change."""
    net = Network("available", name="every kind")
    binary, three = [False, True], ["low", 2, "2.0"]
    net.add("a", binary, cpt=[0.1, 0.9], title="Größe (cm)", position=(1.5, -2))
    net.add("b", [0, 1], cpt=[None, None])
    net.add("c", three, cpt=[0.25, None, None])
    shared = Table([[0.3, 0.7], [None, None]])
    net.add("d", ["no", "yes"], ["a"], shared)
    net.add("e", ["0", "1"], ["b"], shared)
    net.add("f", ["0", "1"], ["b"], [[0.3, 0.7], [None, None]])
    net.add("testing", binary, ["c"], Testing([0, 0.1, 1], above=[[1, 0], [0, 1], [0.5, 0.5]]))
    net.add("logs", binary, ["a"], Testing(log_odds=[-900.25, None]))
    gate = Gate({0: True}, 0.7, above=[0, 1], below=[[1, 0], [0.5, 0.5]])
    net.add("gate", binary, ["a"], gate)
    net.add("same gate", binary, ["logs"], gate)
    net.add("far gate", three, ["c", "d"], Gate({"c": 2, "d": "no"}, log_odds=543.21))
    net.add("or", binary, ["a", "b"], NoisyOr([0.3, None], leak=0.01))
    net.add("and", binary, ["a", "c"], NoisyAnd([[0.1, 1], [0, 0.35, None]]))
    net.add("log and", binary, ["a", "b"], NoisyAnd(log_passes=[[-2000.5, 0], [-np.inf, -800]]))
    rows = [[[0.5, 0.25, 0.25], [0, 0, 1]], [[0.1, 0.2, 0.7], [None] * 3, [0, 0, 1]]]
    net.add("max", three, ["a", "c"], NoisyMax(rows, [0, 0.125, 0.875], severe="first"))
    net.add("selector", three, ["a", "c", "max"], Selector())
    net.add("function", three, ["a", "c"], Function(lambda a, c: c if a else "low"))
    net.add("constant", three, cpt=Function(lambda: 2))
    net.add("gaussian", None, ["c"], Gaussian([0, -1.5, None], 2))
    net.add("student", None, cpt=StudentT(1, 0.1, 4))
    return net


def read_text(folder, suffix, text):
    path = folder / f"model{suffix}"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return formats.read(path)


def written(folder, suffix, net):
    path = folder / f"model{suffix}"
    formats.write(net, path)
    return path


def assert_same_tables(found, expected, atol=0.0):
    assert {node.name for node in found} == {node.name for node in expected}
    for node in expected:
        twin = found[node.name]
        assert (twin.states, twin.parents) == (node.states, node.parents)
        np.testing.assert_allclose(twin.cpt.table(), node.cpt.table(), rtol=0, atol=atol)
