import io
import itertools
import re
import sys

import numpy as np
import pytest
from PIL import Image

import tacita
from tacita import examples
from tests.pictures.support import AWKWARD, SVG, awkward_network, box, cards, chain, groups, texts


def shares(card):
    """How much of its track each bar fills."""
    tracks, bars = (card.findall(f"{SVG}rect[@class='{kind}']") for kind in ("track", "bar"))
    return [
        float(b.get("width")) / float(t.get("width")) for b, t in zip(bars, tracks, strict=True)
    ]


def assert_apart(picture):
    for a, b in itertools.combinations(map(box, cards(picture).values()), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_bars_and_figures_are_the_posteriors():
    drawn = cards(tacita.draw(examples.sprinkler(), {"wet": "yes"}))
    assert texts(drawn["rain"]) == ["rain", "no", "64.2%", "yes", "35.8%"]
    assert shares(drawn["rain"]) == pytest.approx([0.6423, 0.3577], abs=1e-3)
    assert texts(drawn["wet"]) == ["wet", "observed", "no", "0%", "yes", "100%"]
    assert [name for name, g in drawn.items() if "evidence" in g.get("class")] == ["wet"]


def test_testing_nodes_are_shaded_and_show_their_tests():
    drawn = cards(tacita.draw(examples.figure_3b(), {"A": [1, 6]}))
    assert [name for name, g in drawn.items() if "testing" in g.get("class")] == ["B", "D"]
    assert "likelihood 1 : 6" in texts(drawn["A"])
    tests = ["Pr(A=no)", "below", "20.0% < 50.0%", "Pr(A=yes)", "above", "80.0% ≥ 70.0%"]
    assert texts(drawn["B"])[-6:] == tests


def test_a_test_too_fine_for_percentages_shows_its_margin():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[1 - 1e-20, 1e-20])
    net.add("B", [0, 1], ["A"], tacita.Gate({"A": 1}, 1e-21, [0, 1], [1, 0]))
    drawn = cards(tacita.draw(net))
    assert texts(drawn["B"])[-2:] == ["above", "+2.3 log-odds"]
    assert texts(drawn["A"])[2::2] == [">99.9%", "<0.1%"]


def test_arrows_run_from_parents_to_children():
    net = examples.asia()
    picture = tacita.draw(net)
    boxes = {name: box(card) for name, card in cards(picture).items()}

    def touched(path):
        x, y = map(float, re.match(r"M([-\d.]+),([-\d.]+)", path.get("d")).groups())
        (name,) = (
            k for k, b in boxes.items() if b[0] - 3 < x < b[2] + 3 and b[1] - 3 < y < b[3] + 3
        )
        return name

    drawn = sorted(tuple(map(touched, edge)) for edge in groups(picture, "edge"))
    assert drawn == sorted((parent, node.name) for node in net for parent in node.parents)
    assert_apart(picture)


def test_names_stay_text():
    picture = tacita.draw(awkward_network(), {AWKWARD[0]: "<b>x</b>"})
    assert [texts(card)[0] for card in cards(picture).values()] == AWKWARD
    assert "<script" not in picture.svg and "<img" not in picture.svg
    assert picture.png(1).startswith(b"\x89PNG")


def test_control_characters_do_not_break_the_document():
    net = tacita.Network()
    net.add("a\x00\ud800\uffff", ["\x1b", "b" * 5000], cpt=[0.5, 0.5])
    picture = tacita.draw(net)
    assert list(cards(picture)) == [r"a\x00\ud800\uffff"]
    assert picture.width < 500


def test_a_large_network_gets_its_targets_neighbourhood_with_exact_beliefs():
    picture = tacita.draw(chain(200), {"x0": "yes"}, target="x100")
    drawn = cards(picture)
    assert list(drawn) == [f"x{i}" for i in range(88, 112)]
    assert shares(drawn["x100"])[1] == pytest.approx((1 + 0.98**100) / 2, abs=1e-3)
    assert picture.note.startswith("Showing 24 of 200 nodes, those nearest to 'x100'.")
    assert texts(groups(picture, "note")[0]) == [picture.note]
    assert len(cards(tacita.draw(chain(200), nodes=200, beliefs=False))) == 200


