"""The sliders in real JupyterLab, and the built site, in headless Chromium.

Screenshots go to output/screenshots. Redraw times are printed, never asserted.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from rankknn_lite.datasets import HOME

pytestmark = pytest.mark.browser
SHOTS = HOME / "output/screenshots"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(HOME / "notebooks", folder / "notebooks")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        "--IdentityProvider.token=test", "--expose-app-in-browser", "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=folder / "notebooks", text=True,
        env=os.environ | {"JUPYTER_CONFIG_DIR": str(folder)}, stderr=subprocess.PIPE,
    )  # fmt: skip
    next(line for line in server.stderr if "is running at" in line)
    Thread(target=server.stderr.read, daemon=True).start()
    yield f"http://127.0.0.1:{port}"
    server.terminate()
    server.wait()


@pytest.mark.parametrize(
    "name", ["00-start-here", "02-example-1", "03-lemma-2", "04-concentration"]
)
def test_every_slider_redraws_at_both_ends(name, lab, page):
    page.goto(f"{lab}/doc/tree/{name}.ipynb?token=test")
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.status === 'idle'")
    assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.evaluate("""() => {
        const notebook = jupyterapp.shell.currentWidget.content;
        const sliders = cell => cell.model.getMetadata('tags')?.[0] === 'sliders';
        return notebook.scrollToItem(notebook.widgets.findIndex(sliders), 'start');
    }""")
    picture = page.locator("img.widget-image")
    picture.scroll_into_view_if_needed()
    times = []
    for number, handle in enumerate(page.locator(".noUi-handle").all()):
        # Stepping back leaves the sliders apart: two items on one spot draw the same at any noise.
        for key in ["Home", "End"] + ["ArrowLeft"] * (number == 1):
            before, position = picture.get_attribute("src"), handle.get_attribute("aria-valuenow")
            start = time.perf_counter()
            handle.press(key)
            if handle.get_attribute("aria-valuenow") != position:
                changed = "old => document.querySelector('img.widget-image').src !== old"
                page.wait_for_function(changed, arg=before, timeout=30_000)
                times.append(time.perf_counter() - start)
    assert len(times) >= 4
    print(f"\n{name}: {len(times)} redraws, the slowest in {max(times):.2f} s")
    page.screenshot(path=SHOTS / f"lab-{name}.png")


def test_the_site_has_typeset_formulas_working_links_and_alt_texts(page):
    site = HOME / "site"

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site))
    Thread(target=server.serve_forever, daemon=True).start()
    base, outside, links, formulas = f"http://127.0.0.1:{server.server_port}/", [], set(), 0
    page.route(
        lambda url: not url.startswith(base), lambda r: (outside.append(r.request.url), r.abort())
    )
    for path in sorted(set(site.rglob("*.html")) - set(site.glob("_*/**/*.html"))):
        page.goto(base + path.relative_to(site).as_posix())
        if count := page.locator(".math").count():
            page.wait_for_function(
                f"document.querySelectorAll('.math mjx-container').length == {count}"
            )
            formulas += count
        assert page.locator("mjx-merror, [data-mjx-error]").count() == 0, path
        images = page.eval_on_selector_all(
            "article img", "all => all.map(i => [i.alt, i.naturalWidth])"
        )
        assert all(" " in alt and width for alt, width in images), path
        links.update(page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)"))
        page.screenshot(path=SHOTS / f"site-{path.stem}.png", full_page=True)
    server.shutdown()
    assert outside == []
    assert formulas > 100
    for link in (link for link in links if link.startswith(base)):
        file, _, anchor = link.removeprefix(base).partition("#")
        assert (site / file).exists(), link
        assert not anchor or f'id="{anchor}"' in (site / file).read_text("utf-8"), link
