"""Adds to a wheel or sdist the lessons, lab, figures and data that belong to the project.

A used checkout also holds its owner's files, so nothing here is chosen by a wildcard.
"""

import json
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def shipped(root: Path) -> list[str]:
    """List what figures/manifest.json and data/SHA256SUMS name, and their companions."""
    figures = json.loads((root / "figures/manifest.json").read_text("utf-8"))["figures"]
    notebooks = sorted({entry["notebook"] for entry in figures.values()})
    data = [line.split()[1] for line in (root / "data/SHA256SUMS").read_text().splitlines()]
    return [
        *(f"notebooks/{name}.ipynb" for name in notebooks),
        "lab/lab.ipynb",
        *(f"figures/{name}{suffix}" for name in figures for suffix in (".png", ".csv")),
        "figures/claims.csv",
        "figures/manifest.json",
        *(f"data/{name}" for name in [*data, "SHA256SUMS", "README.md", "GPL-2.txt"]),
    ]


class Bundle(BuildHookInterface):
    """An installed package carries what a checkout keeps beside it."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the files, except to an editable install, which reads them in the checkout."""
        if version != "editable":
            folder = "rankknn_lite/_bundled/" if self.target_name == "wheel" else ""
            build_data["force_include"] |= {
                name: folder + name for name in shipped(Path(self.root))
            }
