"""Timing whole commands."""

import os
import shlex
import shutil
import subprocess
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import os, sys, time
start, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        digits = f"{self.seconds:.3g} s" if self.seconds > 1e-3 else f"{self.seconds * 1e9:.0f} ns"
        return digits + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def once(command: str, **variables: str) -> Cost:
    """Wall time and peak memory. ``peer JOB`` stands for a job of peers.py."""
    words = shlex.split(command)
    if words[0] == "peer":
        words[:1] = [sys.executable, "-m", "benchmarks.peers"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT), **variables}
    status, seconds, peak = subprocess.check_output(
        [sys.executable, "-S", "-c", _MEASURE, *words], env=environment
    ).split()
    if int(status):
        sys.exit(f"failed: {command}")
    return Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def best(*commands: str, fresh: str = "") -> Cost:
    """The best of three runs of the commands in turn, or a single run if that is long.

    The folder `fresh` is removed before each.
    """
    costs: list[Cost] = []
    while len(costs) < 3 and sum(cost.seconds for cost in costs) < 25:
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        costs.append(sum(map(once, commands), Cost(0)))
    return min(costs, key=lambda cost: cost.seconds)


def in_process(job: Callable[[], object], repeats: int = 3) -> Cost:
    """The best of a few calls, which leaves out imports."""
    return Cost(min(timeit.repeat(job, number=1, repeat=repeats)))


def row(job: str, ours: Cost, beside: str, theirs: Cost) -> None:
    ratio = theirs.seconds / ours.seconds
    verdict = f"{ratio:.1f}× as fast" if ratio >= 1 else f"{1 / ratio:.1f}× the time"
    print(f"| {job} | {ours} | {beside} | {theirs} | {verdict} |", flush=True)
