"""Findings as pieces of HTML, for the page and the notebook. Every label in them is escaped."""

import math
from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd

from rankknn_lite.evaluation.findings.camps import NO_CAMP, Camps
from rankknn_lite.evaluation.findings.figures import COLORS
from rankknn_lite.evaluation.findings.people import Group
from rankknn_lite.evaluation.findings.sentences import left_out
from rankknn_lite.evaluation.findings.words import called, counted, joined, percent, quoted

_AS_TEXT = "tex2jax_ignore mathjax_ignore"  # or Jupyter typesets what stands between dollar signs
# How much is spelt out before a list gets too long to read.
_LISTED_ITEMS = 60
_MEMBERS_CHARACTERS = 500
_SHOWN_RANKINGS = 3
_SHOWN_PLACES = 12
_SHOWN_TIED = 4
_MOST_LINKS = 50
_ROWS_PER_LINK = 20  # about three screens of a phone


def bullets(findings: Iterable[str]) -> str:
    """Return sentences as a list in HTML."""
    entries = "".join(f"<li>{escape(finding)}</li>" for finding in findings)
    return f'<ul class="{_AS_TEXT}">{entries}</ul>'


def table(frame: pd.DataFrame) -> str:
    """Return a table in HTML, or nothing if it is empty."""
    if frame.empty:
        return ""
    rows = [
        _row(f"<th>{escape(str(name))}</th>", *(f"<td>{_text(cell)}</td>" for cell in cells))
        for name, *cells in frame.itertuples()
    ]
    return _table(["", *frame.columns], rows)


def what_was_read(group: Group) -> str:
    """Return the items and the first few rankings in HTML, and nothing else of the file."""
    items = group.everyone.items
    listed = quoted(items[:_LISTED_ITEMS])
    opening = (
        "The items are" if len(items) <= _LISTED_ITEMS else f"The {len(items):,} items include"
    )
    first = group.people.agents[:_SHOWN_RANKINGS]
    rankings = [f"{called(person)}: {_spelt(group.people.order(person))}" for person in first]
    text = f"{opening} {listed}. The first rankings follow, best first, with “=” for a tie."
    return f'<p class="{_AS_TEXT}">{escape(text)}</p>{bullets(rankings)}'


def _spelt(order: list[Any]) -> str:
    places = []
    for place in order[:_SHOWN_PLACES]:
        tied = sorted(map(str, place)) if isinstance(place, set) else [str(place)]
        if len(tied) > _SHOWN_TIED + 1:
            tied = [*tied[:_SHOWN_TIED], f"{len(tied) - _SHOWN_TIED} more"]
        places.append(" = ".join(tied))
    return " › ".join(places) + (" › …" if len(order) > _SHOWN_PLACES else "")


def camp_list(camps: Camps) -> str:
    """Return each camp in HTML, in its colour, with its favourites and its members."""
    entries = []
    for number, favorites in camps.favorites.items():
        members = camps.members(number)
        text = f"has {len(members):,} people"
        names = joined(map(called, members))
        if len(names) <= _MEMBERS_CHARACTERS:
            text += f": {names}"
        if favorites:
            text += f". On average they rank {quoted(favorites)} higher than the other "
            text += "camp does" if len(camps.favorites) == 2 else "camps together do"
        entries.append(f"<li>{_colored(camps.name(number), number)} {escape(text)}.</li>")
    return f'<ul class="{_AS_TEXT}">{"".join(entries)}</ul>' if entries else ""


def who_is_who(
    group: Group,
    camps: Camps,
    lists: pd.DataFrame,
    *,
    picks: pd.DataFrame | None = None,
    first: int | None = None,
    with_links: bool = False,
) -> str:
    """Return a table in HTML with a row for each person: their camp, and their closest.

    Parameters
    ----------
    group, camps, lists
        From `gather`, `find_camps` and `closest`.
    picks : pandas.DataFrame, optional
        A method's neighbours, from `Model.neighbors`, for a column of their own.
    first : int, optional
        Show only this many rows.
    with_links : bool
        Put links into a long table above it.
    """
    reasons = left_out(group).to_dict()
    notes = dict.fromkeys(camps.apart, "stands apart")
    numbers = camps.number.to_dict()
    closest = _closest_cells(lists, show_shared=(lists["shared"] < len(group.people.items)).any())
    picked = {} if picks is None else picks.groupby("agent")["neighbor"].agg(list).to_dict()
    # In a very large file, the others were not drawn into the sample.
    listed = [person for person in group.everyone.agents if person in numbers or person in reasons]
    listed = listed[:first]
    step = max(_ROWS_PER_LINK, math.ceil(len(listed) / _MOST_LINKS))
    links = []
    rows = []
    for place, person in enumerate(listed):
        heading = _text(called(person))
        if with_links and len(listed) > 2 * step and place % step == 0:
            links.append(f'<a href="#row-{place}">{heading}</a>')
            heading = f'<a id="row-{place}"></a>{heading}'
        if number := numbers.get(person, NO_CAMP):
            heading += f" <br>{_colored(camps.name(number), number)}"
        elif person in notes or (camps.favorites and person in numbers):
            heading += f" <br><i>{notes.get(person, 'in no camp')}</i>"
        nobody = f"<i>{reasons.get(person, 'shares too few items with anyone')}</i>"
        cells = [closest.get(person, nobody)]
        if picks is not None:
            cells.append(_entries(_text(called(other)) for other in picked.get(person, [])))
        rows.append(_row(f"<th>{heading}</th>", *(f"<td>{cell}</td>" for cell in cells)))
    headings = ["Person", "Closest, with their disagreement"]
    if picks is not None:
        headings.append("The method's neighbours")
    index = f"<nav>Jump to {' '.join(links)}</nav>" if links else ""
    return index + _table(headings, rows)


def _closest_cells(lists: pd.DataFrame, *, show_shared: bool) -> dict[Any, str]:
    lines: dict[Any, list[str]] = {}
    for row in lists.itertuples():
        basis = f" on {counted(row.shared, 'item')}" if show_shared else ""
        line = f"{_text(called(row.neighbor))} ({percent(row.disagreement)}{basis})"
        lines.setdefault(row.agent, []).append(line)
    for row in lists[lists["as_close"] > 0].drop_duplicates("agent", keep="last").itertuples():
        lines[row.agent].append(f"<i>and {row.as_close:,} more at {percent(row.disagreement)}</i>")
    return {person: _entries(own) for person, own in lines.items()}


def _entries(entries: Iterable[str]) -> str:
    return " ".join(f"<span>{entry}</span>" for entry in entries)


def _colored(text: str, camp: int) -> str:
    return f'<b style="color: {COLORS[camp]}">{escape(text)}</b>'


def _text(label: Any) -> str:
    """Escape a label, and keep one that runs from right to left from moving its neighbours."""
    text = escape(str(label))
    return text if text.isascii() else f"<bdi>{text}</bdi>"


def _row(*cells: str) -> str:
    return f"<tr>{''.join(cells)}</tr>"


def _table(headings: list[str], rows: list[str]) -> str:
    head = _row(*(f"<th>{escape(heading)}</th>" for heading in headings))
    body = "\n".join(rows)
    return f'<table class="{_AS_TEXT}"><thead>{head}</thead><tbody>\n{body}\n</tbody></table>'