def test_a_drawing_past_the_limit_is_refused():
    with pytest.raises(tacita.TooLarge, match="at most 1,000 nodes"):
        tacita.draw(chain(1001), nodes=5000)


def test_the_least_probable_of_many_states_share_a_bar():
    net = tacita.Network()
    net.add("n", range(20), cpt=np.arange(20) / 190)
    card = cards(tacita.draw(net))["n"]
    assert texts(card)[1::2] == [*map(str, range(9, 20)), "+9"]
    assert sum(shares(card)) == pytest.approx(1, abs=2e-3)


def test_unknown_parameters_readings_and_no_nodes():
    net = tacita.Network()
    assert not cards(tacita.draw(net))
    net.add("A", ["no", "yes"], cpt=[0.5, 0.5])
    net.add("heat", None, ["A"], tacita.Gaussian([0, 1], 1))
    assert "reads 0.5" in texts(cards(tacita.draw(net, {"heat": 0.5}))["heat"])
    net.add("B", ["no", "yes"], ["A"])
    assert texts(cards(tacita.draw(net, {"A": "no"}))["A"]) == ["A", "no"]


def test_the_authors_positions_are_kept():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.5, 0.5], position=(30, 20), title="Cause")
    net.add("B", [0, 1], ["A"], np.eye(2), position=(0, 0))
    net.add("C", [0, 1], ["A"], np.eye(2), position=(1, 1))
    picture = tacita.draw(net)
    a, b, _ = map(box, cards(picture).values())
    assert a[0] > b[2] and a[1] > b[3]
    assert_apart(picture)
    a, b, _ = map(box, cards(tacita.draw(net, positions=False)).values())
    assert a[3] < b[1]
    assert texts(cards(picture)["A"])[0] == "Cause"


def test_every_public_model_is_drawn_without_overlaps(data_folder):
    paths = [p for kind in ("xdsl", "net") for p in sorted(data_folder.glob(f"models/{kind}/*"))]
    drawn = 0
    for path in paths:
        try:
            net = tacita.read(path)
        except tacita.FormatError:  # Some are influence diagrams.
            continue
        assert_apart(tacita.draw(net))
        drawn += 1
    assert drawn > 10


def test_files(tmp_path):
    picture = tacita.draw(examples.sprinkler())
    picture.save(tmp_path / "net.svg")
    picture.save(tmp_path / "net.PNG")
    assert (tmp_path / "net.svg").read_text(encoding="utf-8") == picture.svg
    with Image.open(tmp_path / "net.PNG") as image:
        assert image.size == (2 * picture.width, 2 * picture.height)
    with pytest.raises(tacita.FormatError, match=r"\.svg or \.png"):
        picture.save(tmp_path / "net.jpg")


def test_a_png_has_its_text():
    net = tacita.Network()
    net.add("MMMM", [0, 1])
    with Image.open(io.BytesIO(tacita.draw(net).png())) as image:
        assert (np.asarray(image.convert("L")) < 60).sum() > 100


def test_notebooks_show_the_graph_or_fall_back_to_text(monkeypatch):
    net = examples.asia()
    assert ">dysp</text>" in net._repr_svg_()
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert net._repr_svg_() is None
    with pytest.raises(tacita.MissingExtra, match="plot"):
        tacita.draw(net)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evidence": "net.svg"}, "save"),
        ({"target": "smok"}, "Did you mean 'smoke'"),
        ({"nodes": 0}, "at least one"),
        ({"evidence": {"lung": "yes", "either": "no"}}, "probability zero"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tacita.Error, match=message):
        tacita.draw(examples.asia(), **arguments)
