import os
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from tacita.explorer import create_app

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    """Chromium. Playwright runs an event loop meanwhile, so it lasts for one module only."""
    if not (path := os.environ.get("TACITA_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("install Chromium, or set TACITA_CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def explore(browser):
    """Serve a network and open its page, which must raise no error and ask no other server."""
    page = browser.new_page(viewport={"width": 1300, "height": 800})
    servers, faults, requests = [], [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(net, query=""):
        server = make_server("127.0.0.1", 0, create_app(net, "model"), threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        page.goto(f"http://127.0.0.1:{server.port}/{query}")
        page.wait_for_selector("body[aria-busy=false]")
        return page

    yield open_page
    page.close()
    for server in servers:
        server.shutdown()
    assert not faults
    assert all(
        url.startswith(tuple(f"http://127.0.0.1:{s.port}/" for s in servers)) for url in requests
    )
