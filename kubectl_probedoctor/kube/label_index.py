"""Finds the objects that a Service selects without trying each of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Generic

from kubectl_probedoctor.kube.objects.base import Object
from kubectl_probedoctor.kube.objects.service import Service


class LabelIndex(Generic[Object]):
    """Replicas follow one another and have the same labels, so each run of them is indexed and tried as one."""

    def __init__(self, objects: Iterable[Object], labels_of: Callable[[Object], dict[str, str]]) -> None:
        self._labels_of = labels_of
        self._runs: dict[tuple[str, str, str], list[list[Object]]] = defaultdict(list)
        self._by_namespace: dict[str, list[Object]] = defaultdict(list)
        self._samples: dict[str, dict[str, Object]] = {}
        for (namespace, labels), alike in groupby(objects, lambda each: (each.metadata.namespace, labels_of(each))):
            self._by_namespace[namespace] += (run := list(alike))
            for key, value in labels.items():
                self._runs[namespace, key, value].append(run)

    def selected_by(self, service: Service) -> list[Object]:
        candidates = [self._runs.get((service.namespace, *label), []) for label in service.spec.selector.items()]
        runs = min(candidates, key=len, default=[])
        return [each for run in runs if service.selects(self._labels_of(run[0])) for each in run]

    def samples(self, namespace: str) -> list[tuple[Object, dict[str, str]]]:
        """One object of each owner, with its labels."""
        if namespace not in self._samples:
            first = self._samples[namespace] = {}
            for each in self._by_namespace.get(namespace, ()):
                first.setdefault((each.controller or each).name, each)
        return [(each, self._labels_of(each)) for each in self._samples[namespace].values()]
