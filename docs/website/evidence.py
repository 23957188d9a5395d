"""The committed figures and claims, from which the front page and the slides take every number."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from rankknn_lite.runner.results import stored

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["percent"] = "{:.0%}".format
_TEMPLATES.filters["decimals"] = lambda number, places=2: f"{number:.{places}f}".replace("-", "−")


class Evidence:
    """Fills in templates from a folder of figures.

    Parameters
    ----------
    folder : Path
        As ``rankknn reproduce`` writes it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.figures, self.claims = stored(folder)

    def fill(self, template: str, **names: Any) -> str:
        """Fill in a Jinja template of this folder, which may call `claim` and `table`."""
        return _TEMPLATES.get_template(template).render(claim=self.claim, table=self.table, **names)

    def claim(self, name: str, verdict: str) -> pd.Series:
        """Return a claim's row. Refuse if the words around it were written for another verdict."""
        rows = self.claims[self.claims["claim"] == name]
        if len(rows) != 1:
            raise ValueError(f"the site cites {name!r}, which is {len(rows)} times in claims.csv")
        row = rows.iloc[0]
        if row["verdict"] != verdict:
            raise ValueError(
                f"the verdict on {name!r} is now {row['verdict']!r}, but the site's words were "
                f"written for {verdict!r}; rewrite them in docs/website/slides.md and front.md"
            )
        return row

    def table(self, figure: str) -> pd.DataFrame:
        """Return the numbers behind a figure."""
        return pd.read_csv(self.folder / f"{figure}.csv")

    def alt(self, figure: str) -> str:
        """Return the words in which a lesson describes its figure."""
        return self.figures[figure]["alt"]
