"""The explorer, driven in Chromium as a person would."""

import re

from playwright.sync_api import expect

import tacita
from tacita import examples
from tests.pictures.support import AWKWARD, awkward_network


def card(page, name):
    return page.locator("#cards").get_by_role("group", name=name, exact=True)


def observe(page, name, state):
    card(page, name).locator(".state").nth(state).click()


def expect_belief(page, name, figure, state=1):
    expect(card(page, name).locator(".state .figure").nth(state)).to_have_text(figure)


def test_clicking_observes_and_the_address_keeps_the_evidence(explore):
    page = explore(examples.sprinkler())
    expect_belief(page, "rain", "20.0%")
    observe(page, "wet", 1)
    expect_belief(page, "rain", "35.8%")
    assert page.url.endswith("/?wet=yes")
    page.reload()
    expect_belief(page, "rain", "35.8%")
    observe(page, "wet", 1)
    expect_belief(page, "rain", "20.0%")
    assert page.url.endswith("/")


def test_sliding_a_likelihood_tips_a_test(explore):
    page = explore(examples.figure_3b())
    test = card(page, "B").locator(".test").nth(1)
    expect(test).to_have_text("Pr(A=yes)below40.0% < 70.0%")
    card(page, "A").locator("header").click()
    slider = page.get_by_role("slider", name="no")
    place = slider.bounding_box()
    page.mouse.move(place["x"] + place["width"] - 8, place["y"] + 8)
    page.mouse.down()
    page.mouse.move(place["x"] - 20, place["y"] + 8, steps=15)
    page.mouse.up()
    expect(test).to_have_text("Pr(A=yes)above100% ≥ 70.0%")
    slider.fill("0.25")
    expect(test).to_have_text("Pr(A=yes)above72.7% ≥ 70.0%")
    assert page.url.endswith("/?A=0.25&A=1")
    for _ in range(2):  # The whole drag was one step.
        page.click("#undo")
    expect_belief(page, "A", "40.0%")


def test_impossible_evidence_is_explained_and_undone(explore):
    page = explore(examples.asia(), "?lung=yes&smoke=no")
    observe(page, "either", 0)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("lung = yes and either = no cannot hold together")
    expect_belief(page, "xray", "–")
    alert.get_by_role("button", name="Undo").click()
    expect_belief(page, "xray", "98.0%")
    expect(alert).to_be_hidden()
    page.click("#redo")
    alert.get_by_role("button", name="Retract lung").click()
    expect_belief(page, "xray", "5.0%")


def test_the_keyboard_alone(explore):
    page = explore(examples.sprinkler())
    page.keyboard.type("/WE\n2")
    expect_belief(page, "rain", "35.8%")
    page.keyboard.press("Delete")
    expect_belief(page, "rain", "20.0%")
    page.keyboard.press("Control+z")
    expect_belief(page, "rain", "35.8%")
    page.keyboard.press("ArrowUp")
    expect(card(page, "sprinkler")).to_be_focused()
    for key in ("l", "Home", "Escape"):
        page.keyboard.press(key)
    expect_belief(page, "sprinkler", "100%")
    expect(card(page, "sprinkler")).to_be_focused()


def test_dragging_pans_without_observing_and_the_wheel_zooms(explore):
    page = explore(examples.sprinkler())
    state = card(page, "wet").locator(".state").first
    before = state.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 9)
    page.mouse.down()
    page.mouse.move(before["x"] + 120, before["y"] + 9, steps=4)
    page.mouse.up()
    assert round(state.bounding_box()["x"] - before["x"]) == 100
    assert "?" not in page.url
    page.mouse.wheel(0, 600)
    expect(page.locator("#world")).to_have_class(re.compile("far"))
    page.click("#fit")
    assert state.bounding_box() == before


def test_names_stay_text(explore):
    page = explore(awkward_network())
    expect(page.locator(".card header")).to_have_text(AWKWARD)
    for name in AWKWARD:
        observe(page, name, 1)
    page.reload()
    expect(page.locator("#findings .cut")).to_have_text([f"{x} = 1,2 & $3$" for x in AWKWARD])
    page.keyboard.type("/<img\n")
    expect(page.locator("#inspector h2")).to_have_text(AWKWARD[2])
    page.click("#inspector summary")
    expect(page.locator(".cpt img")).not_to_have_js_property("naturalWidth", 0)
    assert page.locator("b, img[onerror]").count() == 0


def test_readings_and_stale_links(explore):
    net = tacita.Network()
    net.add("A", [False, True], cpt=[0.5, 0.5])
    net.add("heat", None, ["A"], tacita.Gaussian([0, 1], 1))
    page = explore(net, "?gone=yes")
    expect(page.get_by_role("alert")).to_contain_text("no variable 'gone'")
    card(page, "heat").click()
    page.get_by_label("Reading").fill("1.5")
    page.keyboard.press("Enter")
    expect_belief(page, "A", "73.1%")


def test_andes_by_search_and_neighbourhood(explore, data_folder):
    net = tacita.read(data_folder / "networks/andes.bif.gz")
    page = explore(net)
    expect(page.locator(".card")).to_have_count(223)
    page.keyboard.type("/snode_155\n")
    expect(card(page, "SNode_155")).to_be_in_viewport(ratio=1)
    observe(page, "SNode_155", 1)
    page.keyboard.press("n")
    expect(page.locator(".card")).to_have_count(24)
    belief = tacita.query(net, "SNode_154", {"SNode_155": "true"})["true"]
    expect_belief(page, "SNode_154", f"{belief:.1%}")
    page.click("#everything")
    expect(page.locator(".card")).to_have_count(223)
