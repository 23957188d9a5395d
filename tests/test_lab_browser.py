"""A student's way through the lab on the site, in headless Chromium.

Screenshots go to output/screenshots, and `pytest -s` prints the slowest cell's time.
"""

import runpy
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from threading import Thread
from urllib.parse import urljoin

import browsing
import nbformat
import pytest
from lab_notebooks import ROOT, SOLUTIONS, cell, edited, handout

pytestmark = pytest.mark.browser
browser = browsing.browser
LITE = runpy.run_path(str(ROOT / "docs/website/lite.py"))
SHOTS = browsing.SHOTS
PATIENCE = 240_000  # milliseconds; only a fault takes this long
CELLS = [each.id for each in handout().cells]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    LITE["SETTINGS"]["@jupyterlab/notebook-extension:tracker"] = {"recordTiming": True}
    LITE["build"](folder / "project/lab")
    return folder


@pytest.fixture
def address(site):
    """The lab's folder on a plain file server, under a sub-path."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/project/lab/"
        server.shutdown()


@pytest.fixture
def requested():
    return []


@pytest.fixture
def page(browser, address, requested):
    """A page that fails its test if it or its workers err, miss a file or ask another server."""
    server = urljoin(address, "/")
    faults = []

    def ours(url):
        return url.startswith((server, "blob:", "file:"))

    def note_if_missing(reply):
        if reply.status >= 400 and reply.url != f"{server}favicon.ico":  # the browser's own idea
            faults.append(reply.url)

    with browser.new_context(viewport=browsing.DESKTOP) as context:
        context.set_default_timeout(PATIENCE)
        context.route(lambda url: not ours(url), lambda route: route.abort())
        context.on("request", lambda request: requested.append(request.url))
        context.on("response", note_if_missing)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        yield context.new_page()
    assert [url for url in requested if not ours(url)] == []
    assert faults == []


def shown(page, name):
    return page.locator(".jp-Notebook .jp-Cell").nth(CELLS.index(name))


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(command, exact=True).click()


def paste(page, name, code):
    editor = shown(page, name).locator(".cm-content")
    editor.click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(code)


def answer_and_check(page, name, code, words):
    """Paste an answer, run it and the check below it, and wait for these words."""
    paste(page, name, code)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    shown(page, f"check-{name}").locator(".jp-OutputArea").get_by_text(words).wait_for()


def photograph(page, locator, name):
    locator.evaluate("element => element.scrollIntoView({block: 'center'})")
    page.screenshot(path=SHOTS / f"student-{name}.png")


def slowest_cell(notebook):
    """Return the longest wait between two cells' answers, in seconds, after Run All Cells."""
    times = [each.metadata.get("execution", {}) for each in notebook.cells]
    ends = [datetime.fromisoformat(time["shell.execute_reply"]) for time in times if time]
    return max(later - earlier for earlier, later in pairwise(ends)).total_seconds()


def test_a_student_fails_passes_sees_the_drift_reloads_and_downloads(page, address, requested):
    page.goto(address + LITE["LAB_PAGE"])
    shown(page, "check-vote").wait_for(state="attached")
    page.get_by_text("Python (Pyodide)").wait_for()
    page.get_by_role("strong").get_by_text("How it works.").click()
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    shown(page, "checks").get_by_text("Ready.", exact=True).wait_for()
    assert shown(page, "checks").locator(".cm-content").is_hidden()
    photograph(page, shown(page, "checks"), "start")
    # Python runs in a worker, whose requests must be among those that we watch.
    assert any("/numpy-" in url for url in requested)

    answer_and_check(page, "noisy-ranks", cell(handout(), "noisy-ranks").source, "still a stub")
    answer_and_check(page, "noisy-ranks", SOLUTIONS["noisy-ranks"], "Passed")
    without_abs = edited("anchor-distance", "np.abs", "")
    answer_and_check(page, "anchor-distance", without_abs, "Take the absolute value")
    assert "Traceback" not in shown(page, "check-anchor-distance").inner_text()
    photograph(page, shown(page, "check-anchor-distance"), "mistake")
    answer_and_check(page, "anchor-distance", SOLUTIONS["anchor-distance"], "Passed")

    for name in ["kendall", "nearest", "vote"]:
        paste(page, name, SOLUTIONS[name])
    choose(page, "Run", "Run All Cells")
    page.locator(".jp-OutputArea").get_by_text("Nelson (D-NE) stands at").wait_for()
    assert page.locator(".jp-OutputArea").get_by_text("Passed:").count() == 7
    pictures = page.locator(".jp-RenderedHTML:has(svg[role=img])")
    dots = [picture.locator("circle").count() for picture in pictures.all()]
    assert dots == [61, 2 * 61, 2 * 61, 2 * 101]
    for number, picture in enumerate(pictures.all()):
        photograph(page, picture, f"picture-{number}")
        assert picture.locator("circle").first.is_visible()

    # A last edit, and a reload with no Save.
    last_edit = SOLUTIONS["vote"] + "\n# my last thought"
    paste(page, "vote", last_edit)
    page.wait_for_timeout(3 * 1000 * LITE["AUTOSAVE_SECONDS"])
    page.reload()
    shown(page, "vote").get_by_text("my last thought").wait_for()
    senate = pictures.nth(3)
    photograph(page, senate, "reloaded")
    assert senate.locator("circle").count() == 2 * 101

    with page.expect_download() as download:
        choose(page, "File", "Download")
    assert download.value.suggested_filename == "lab.ipynb"
    handed_in = nbformat.read(download.value.path(), as_version=4)
    for name, code in (SOLUTIONS | {"vote": last_edit}).items():
        assert cell(handed_in, name).source == code
    marking = [each.metadata.get("nbgrader") for each in handed_in.cells]
    assert marking == [each.metadata.get("nbgrader") for each in handout().cells]
    download.value.save_as(SHOTS / "student-lab.ipynb")
    print(f"\nThe lab's slowest cell took {slowest_cell(handed_in):.1f} s.")


def test_opened_as_a_file_the_page_says_what_to_do(page, site):
    page.goto((site / "project/lab" / LITE["LAB_PAGE"]).as_uri())
    assert page.get_by_text("python -m http.server").is_visible()
    link = page.get_by_role("link", name="download the notebook").get_attribute("href")
    assert (site / "project/lab" / link).read_bytes() == (ROOT / "lab/lab.ipynb").read_bytes()
