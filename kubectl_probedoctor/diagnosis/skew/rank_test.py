"""An exact, one-sided, stratified rank test of each node against the others.

If the node makes no difference, the pods that a node holds of a stratum are a random draw from that stratum.
A node's statistic is the sum of its pods' ranks, each scaled by its stratum's size (van Elteren).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

SIGNIFICANCE = 0.02
"""The most that the chance of any false suspect in one run may be."""

# Ranks are rounded to this many steps. The test stays exact, and its cost no longer grows with a stratum's size.
_STEPS = 20
# A node this close to the mean cannot be significant, so it is spared the exact sum. That can only lose a suspect.
_LEAST_DEVIATIONS = 1.5

Classes = tuple[tuple[int, int], ...]
"""Each score in a stratum, highest first, with the number of pods that have it."""


class Observation(Struct, frozen=True):
    node: str
    severity: int
    counts: bool = True
    """Whether it may count against its node. If not it still ranks, so the test only gets stricter."""


class Result(Struct, frozen=True):
    p_value: float
    is_significant: bool


class _Draw(Struct, frozen=True):
    classes: Classes
    size: int
    score: int


def compare_nodes(strata: Iterable[Sequence[Observation]]) -> dict[str, Result]:
    """Results for the nodes that are worse than the mean by enough to be worth testing."""
    draws: dict[str, list[_Draw]] = defaultdict(list)
    for stratum in strata:
        for node, draw in _draws(stratum).items():
            draws[node].append(draw)
    threshold = _tarone_threshold([math.prod(map(_chance_of_the_worst, each)) for each in draws.values()])
    p_values = {node: _p_value(each) for node, each in draws.items() if _stands_out(each)}
    return {node: Result(p_value, p_value <= threshold) for node, p_value in p_values.items()}


def _draws(stratum: Sequence[Observation]) -> dict[str, _Draw]:
    ties = [(severity, len(list(tied))) for severity, tied in groupby(sorted([each.severity for each in stratum]))]
    if len(ties) < 2:
        return {}
    ranks, below = {}, 0
    for severity, pods in ties:
        ranks[severity] = round(_STEPS * (below + (pods + 1) / 2) / (len(stratum) + 1))
        below += pods
    lowest = ranks[ties[0][0]]
    by_score: dict[int, int] = defaultdict(int)
    for severity, pods in reversed(ties):
        by_score[ranks[severity] - lowest] += pods
    classes = tuple(by_score.items())
    draws: dict[str, _Draw] = {}
    for each in stratum:
        score, earlier = ranks[each.severity] - lowest if each.counts else 0, draws.get(each.node)
        draws[each.node] = (
            _Draw(classes, earlier.size + 1, earlier.score + score) if earlier else _Draw(classes, 1, score)
        )
    return draws


def _tarone_threshold(least_p_values: list[float]) -> float:
    """Bonferroni's correction, counting only the nodes that hold enough pods to reach it."""
    ordered = sorted(least_p_values)
    nodes = 1
    while nodes < len(ordered) and ordered[nodes] <= SIGNIFICANCE / nodes:
        nodes += 1
    return SIGNIFICANCE / nodes


@lru_cache(maxsize=4096)
def _chance_of_the_worst(draw: _Draw) -> float:
    left = draw.size
    for _, pods in draw.classes:
        if left <= pods:
            return math.comb(pods, left) / math.comb(_population(draw.classes), draw.size)
        left -= pods
    return 1


def _stands_out(draws: list[_Draw]) -> bool:
    excess = variance = 0.0
    for draw in draws:
        population, mean, spread = _moments(draw.classes)
        excess += draw.score - draw.size * mean
        variance += draw.size * spread * (population - draw.size) / (population - 1)
    return variance > 0 and excess >= _LEAST_DEVIATIONS * math.sqrt(variance)


@lru_cache(maxsize=4096)
def _moments(classes: Classes) -> tuple[int, float, float]:
    population = _population(classes)
    mean = sum(score * pods for score, pods in classes) / population
    return population, mean, sum((score - mean) ** 2 * pods for score, pods in classes) / population


def _p_value(draws: list[_Draw]) -> float:
    observed = sum(draw.score for draw in draws)
    chances = {0: 1.0}
    for draw in draws:
        combined: dict[int, float] = defaultdict(float)
        for score, chance in _distribution(draw.classes, draw.size).items():
            for total, so_far in chances.items():
                combined[min(total + score, observed)] += so_far * chance
        chances = combined
    return min(chances.get(observed, 0.0), 1.0)


@lru_cache(maxsize=4096)
def _distribution(classes: Classes, size: int) -> dict[int, float]:
    """The chance of each sum of `size` scores, drawn without replacement."""
    ways = {(0, 0): 1}
    *higher, (lowest, lowest_pods) = classes
    for score, pods in higher:
        extended: dict[tuple[int, int], int] = defaultdict(int)
        choices = [math.comb(pods, taken) for taken in range(min(pods, size) + 1)]
        for (drawn, total), count in ways.items():
            for taken, choice in enumerate(choices[: size - drawn + 1]):
                extended[drawn + taken, total + taken * score] += count * choice
        ways = extended
    every_way = math.comb(_population(classes), size)
    chances: dict[int, float] = defaultdict(float)
    for (drawn, total), count in ways.items():
        chances[total + (size - drawn) * lowest] += count * math.comb(lowest_pods, size - drawn) / every_way
    return chances


def _population(classes: Classes) -> int:
    return sum(pods for _, pods in classes)
