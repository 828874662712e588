"""Runs a command as a user would, and measures it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    exit_code: int
    out: str
    err: str


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    @classmethod
    def in_sequence(cls, runs: Sequence[Run]) -> "Cost":
        return cls(sum(run.seconds for run in runs), max(run.megabytes for run in runs))

    @classmethod
    def median_of(cls, costs: Sequence["Cost | Run"]) -> "Cost":
        return cls(median(each.seconds for each in costs), median(each.megabytes for each in costs))


class Shell:
    def __init__(self, scratch: Path, environment: Mapping[str, str] | None = None, *, cpu_time: bool = False) -> None:
        """CPU time suits a command that waits for nothing, as other work on the machine disturbs it less."""
        self._cpu_time = cpu_time
        self._usage = scratch / "usage"
        given = {**os.environ, **(environment or {})}
        # An installed package has its bytecode, so the first run may write it, outside the checkout.
        given.pop("PYTHONDONTWRITEBYTECODE", None)
        self._environment = given | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{given['PATH']}",
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            "KUBECACHEDIR": str(scratch / "kubectl"),
            "COLUMNS": "120",
        }

    def run(self, command: str, *more: str) -> Run:
        """GNU time reads the peak memory, since that of a direct child would start at the size of this process."""
        words = ["time", "--quiet", "--format=%U %S %M", f"--output={self._usage}", *command.split(), *more]
        started = time.perf_counter()
        done = subprocess.run(words, capture_output=True, encoding="utf-8", env=self._environment)
        wall = time.perf_counter() - started
        user, system, kibibytes = map(float, self._usage.read_text().split())
        seconds = user + system if self._cpu_time else wall
        return Run(seconds, kibibytes * 1024 / 1e6, done.returncode, done.stdout, done.stderr)
