"""Format figures/claims.csv as Markdown. Run this file to refresh the README's table."""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent


def claims_table(origins: list[str]) -> str:
    """Return a table of the claims with the given origins."""
    claims = pd.read_csv(ROOT / "figures/claims.csv")
    lines = ["| Claim | Measured | Verdict |", "|---|---|---|"]
    for row in claims[claims["origin"].isin(origins)].itertuples():
        link = f"[{row.claim}](notebooks/{row.notebook}.ipynb) ({row.origin})"
        verdict = row.verdict if row.verdict == "holds" else f"**{row.verdict}**"
        lines.append(f"| {link}. {row.statement} | {row.measured} | {verdict} |")
    return "\n".join(lines) + "\n"


def refreshed(readme: str) -> str:
    """Return the README with the current table of the paper's claims."""
    table = claims_table(["paper", "reconstructed"])
    return re.sub(r"\| Claim \| Measured .*\n(\|.*\n)+", lambda _: table, readme)


if __name__ == "__main__":
    path = ROOT / "README.md"
    path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
