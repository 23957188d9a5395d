"""Refresh the README's table from the claims in figures/claims.csv that have a headline."""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent


def refreshed(readme: str) -> str:
    """Return the README with the current table."""
    lines = ["| Claim | What we measured | Verdict |", "|---|---|---|"]
    for row in pd.read_csv(ROOT / "figures/claims.csv").dropna(subset="headline").itertuples():
        verdict = row.verdict if row.verdict == "holds" else f"**{row.verdict}**"
        lines.append(
            f"| [{row.claim}](notebooks/{row.notebook}.ipynb) | {row.headline} | {verdict} |"
        )
    return re.sub(r"\| Claim \|.*\n(\|.*\n)+", lambda _: "\n".join(lines) + "\n", readme)


if __name__ == "__main__":
    path = ROOT / "README.md"
    path.write_text(refreshed(path.read_text("utf-8")), "utf-8", newline="\n")
