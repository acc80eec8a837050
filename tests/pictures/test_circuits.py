from collections import Counter

import pytest

import tacita
from tacita import examples
from tests.pictures.support import chain, groups, texts


def test_every_unit_and_wire_is_drawn():
    circuit = tacita.compile(examples.figure_3b(), ["A"], ["B"])
    picture, expanded = tacita.draw(circuit), circuit.units()
    drawn = Counter(group.get("class").split()[1] for group in groups(picture, "unit"))
    for kind in ("input", "adder", "multiplier", "test"):
        assert drawn[kind] == expanded.counts[kind] > 0
    assert [texts(group) for group in groups(picture, "input")] == [["A=no"], ["A=yes"]]
    assert [texts(group) for group in groups(picture, "output")] == [["Pr(B=no)"], ["Pr(B=yes)"]]
    wires = sum(len(unit.operands) for unit in expanded.nodes) + len(expanded.outputs)
    assert len(groups(picture, "edge")) == wires


def test_a_circuit_without_inputs_is_its_constants():
    picture = tacita.draw(tacita.compile(examples.sprinkler(), [], ["rain"]))
    assert [texts(group) for group in groups(picture, "constant")] == [["0.8"], ["0.2"]]


def test_a_large_circuit_is_refused():
    circuit = tacita.compile(chain(100), [f"x{i}" for i in range(99)], ["x99"])
    with pytest.raises(tacita.TooLarge, match="at most 400"):
        tacita.draw(circuit)
