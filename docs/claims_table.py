"""Refresh the README's table from the claims in figures/claims.csv that have a headline."""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
TABLE = re.compile(r"\| Claim \|.*\n(\|.*\n)+")  # the heading, and the rows under it


def refreshed(readme: str) -> str:
    """Return the README with the current table."""
    claims = pd.read_csv(ROOT / "figures/claims.csv")
    lines = ["| Claim | Origin | What we measured | Verdict |", "|---|---|---|---|"]
    for row in claims.dropna(subset="headline").itertuples():
        link = f"[{row.claim}](notebooks/{row.notebook}.ipynb)"
        verdict = row.verdict if row.verdict == "holds" else f"**{row.verdict}**"
        lines.append(f"| {link}. {row.statement} | {row.origin} | {row.headline} | {verdict} |")
    table = "\n".join(lines) + "\n"
    return TABLE.sub(lambda _: table, readme)  # a function, so that backslashes stay as they are


if __name__ == "__main__":
    path = ROOT / "README.md"
    path.write_text(refreshed(path.read_text("utf-8")), "utf-8", newline="\n")
