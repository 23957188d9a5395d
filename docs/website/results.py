"""The lists of claims and of figures, which link into the lessons."""

from typing import Any

import pandas as pd

from website.lesson import Lesson, box, claim_label, raw

_INTRODUCTION = """# Every claim

Each verdict is computed by a lesson, from the numbers beside it. A claim is the *paper*'s,
*reconstructed* (the paper's, with details that we had to supply), *earlier work* that the paper
builds on, or *ours*.
[Claims and errata](../docs/claims.md) explains the verdicts, and
<a href="../figures/claims.csv" download>claims.csv</a> holds this list as a table."""


def card(claim: Any, text: str, lesson: Lesson) -> str:
    """Show a row of claims.csv, with links to the section and the figure that decide it."""
    section = lesson.sections[claim.claim]
    links = f"[{section}](#{claim_label(claim.notebook, claim.claim)})"
    if claim.figure:
        links += f" · [Figure&nbsp;{claim.figure}](#figure-{claim.figure})"
    title = f"**{claim.claim}** [{claim.verdict}]{{.badge}} [{claim.origin}]{{.origin}}"
    body = f"{title}\n\n{text}\n\n[Evidence: {links}]{{.links}}"
    return box(f"claim {claim.verdict.replace(' ', '-')}", body)


def headlines(claims: pd.DataFrame, lessons: dict[str, Lesson]) -> str:
    """List those of the paper's claims that have a sentence for newcomers."""
    is_the_papers = claims["origin"].isin(["paper", "reconstructed"])
    rows = claims[is_the_papers & (claims["headline"] != "")].itertuples()
    cards = []
    for row in rows:
        text = f"{row.statement}\n\n*We found:* {row.headline}"
        cards.append(card(row, text=text, lesson=lessons[row.notebook]))
    return "\n\n".join(cards)


def with_evidence(readme: str, claims: pd.DataFrame) -> str:
    """Point the README's claims at their sections, which a link to a notebook file cannot do."""
    for row in claims.itertuples():
        link = f"| [{row.claim}](#{claim_label(row.notebook, row.claim)})"
        readme = readme.replace(f"| [{row.claim}](notebooks/{row.notebook}.ipynb)", link)
    return readme.replace("(figures/claims.csv)", "(results/claims.md)")


def every_claim(claims: pd.DataFrame, lessons: dict[str, Lesson]) -> str:
    """Make the page of all claims, lesson by lesson."""
    blocks = [_INTRODUCTION]
    for name, rows in claims.groupby("notebook"):
        blocks.append(f"## {lessons[name].title}")
        for row in rows.itertuples():
            text = f"{row.statement} *Measured:* {row.measured}."
            blocks.append(card(row, text=text, lesson=lessons[name]))
    return "\n\n".join(blocks)


def gallery(figures: dict[str, dict], lessons: dict[str, Lesson]) -> str:
    """Make the page of all figures, given their entries in the manifest."""
    blocks = ["# Every figure"]
    for lesson in lessons.values():
        blocks.append(f"## {lesson.title}")
        for name, markup in lesson.figures.items():
            blocks.append(raw(markup))
            blocks.append(f"{figures[name]['alt']} [Read it in place](#figure-{name}).")
    return "\n\n".join(blocks)
