"""Clicks in the explorer, in Chromium. Run it with `python -m benchmarks.clicks DATA_FOLDER`."""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

NETWORKS = "alarm", "hepar2", "andes"
CLICKS = 30

# Observes a state or retracts it, and waits until the frame with the answer has been drawn.
TIME_A_CLICK = """async (card) => {
  const cards = document.querySelectorAll(".card");
  const answered = new Promise((resolve) => {
    const check = () => document.body.ariaBusy === "false" && resolve();
    new MutationObserver(check).observe(document.body, { attributes: true });
  });
  const start = performance.now();
  cards[card % cards.length].querySelector(".state").click();
  await answered;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def measure(page: Page, model: Path) -> tuple[float, float]:
    """The median milliseconds from a click to its frame, and the server's CPU for each."""
    command = [sys.executable, "-m", "tacita", "explore", str(model), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[3])
            page.wait_for_selector("body[aria-busy=false]")
            before, times = sum(psutil.Process(server.pid).cpu_times()[:2]), []
            for click in range(CLICKS):
                page.wait_for_timeout(200)
                times.append(page.evaluate(TIME_A_CLICK, 17 * (click // 2)))
            spent = sum(psutil.Process(server.pid).cpu_times()[:2]) - before
        finally:
            server.terminate()
    return statistics.median(times), 1000 * spent / CLICKS


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page(viewport={"width": 1400, "height": 850})
        for name in NETWORKS:
            wall, cpu = measure(page, Path(sys.argv[1], f"networks/{name}.bif.gz"))
            print(f"{name}: {wall:.0f} ms from click to frame, {cpu:.1f} ms of the server's CPU")
