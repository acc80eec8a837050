import io
import math

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import tacita
from tacita import examples, plot
from tests.pictures.support import AWKWARD, awkward_network

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def closing():
    yield
    pyplot.close("all")


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_curves_set_the_regular_network_beside_the_testing_one():
    net = examples.figure_3b()
    (ax,) = plot.response(net, "D", {"A": "no"}, points=12).axes
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["regular", "testing"]
    for line, model in zip(ax.lines, (tacita.select(net), net), strict=True):
        expected = [tacita.query(model, "D", {"A": [x, 1 - x]})["yes"] for x in line.get_xdata()]
        assert line.get_ydata() == pytest.approx(expected)


def test_maps_put_the_first_input_across():
    net = examples.asia()
    ax = plot.response(net, {"dysp": "no"}, ["smoke", "tub"], {"xray": "yes"}, points=5).axes[0]
    evidence = {"smoke": [0.75, 0.25], "tub": [0, 1], "xray": "yes"}
    assert ax.images[0].get_array()[4, 1] == pytest.approx(
        tacita.query(net, "dysp", evidence)["no"]
    )
    assert ax.images[0].origin == "lower"
    assert "smoke=yes" in ax.get_xlabel()


def scaled(net, name, array, index, factor):
    """The network with the odds of one entry of a binary node scaled."""
    values = net[name].cpt.parameters[array].copy()
    values[(*index, 1)] *= factor
    values[index] /= values[index].sum()
    return net.replace(name, cpt=net[name].cpt.with_parameters(**{array: values}))


@pytest.mark.parametrize(
    ("net", "target", "evidence"),
    [
        (examples.asia(), "lung", {"dysp": "yes", "xray": "yes"}),
        (examples.figure_3b(), "D", {"A": [1, 3]}),
    ],
)
def test_the_tornado_has_the_widest_exact_swings(net, target, evidence):
    now = tacita.query(net, target, evidence)["yes"]
    swings = [
        [
            tacita.query(scaled(net, node.name, array, row, f), target, evidence)["yes"]
            for f in (0.5, 2)
        ]
        for node in net
        for array in node.cpt.parameters.keys() - {"log_odds"}
        for row in np.ndindex(node.family.parent_shape)
    ]
    swings.sort(key=lambda ends: -np.ptp([now, *ends]))
    (ax,) = plot.tornado(net, {target: "yes"}, evidence, top=4).axes
    drawn = [[bar.get_x() + bar.get_width() for bar in side] for side in ax.containers]
    np.testing.assert_allclose(np.transpose(drawn), swings[:4])


def test_the_tornado_names_its_entries():
    (ax,) = plot.tornado(examples.sprinkler(), {"sprinkler": "on"}).axes
    assert names(ax)[:2] == ["Pr(sprinkler=on | rain=no) = 0.4", "Pr(rain=yes) = 0.2"]


def test_contributions():
    net, evidence = examples.asia(), {"smoke": "no", "xray": "yes", "asia": "yes"}
    (ax,) = plot.contributions(net, {"lung": "yes"}, evidence, top=2).axes
    assert names(ax) == ["smoke=no", "xray=yes"]
    without = tacita.query(net, "lung", {"xray": "yes", "asia": "yes"})["yes"]
    change = tacita.query(net, "lung", evidence)["yes"] - without
    assert ax.patches[0].get_width() == pytest.approx(change)
    assert ax.get_title() == "The largest 2 of 3 findings"


def test_history():
    net = tacita.Network()
    net.add("A", [0, 1])
    net.add("B", [0, 1], ["A"])
    fit = tacita.fit(net, {"A": [0, 1, None, 1, 0], "B": [0, 1, 1, None, 1]})
    (ax,) = plot.history(fit).axes
    assert ax.lines[0].get_ydata().tolist() == fit.history
    _, own = pyplot.subplots()
    assert plot.history({"one": fit, "_two": fit}, ax=own) is own.figure
    assert len(own.get_legend().get_texts()) == 2


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_are_not_read_as_mathematics():
    net, name = awkward_network(), AWKWARD[3]
    for figure in (
        plot.response({"$^$": net}, name, AWKWARD[0], points=3),
        plot.tornado(net, name),
        plot.contributions(net, AWKWARD[0], {name: "1,2 & $3$"}),
    ):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg := io.StringIO(), format="svg")
        assert "$x^$" in svg.getvalue()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: plot.response(net, "dysp", ["asia", "smoke", "tub"]), "one or two"),
        (lambda net: plot.response(net, "dysp", ["asia", "tub"], points=10**5), "4,000,000"),
        (lambda net: plot.tornado(net, "dysp", factor=math.nan), "factor"),
        (lambda net: plot.contributions(net, "dysp", {}), "no findings"),
        (lambda net: plot.history(net), "tacita.fit"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(tacita.DataError, match=message):
        call(examples.asia())


def test_a_tornado_of_a_cpt_that_many_findings_share():
    net, shared = tacita.Network(), tacita.Table([[0.6, 0.4], [0.58, 0.42]])
    net.add("cause", [0, 1], cpt=[0.5, 0.5])
    evidence = {net.add(f"sign{i}", [0, 1], ["cause"], shared).name: 1 for i in range(40)}
    (ax,) = tacita.plot.tornado(net, {"cause": 1}, evidence).axes
    assert "sign" in ax.get_yticklabels()[0].get_text()
