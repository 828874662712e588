"""The pods, written or running, that a Service would select."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from kubectl_probedoctor.lint.templates import Template
from kubectl_probedoctor.model.objects.service import Service

# Controllers add these to the pods, so no template has them.
_ADDED_LABELS = frozenset(
    {
        "apps.kubernetes.io/pod-index",
        "batch.kubernetes.io/job-name",
        "controller-revision-hash",
        "job-name",
        "pod-template-hash",
        "rollouts-pod-template-hash",
        "statefulset.kubernetes.io/pod-name",
    }
)


def written_selector(service: Service) -> dict[str, str]:
    """The part of its selector that a template can meet. Empty if it selects no pods by that."""
    if service.spec.type == "ExternalName":
        return {}
    return {key: value for key, value in service.spec.selector.items() if key not in _ADDED_LABELS}


class Selectable:
    def __init__(self, templates: Iterable[Template], default_namespace: str) -> None:
        self._default_namespace = default_namespace
        self._by_label: dict[tuple[str, str], list[Template]] = defaultdict(list)
        self._by_namespace: dict[str, list[Template]] = defaultdict(list)
        for template in templates:
            self._by_namespace[template.owner.namespace or default_namespace].append(template)
            for label in template.metadata.labels.items():
                self._by_label[label].append(template)

    def selected_by(self, service: Service) -> list[Template]:
        selector = written_selector(service)
        candidates = min((self._by_label.get(label, []) for label in selector.items()), key=len, default=[])
        return [
            template
            for template in candidates
            if _carries(template, selector) and self._share_a_namespace(service.namespace, template.owner.namespace)
        ]

    def beside(self, service: Service) -> list[Template]:
        spaces = (space for space in self._by_namespace if self._share_a_namespace(service.namespace, space))
        return [template for space in spaces for template in self._by_namespace[space]]

    def _share_a_namespace(self, one: str, other: str) -> bool:
        """An object with no namespace may be applied to any."""
        one, other = one or self._default_namespace, other or self._default_namespace
        return one == other or not one or not other


def _carries(template: Template, selector: Mapping[str, str]) -> bool:
    return selector.items() <= template.metadata.labels.items()
