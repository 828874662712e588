"""How time and memory grow with the number of pods."""

from collections import defaultdict
from typing import NamedTuple

from benchmarks.commands import Command
from benchmarks.running import Cost, Shell
from benchmarks.scoring import Score, print_table
from benchmarks.shapes import Shape

_MOST_MEGABYTES = 1500
# Beyond this a run takes so long that one is steady enough.
_MOST_PODS_TO_REPEAT = 20_000
_HEADERS = ("Cluster", "Command", "Time", "Growth", "Memory", "Growth", "Lines")


class _Point(NamedTuple):
    pods: int
    cost: Cost
    lines: int


class Growth:
    """Takes each cluster and command at a small size, and later at a large one."""

    def __init__(self, runs: int, score: Score) -> None:
        self._runs, self._score = runs, score
        self._points: dict[tuple[str, str], list[_Point]] = defaultdict(list)

    def measure(self, shell: Shell, label: str, shape: Shape, command: Command, *flags: str) -> None:
        plugin, what = f"kubectl-probedoctor {command.words}", f"{command.name} ({label}, {shape.pods:,} pods)"
        is_repeated = shape.pods <= _MOST_PODS_TO_REPEAT
        if is_repeated:
            self._score.check_json(what, shell.run(plugin, *flags, "-o", "json"), shape, is_survey=command.is_survey)
        runs = [shell.run(plugin, *flags) for _ in range(self._runs if is_repeated else 1)]
        for run in runs:
            self._score.check_text(what, run, shape, is_survey=command.is_survey)
        cost = Cost.median_of(runs)
        self._score.at_most(f"{what}: memory", cost.megabytes, _MOST_MEGABYTES, "{:.0f} MB")
        self._points[label, command.name].append(_Point(shape.pods, cost, runs[-1].out.count("\n")))

    def print(self, title: str) -> None:
        print_table(title, _HEADERS, [self._row(*key, points[0], points[-1]) for key, points in self._points.items()])

    def _row(self, label: str, name: str, small: _Point, large: _Point) -> list[object]:
        def growth(of: str, before: float, after: float) -> str:
            what = f"{name} ({label}): the growth of {of} up to {large.pods:,} pods"
            return self._score.at_most(what, after / before, large.pods / small.pods, "{:.1f}×")

        return [
            label,
            f"`{name}`",
            f"{small.cost.seconds:.2f} → {large.cost.seconds:.2f} s",
            growth("time", small.cost.seconds, large.cost.seconds),
            f"{small.cost.megabytes:.0f} → {large.cost.megabytes:.0f} MB",
            growth("memory", small.cost.megabytes, large.cost.megabytes),
            large.lines,
        ]
