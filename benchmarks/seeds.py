"""Rerun the claims on other seeds, and fail on every verdict that differs from the committed one.

Each seed's figures and executed notebooks go to output/seeds/SEED.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from rankknn_lite.runner import catalog, reproduce, results

ROOT = Path(__file__).resolve().parent.parent


def flips(committed: pd.DataFrame, rerun: pd.DataFrame) -> list[str]:
    """Describe each claim whose verdict differs between two tables, or that only one has."""
    both = committed.merge(rerun, "outer", ["notebook", "claim"], suffixes=("_was", ""))
    both = both.fillna({"verdict_was": "absent", "verdict": "absent", "measured": "nothing"})
    return [
        f"{row.notebook}, {row.claim!r}: {row.verdict_was} became {row.verdict} ({row.measured})"
        for row in both[both["verdict"] != both["verdict_was"]].itertuples()
    ]


def main() -> int:
    """Run the full profile once per seed, and print the differences as they are found."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", help="numbers or parts of names (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    arguments = parser.parse_args()
    paths = catalog.select(ROOT / "notebooks", arguments.notebooks)
    names = {path.stem for path in paths}
    committed = results.stored(ROOT / "figures").only(names).claims
    count = 0
    for seed in arguments.seeds:
        out = Path("output/seeds", str(seed))
        reproduce([str(path) for path in paths], overrides={"seed": str(seed)}, out=out)
        for flip in flips(committed, results.stored(out / "figures").only(names).claims):
            print(f"seed {seed}: {flip}", flush=True)
            count += 1
    print(f"{count} of {len(committed) * len(arguments.seeds)} verdicts differ")
    return int(count > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ValueError as error:
        sys.exit(f"error: {error}")
