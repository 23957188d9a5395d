"""Fixtures for the tests that open the built site in headless Chromium."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from rankknn_lite._support.home import HOME

SITE = HOME / "site"
SHOTS = HOME / "output/screenshots"
FILES = SITE.as_uri() + "/"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        # Playwright hides the scrollbars that readers have.
        yield playwright.chromium.launch(
            executable_path=path, args=QUIET, ignore_default_args=["--hide-scrollbars"]
        )


@pytest.fixture(scope="module")
def served():
    """The site in a subfolder of a server, as GitHub Pages has it."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return super().translate_path(path.removeprefix("/project"))

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE))
    Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/project/"
    server.shutdown()


@pytest.fixture
def page(browser, served):
    """A page that fails its test on a script error, a missing file or a request to elsewhere."""
    page = browser.new_page(viewport=DESKTOP)
    faults = []

    def refuse(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    page.context.route(lambda url: not url.startswith((served, FILES)), refuse)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda note: note.type == "error" and faults.append(note.text))
    yield page
    page.close()
    assert faults == []


def download(link):
    with link.page.expect_download() as started:
        link.click()
    return Path(started.value.path())
