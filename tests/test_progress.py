import sys
from itertools import count

import pytest

from rankknn_lite._support import progress


@pytest.fixture
def slow_steps(monkeypatch):
    """Make each look at the clock find it six seconds later."""
    monkeypatch.setattr(progress, "monotonic", count(step=6).__next__)
    return range(5)


def test_a_log_gets_plain_lines(slow_steps, monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE")
    assert list(progress.progress(slow_steps, "reading")) == [0, 1, 2, 3, 4]
    assert capsys.readouterr() == ("", "reading: step 2 of 5\nreading: step 4 of 5\n")


def test_a_terminal_gets_a_bar(slow_steps, monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "_Bar", lambda steps, desc, total, **_: [(desc, total)])
    assert list(progress.progress(slow_steps, "reading")) == [("reading", 5)]
    assert capsys.readouterr() == ("", "")


def test_progress_can_be_turned_off(slow_steps, capsys):
    assert list(progress.progress(slow_steps, "reading")) == [0, 1, 2, 3, 4]
    assert capsys.readouterr() == ("", "")
