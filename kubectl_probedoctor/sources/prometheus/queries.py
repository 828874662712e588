"""The PromQL. Nearly all of it selects raw samples, so no scrape interval, step or lookback has to be guessed."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from kubectl_probedoctor.facts import past
from kubectl_probedoctor.facts.needs import Past, Topic

# The pod's own cgroup and its sandbox repeat what its containers use.
_OF_CONTAINERS = 'container!="",container!="POD"'
# A forecast is made for this many containers, and as many volumes.
_MOST_RISING = 10
_RAW = "{series}[{span}]"


class _Recipe(Struct, frozen=True):
    label: str
    """The one that holds the need's name."""
    expressions: Mapping[str, str]
    """By metric."""
    matchers: str = ""
    suffix: str = ""
    """A pattern that may follow the name."""


_RECIPES: dict[Topic, _Recipe] = {
    "memory": _Recipe("pod", dict.fromkeys((past.WORKING_SET, past.STARTED_AT), _RAW), _OF_CONTAINERS),
    "cpu": _Recipe(
        "pod", dict.fromkeys((past.CPU_SECONDS, past.PERIODS, past.THROTTLED_PERIODS), _RAW), 'container!="POD"'
    ),
    "probes": _Recipe("pod", dict.fromkeys((past.PROBE_RESULTS, past.STARTED_AT), _RAW), _OF_CONTAINERS),
    "node": _Recipe("instance", {past.CPU_SECONDS: _RAW}, 'id="/"'),
    "volume": _Recipe("persistentvolumeclaim", dict.fromkeys((past.VOLUME_FREE, past.VOLUME_SIZE), _RAW)),
    "peaks": _Recipe(
        "pod",
        {past.WORKING_SET: "max by (namespace, pod, container) (max_over_time({series}[{span}]))"},
        _OF_CONTAINERS,
        suffix="-.+",
    ),
    "rising memory": _Recipe(
        "",
        {
            past.WORKING_SET: "topk({most}, max by (namespace, pod)"
            " (1 - {series} offset {span} / ({series} > 0) or {series} * 0))"
        },
        _OF_CONTAINERS,
    ),
    "rising volumes": _Recipe(
        "",
        {
            past.VOLUME_FREE: "bottomk({most}, min by (namespace, persistentvolumeclaim)"
            " (deriv({series}[{span}]) / ({series} + 1)))"
        },
    ),
}


class Query(Struct, frozen=True):
    metric: str
    text: str
    at: float


def queries_for(needs: Sequence[Past], labels: Mapping[str, str]) -> Iterator[Query]:
    """One for each metric, however many needs there are. They have one topic."""
    recipe = _RECIPES[needs[0].topic]
    start, end = min(need.start for need in needs), max(need.end for need in needs)
    matchers = [f"{name}={_quoted(value)}" for name, value in labels.items()]
    if all(need.namespace for need in needs):
        matchers.append(_one_of("namespace", (need.namespace for need in needs)))
    if recipe.label:
        matchers.append(_one_of(recipe.label, (need.name for need in needs), recipe.suffix))
    inside = ",".join(filter(None, (*matchers, recipe.matchers)))
    for metric, expression in recipe.expressions.items():
        span = f"{max(math.ceil(end - start), 1)}s"
        yield Query(metric, expression.format(series=f"{metric}{{{inside}}}", span=span, most=_MOST_RISING), end)


def belongs_to(series: past.TimeSeries, need: Past) -> bool:
    recipe = _RECIPES[need.topic]
    is_named = re.fullmatch(re.escape(need.name) + recipe.suffix, series.labels.get(recipe.label, ""))
    return need.namespace in ("", series.labels.get("namespace")) and is_named is not None


def _one_of(label: str, values: Iterable[str], suffix: str = "") -> str:
    patterns = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) + suffix for value in sorted(set(values)))
    return f"{label}=~{_quoted('|'.join(patterns))}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
