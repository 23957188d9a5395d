import sys
from io import StringIO
from itertools import count
from unittest.mock import Mock, call

import pytest
from IPython import display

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


def test_a_notebook_gets_one_line_for_nested_loops_and_it_vanishes(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_A_BAR", 0)
    kernel_stream = type("OutStream", (StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stderr", kernel_stream)
    for _ in range(2):  # the first loop must leave room for the second one's bar
        monkeypatch.setattr(display, "display", shown := Mock())
        for _ in progress.progress(range(3), "outer"):
            assert list(progress.progress(range(2), "inner")) == [0, 1]
        assert shown.call_count == 1
        assert shown.call_args.args[0]["text/plain"].startswith("outer")
        assert shown.return_value.update.call_args == call({}, raw=True)
    assert kernel_stream.getvalue() == ""
