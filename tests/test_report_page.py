import base64
import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import rankknn_lite as rk
from rankknn_lite.cli import main

ODD = ["王小明", "प्रिया", "<b>x</b> & y", "*a* $b_$ [c](d)"]
NAMES = [*ODD, *(f"pupil {number}" for number in range(19)), "twin A", "twin B"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A class whose even and odd rows are two camps, and whose last two rows are twins."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("report")
    tastes = np.outer(np.resize([1, -1], 25), np.linspace(-2, 2, 10))
    tastes += rng.normal(0, 0.8, tastes.shape)
    tastes[-1] = tastes[-2]
    items = ["饺子", "<i>tea</i>", *"abcdefgh"]
    table = pd.DataFrame(tastes.argsort().argsort() + 1, pd.Index(NAMES, name="name"), items)
    source, out = folder / "class {1}.csv", folder / "page.html"
    table.to_csv(source)
    assert main(["report", str(source), "--better", "lower", "--out", str(out)]) == 0
    text = out.read_text("utf-8")
    assert str(folder) not in text
    return text


@pytest.fixture
def findings(lesson, monkeypatch):
    def run(**parameters):
        shown = []
        monkeypatch.setattr("IPython.display.display", shown.append)
        lesson("09", **parameters)
        return unescape(shown[-1].data)

    return run


def test_findings_come_first_and_name_the_twins_and_the_camps(page):
    _, first, *_ = unescape(page).split("<h2>")
    assert first.startswith("What we found")
    assert re.search("most alike are twin . and twin .", first)
    assert "too few items" in first
    sides = re.search(r"Side 1: (.*)\. Side 2: (.*?)\.</li>", first).groups()
    assert set(NAMES[:-1:2]) in [set(side.split(", ")) for side in sides]


def test_the_page_stands_alone_without_code(page):
    assert not re.search(r'href=|<script|<code|<pre|src="(?!data:)|parameter', page)
    assert page.count("<img") == len(re.findall(r'<img [^>]* alt="[^"]{30,}"', page)) == 4


def test_labels_stay_text_in_prose_and_figures(page):
    assert "<b>" not in page
    assert "<i>" not in page
    assert all(name in unescape(page) for name in ODD)
    pictures = re.findall(r"svg\+xml;base64,([^\"]+)", page)
    assert len(pictures) == 2
    for picture in pictures:
        assert set(ODD) <= set(ElementTree.fromstring(base64.b64decode(picture)).itertext())


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "--better"), (["--better", "higher", "--agent", "anna"], "Did you mean 'ana'")],
)
def test_a_mistake_is_refused_in_the_words_of_the_shell(flags, message, cli, write, tmp_path):
    source, out = write("user,tea,coffee\nana,5,3\nben,4,3"), tmp_path / "page.html"
    code, _, error = cli("report", source, "--out", out, *flags)
    assert code == 1
    assert message in error
    assert not out.exists()


def test_the_page_never_replaces_its_input(cli, write):
    source = write("user,item,rating\nana,tea,5\nana,coffee,3\nben,tea,1\nben,coffee,2")
    assert cli("report", source, "--out", source)[0] == 1
    assert source.read_text().startswith("user")


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,2,3\nb,3,2,1",
        "a,1,2,\nb,2,1,\nc,1,2,",
        "a,1,1,1\nb,2,2,2\nc,1,1,1",
        "a,1,2,3\nb,1,2,3\nc,1,2,3",
        "a,1,2,\nb,,1,2\nc,2,,1\nd,,,",
    ],
)
@pytest.mark.filterwarnings("ignore:the completion is not personal")
def test_the_notebook_takes_tiny_files(rows, findings, write):
    text = findings(path=str(write(f"user,x,y,z\n{rows}")), better="higher")
    assert "too few agents" in text
    assert "nan" not in text


def test_the_notebook_finds_no_sides_in_noise(findings, write):
    table = pd.DataFrame(np.random.default_rng(0).random((25, 10)), columns=list("abcdefghij"))
    path = write(table.rename_axis("user").to_csv())
    assert "two sides" not in findings(path=str(path), better="higher")


@pytest.mark.parametrize("options", [{"better": "higher"}, '{"better": "higher"}'])
def test_the_notebook_names_a_mend_that_works(options, findings, write):
    path = str(write("user,tea,coffee\nana,5,3\nben,4,3\ncat,1,2\ndan,2,5"))
    places = str(write("agent,place\nana,1\nben,2\ncat,3\ndan,4", "places.csv"))
    with pytest.raises(rk.InputError, match="read_options"):
        findings(path=path)
    text = findings(path=path, read_options=options, positions=places, agent="cat")
    assert "person cat would put “coffee” above “tea”" in text
