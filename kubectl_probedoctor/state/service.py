"""A Service's state: the pods and workloads that it selects, and its backends."""

import msgspec
from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import Service, ServiceSpec
from kubectl_probedoctor.kube.objects.workload import LONG_RUNNING, ReplicaSet, Workload
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.state.backends import Backends
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.pod_ports import PodPorts
from kubectl_probedoctor.state.provisioning import age_of

_ROLE = regex(r"(?<![a-z])(leader|master|primary|replica|standby|active|sealed|pod-name|pod-index)$")


class ServiceState(Struct, frozen=True, eq=False, dict=True):
    cluster: ClusterState
    service: Service

    @property
    def selector(self) -> str:
        return selector_text(self.service.spec.selector)

    @cached_property
    def pods_listing(self) -> Listing:
        return Listing(Pod.kind, self.service.namespace, labels=self.selector)

    @property
    def pods_are_known(self) -> bool:
        return self.cluster.facts.knows(self.pods_listing)

    @cached_property
    def pods(self) -> list[Pod]:
        if self.service.has_selector and self.cluster.facts.is_open:
            self.cluster.facts.ask(self.pods_listing)
        return self.cluster.labelled_pods.selected_by(self.service)

    @cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.is_live]

    @cached_property
    def ready_pods(self) -> list[Pod]:
        return [pod for pod in self.live_pods if pod.is_ready]

    @cached_property
    def workloads(self) -> list[Workload]:
        """Those whose pods it would select. Where it has no pods, all that could be meant is read."""
        facts, namespace = self.cluster.facts, self.service.namespace
        if self.service.has_selector and not self.live_pods and facts.has_asked(self.pods_listing):
            kinds = (Pod.kind, ReplicaSet.kind, *(shape.kind for shape in LONG_RUNNING))
            facts.ask(*(Listing(kind, namespace) for kind in kinds))
        return self.cluster.labelled_workloads.selected_by(self.service)

    @cached_property
    def unheld_role_label(self) -> dict[str, str]:
        """Where it selects nothing: the labels that an election or a controller gives to single pods as they run."""
        return self._role if self.pods_without_role_label else {}

    @cached_property
    def pods_without_role_label(self) -> list[Pod]:
        """Where it selects nothing: the pods that lack only the role."""
        if self.pods or self.workloads or not self._role:
            return []
        rest = {key: value for key, value in self.service.spec.selector.items() if key not in self._role}
        wider = msgspec.structs.replace(self.service, spec=ServiceSpec(selector=rest))
        templates = (each.template.metadata.labels for each in self.cluster.labelled_workloads.selected_by(wider))
        is_fixed_in_a_template = any(key in labels for labels in templates for key in self._role)
        return [] if is_fixed_in_a_template else self.cluster.labelled_pods.selected_by(wider)

    @cached_property
    def _role(self) -> dict[str, str]:
        selector = self.service.spec.selector.items()
        return {key: value for key, value in selector if _ROLE.search(key) or ("role" in key and _ROLE.match(value))}

    @property
    def age(self) -> float:
        return age_of(self.service, self.cluster.facts)

    @cached_property
    def ports(self) -> PodPorts:
        return PodPorts(self.service, self.live_pods)

    @property
    def alias_of(self) -> Ref | None:
        """The Service of this cluster that an ExternalName stands for."""
        host = self.service.spec.external_name.rstrip(".") if self.service.spec.type == "ExternalName" else ""
        named = Address(host).service_name("") if ".svc." in host else None
        return Ref(Service.kind, named[1], named[0]) if named else None

    @property
    def backends(self) -> Backends | None:
        return self.cluster.services.backends(self.service)
