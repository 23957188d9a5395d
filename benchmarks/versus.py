"""Time this checkout beside another one, such as the last release, in CPU seconds on one thread.

Usage: python benchmarks/versus.py OTHER [--avx2] [PART ...]

The parts are kendall, shapes, latent, start, newcomers and crowd; the default is all of them.
Each checkout runs in its own .venv if it has one, and with a kernel cache of its own. Linux and
macOS only.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from llvmlite.binding import get_host_cpu_features
from workloads import ONE_THREAD, chosen_parts

import rankknn_lite as rk

HERE = Path(__file__).resolve().parents[1]
TIMER = """
import time, timeit, rankknn_lite as rk
{setup}
print(min(timeit.repeat(lambda: {work}, timer=time.process_time, repeat={rounds}, number=1)))
"""


@dataclass
class Checkout:
    """A version of the library, and a folder for its files and compiled kernels."""

    source: Path
    folder: Path

    def run(self, *arguments: object) -> tuple[float, str]:
        """Run Python, and return the whole process's CPU seconds and its output."""
        python = self.source / ".venv" / "bin" / "python"
        command = [python if python.exists() else sys.executable, *map(str, arguments)]
        paths = f"{self.source}:{HERE / 'benchmarks'}"
        env = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(self.folder)}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{self.source} failed:\n{done.stderr}")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout

    def command(self, *arguments: object) -> float:
        """Time a `rankknn` command."""
        return self.run("-m", "rankknn_lite", *arguments)[0]

    def call(self, setup: str, work: str, rounds: int = 1) -> float:
        """Time some Python, after a `setup` that also compiles its kernels."""
        return float(self.run("-c", TIMER.format(setup=setup, work=work, rounds=rounds))[1])


def report(workload: str, seconds: list[float]) -> None:
    """Print this checkout's time, the other's, and how many times faster this one is."""
    ours, theirs = seconds
    print(f"{workload:<48} {ours:7.2f} s {theirs:7.2f} s {theirs / ours:6.1f}x", flush=True)


def kendall(sides: list[Checkout]) -> None:
    """Time Kendall matrices."""
    for p in (1, 0.5):
        for n, m in [(1200, 600), (1200, 2000), (800, 6000), (400, 20_000)]:
            setup = (
                f"r = rk.simulate({n}, {m}, p={p}, rng=0).rankings\n"
                f"rk.kendall_distances(r if {m} < 1000 else r.take(slice(40)))"
            )
            times = [side.call(setup, "rk.kendall_distances(r)") for side in sides]
            report(f"Kendall matrix, n = {n:,}, m = {m:,}, p = {p}", times)


def shapes(sides: list[Checkout]) -> None:
    """Time Kendall matrices of sparse, short and tied rankings, by the best of three rounds."""
    worlds = [(1200, 6000, 0.3), (1200, 6000, 0.1), (5000, 100, 1), (5000, 10, 1)]
    inputs = {
        f"n = {n:,}, m = {m:,}, p = {p}": f"rk.simulate({n}, {m}, p={p}, rng=0).rankings"
        for n, m, p in worlds
    }
    inputs |= {f"1M ratings, {levels} levels": f"ratings(levels={levels})" for levels in (5, 10)}
    for name, rankings in inputs.items():
        setup = f"from workloads import ratings\nr = {rankings}"
        times = [side.call(setup, "rk.kendall_distances(r)", rounds=3) for side in sides]
        report(f"Kendall matrix, {name}", times)


def latent(sides: list[Checkout]) -> None:
    """Time the default method, with its choice of settings, at the notebooks' sizes."""
    for n, m in [(500, 200), (200, 400), (500, 2000)]:
        setup = (
            "rk.fit(rk.simulate(40, 60, rng=0).rankings).neighbors(20)\n"
            f"r = rk.simulate({n}, {m}, rng=0).rankings"
        )
        times = [side.call(setup, "rk.fit(r).neighbors(20)") for side in sides]
        report(f"latent neighbours, n = {n:,}, m = {m:,}", times)


def start(sides: list[Checkout]) -> None:
    """Time the commands that a newcomer types first, beginning with no compiled kernels."""
    readme = (HERE / "README.md").read_text(encoding="utf-8")
    ratings = readme[readme.index("user,item,rating") :].partition("```")[0]
    sides = [Checkout(side.source, Path(tempfile.mkdtemp(dir=side.folder))) for side in sides]
    for side in sides:
        (side.folder / "ratings.csv").write_text(ratings)
    first, *later = (
        [side.command("neighbors", "ratings.csv", "-k", 1) for side in sides] for _ in range(4)
    )
    report("neighbors on the README's file, first run", first)
    report("the same, best of three later runs", [min(runs) for runs in zip(*later, strict=True)])
    for command in (["--help"], ["--version"], ["init", "class"]):
        report(command[0], [side.command(*command) for side in sides])


def newcomers(sides: list[Checkout]) -> None:
    """Time the completion of agents that the default method was not fitted on."""
    setup = (
        "r = rk.simulate(1500, 100, p=0.3, temperature=0.5, rng=0).rankings\n"
        "model, new = rk.fit(r.take(slice(500))), r.take(slice(500, None))\n"
        "model.complete_all(new.take(slice(2)))"
    )
    times = [side.call(setup, "model.complete_all(new)") for side in sides]
    report("complete_all for 1,000 newcomers", times)


def crowd(sides: list[Checkout]) -> None:
    """Time `rankknn complete` at two sizes, which shows how it grows with the agents."""
    for n in (100, 10_000, 40_000):
        table = rk.simulate(n, 10, p=0.7, temperature=0.5, rng=0).rankings.to_frame()
        for side in sides:
            table.to_csv(side.folder / "crowd.csv", index=False)
        times = [side.command("complete", "crowd.csv") for side in sides]
        if n > 100:  # the smallest only compiles
            report(f"complete, {n:,} agents, 10 items", times)


def without_avx512() -> dict[str, str]:
    """Return the variables that make numba compile for this CPU as if it had only AVX2."""
    features = [
        ("+" if present and not name.startswith(("avx512", "avx10", "evex", "gfni")) else "-")
        + name
        for name, present in get_host_cpu_features().items()
    ]
    return {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": ",".join(features)}


def main() -> None:
    """Run the chosen parts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the other checkout")
    parser.add_argument("--avx2", action="store_true", help="compile both without AVX-512")
    options, names = parser.parse_known_args()
    if not (options.other / "rankknn_lite").is_dir():
        parser.error(f"{options.other} holds no rankknn_lite")
    parts = chosen_parts([kendall, shapes, latent, start, newcomers, crowd], names)
    os.environ |= ONE_THREAD | (without_avx512() if options.avx2 else {})
    print(f"{'':<48} {'this':>9} {'other':>9}")
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        sides = [Checkout(HERE, Path(ours)), Checkout(options.other.resolve(), Path(theirs))]
        for part in parts:
            part(sides)


if __name__ == "__main__":
    main()
