"""What runs now: the cluster or snapshot that the manifests are compared with."""

from statistics import median_low

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import WORKLOADS, Workload
from kubectl_probedoctor.lint.templates import Template
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.owners import top_owner

CROWDED_SLOWDOWN = 3
"""How many times longer than observed a boot is assumed to take on a crowded node."""


class Deployed(Struct, frozen=True, dict=True):
    facts: Facts
    namespace: str = ""
    """Where an object that names none would go."""

    def owner_of(self, template: Template) -> Ref:
        return self.place_of(template.owner)

    def place_of(self, declared: KubeObject) -> Ref:
        return Ref(declared.kind, declared.namespace or self.namespace, declared.name)

    def workload(self, template: Template) -> Workload | None:
        owner = self.owner_of(template)
        shape = WORKLOADS.get(owner.kind)
        return self.facts.peek(shape, owner.namespace, owner.name) if shape else None

    def is_made_by_a_workload(self, pod: Pod) -> bool:
        owner = top_owner(pod, self.facts)
        return owner.kind in WORKLOADS and bool(self.facts.peek(WORKLOADS[owner.kind], owner.namespace, owner.name))

    def hides_workload_of(self, template: Template) -> bool:
        """Its pods run, but the spec to compare with was not read."""
        owner = self.owner_of(template)
        is_unread = owner.kind in WORKLOADS and not self.facts.knows(Listing(owner.kind, owner.namespace))
        return is_unread and owner in self.pods_by_owner and self.workload(template) is None

    def boot(self, template: Template) -> float | None:
        """The seconds that its pods took to become Ready: the median, which one unlucky pod does not move."""
        pods = self.pods_by_owner.get(self.owner_of(template), ())
        boots = [boot for pod in pods if (boot := observed_boot(pod)) is not None]
        return median_low(boots) if boots else None

    @cached_property
    def pods_by_owner(self) -> dict[Ref, list[Pod]]:
        return group_by(self.facts.seen(Pod), lambda pod: top_owner(pod, self.facts))
