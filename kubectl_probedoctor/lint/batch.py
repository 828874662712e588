"""What a check is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.kube.manifest import FieldPath, Manifest
from kubectl_probedoctor.kube.objects.base import KubeObject, Metadata, Object
from kubectl_probedoctor.kube.objects.pod import Container
from kubectl_probedoctor.lint.deployed import Deployed
from kubectl_probedoctor.lint.selection import Selectable
from kubectl_probedoctor.lint.templates import Template


class Violation(Struct, frozen=True):
    severity: Literal["error", "warning"]
    manifest: Manifest
    path: FieldPath
    summary: str
    fix: str
    container: Container | None = None
    is_generic: bool = False
    """It is a common habit, and nothing shows a mistake in this object."""


class Batch(Struct, frozen=True, dict=True):
    """The objects to check."""

    templates: Sequence[Template]
    others: Sequence[Manifest]
    """Those that make no pods."""
    at_hand: Sequence[KubeObject]
    """All that is written, and what stays deployed beside it. A check may rest on these, and reports none."""
    selectable: Selectable
    deployed: Deployed
    knows_all_pods: bool
    """Whether a Service that selects none of `selectable` is known to select nothing at all."""

    def of(self, shape: type[Object]) -> Iterator[tuple[Object, Manifest]]:
        return ((each.object, each) for each in self.others if isinstance(each.object, shape))

    def beside(self, shape: type[Object], namespace: str) -> list[Object]:
        """An object with no namespace may be applied to any."""
        if shape not in self._by_shape:
            found = (each for each in self.at_hand if isinstance(each, shape))
            self._by_shape[shape] = group_by(found, lambda each: each.namespace or self.deployed.namespace)
        by_namespace, own = self._by_shape[shape], namespace or self.deployed.namespace
        return [each for place in ((own, "") if own else by_namespace) for each in by_namespace.get(place, ())]

    @cached_property
    def _by_shape(self) -> dict[type, dict[str, list[Any]]]:
        return {}

    @property
    def running(self) -> Iterator[tuple[Template, Container, FieldPath]]:
        return ((template, *placed) for template in self.templates for placed in template.running)

    def without_muted(self, check: str) -> "Batch":
        return replace(
            self,
            templates=[each for each in self.templates if not _mutes(check, each.owner.metadata, each.metadata)],
            others=[each for each in self.others if not _mutes(check, each.object.metadata)],
        )


def _mutes(check: str, *holders: Metadata) -> bool:
    return any(check in holder.annotations.muted_checks.replace(",", " ").split() for holder in holders)
