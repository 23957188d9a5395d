"""Running a version of the library in a process of its own, and measuring it. Linux and macOS."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workloads import ONE_THREAD, gigabytes

BENCHMARKS = Path(__file__).resolve().parent
TIMER = """
import time, timeit, rankknn_lite as rk
{setup}
print(min(timeit.repeat(lambda: {work}, timer=time.process_time, repeat={rounds}, number=1)))
"""


class Run(NamedTuple):
    """What a process took, in seconds and gigabytes, and what it printed."""

    clock: float
    cpu: float
    memory: float
    output: str


@dataclass
class Checkout:
    """A version of the library, and a folder for its files and compiled kernels."""

    source: Path
    folder: Path

    def run(self, *arguments: object, all_cores: bool = False) -> Run:
        """Run Python, from the checkout's own .venv if it has one."""
        python = self.source / ".venv" / "bin" / "python"
        command = [python if python.exists() else sys.executable, *map(str, arguments)]
        env = os.environ | ({} if all_cores else ONE_THREAD)
        env["PYTHONPATH"] = f"{self.source}:{BENCHMARKS}"
        env["NUMBA_CACHE_DIR"] = str(self.folder)
        output = self.folder / "stdout.txt"
        errors = self.folder / "stderr.txt"
        start = time.perf_counter()
        with output.open("w") as stdout, errors.open("w") as stderr:
            child = subprocess.Popen(
                command, cwd=self.folder, env=env, stdout=stdout, stderr=stderr
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"{self.source} failed:\n{errors.read_text()}")
        return Run(
            clock=time.perf_counter() - start,
            cpu=usage.ru_utime + usage.ru_stime,
            memory=gigabytes(usage.ru_maxrss),
            output=output.read_text(),
        )

    def command(self, *arguments: object, all_cores: bool = False) -> Run:
        """Run a `rankknn` command."""
        return self.run("-m", "rankknn_lite", *arguments, all_cores=all_cores)

    def call(self, setup: str, work: str, rounds: int = 1) -> float:
        """Return the CPU seconds of some Python, after a `setup` that also compiles its kernels."""
        return float(self.run("-c", TIMER.format(setup=setup, work=work, rounds=rounds)).output)
