"""Make the manual's pictures: `python examples/gallery.py [FOLDER]`, with the dev extra.

The screenshot needs Chromium on the PATH.
"""

import queue
import shutil
import sys
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

import tacita
from tacita.explorer import serve

NO_YES = ["no", "yes"]


def umbrella() -> tacita.Network:
    """Someone takes an umbrella once rain is likely enough. The numbers are illustrative."""
    net = tacita.Network(name="umbrella")
    net.add("season", ["dry", "wet"], cpt=[0.6, 0.4], position=(0, 0))
    net.add("clouds", NO_YES, cpt=[0.55, 0.45], position=(0, 120))
    rain = [[[0.98, 0.02], [0.6, 0.4]], [[0.8, 0.2], [0.15, 0.85]]]
    net.add("rain", NO_YES, ["season", "clouds"], rain, position=(215, 120))
    takes = tacita.Gate({"rain": "yes"}, 0.6, above=[0.1, 0.9], below=[0.95, 0.05])
    net.add("umbrella", NO_YES, ["rain"], takes, position=(440, 0))
    soaked = [[[1, 0], [1, 0]], [[0.1, 0.9], [0.9, 0.1]]]
    net.add("soaked", NO_YES, ["rain", "umbrella"], soaked, position=(665, 120))
    return net


def drawings(folder: Path) -> None:
    net = umbrella()
    tacita.draw(net, {"season": [1, 2], "clouds": "yes"}).save(folder / "network.svg")
    tacita.draw(tacita.examples.figure_3b()["D"]).save(folder / "cpt.svg")
    circuit = tacita.compile(net, ["season"], ["umbrella"], given={"clouds": "yes"})
    tacita.draw(circuit).save(folder / "circuit.svg")


def plots(folder: Path) -> None:
    response = tacita.plot.response(tacita.examples.figure_3b(), "D", ["A", "C"])
    response.savefig(folder / "response.png", dpi=90)
    evidence = {"xray": "yes", "dysp": "yes"}
    tornado = tacita.plot.tornado(tacita.examples.asia(), {"lung": "yes"}, evidence, top=6)
    tornado.savefig(folder / "tornado.png", dpi=90)


def screenshot(folder: Path) -> None:
    addresses: queue.Queue[str] = queue.Queue()
    arguments = umbrella(), "umbrella.tacita", 0, addresses.put
    threading.Thread(target=serve, args=arguments, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page(viewport={"width": 1240, "height": 600})
        page.goto(f"{addresses.get(timeout=120)}?season=0.5&season=1&clouds=yes")
        page.locator(".card header", has_text="season").click()
        page.screenshot(path=folder / "explorer.png", animations="disabled")


if __name__ == "__main__":
    images = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "docs/images")
    images.mkdir(parents=True, exist_ok=True)
    for make in (drawings, screenshot, plots):
        make(images)
