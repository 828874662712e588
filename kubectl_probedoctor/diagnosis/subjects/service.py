"""A Service: it works if its selector and ports lead to a Ready pod."""

from collections.abc import Iterator, Sequence
from typing import cast

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.diagnosis.engine.answers import Edge, link
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, Subject
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.subjects.pod import ContainerSubject
from kubectl_probedoctor.facts.facts import listing_of
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import Port
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.report.contract import Evidence, Link, Note
from kubectl_probedoctor.state.container_health import Trouble
from kubectl_probedoctor.state.service import ServiceState


class ServiceSubject(Subject[Service]):
    made_from = (Service,)

    @cached_property
    def state(self) -> ServiceState:
        return ServiceState(self.cluster, self.object)

    def members(self) -> Iterator[Edge]:
        state = self.state
        for pod in self.cluster.to_explain(state.pods or state.pods_without_role_label):
            yield Edge(pod, only=self._keeps_a_pod_out)
        if not state.ready_pods:
            podless = (each for each in state.workloads if not self.cluster.workload(each.ref).pods)
            yield from (Edge(each, only=lambda found: found.active) for each in podless)

    def depends_on(self) -> Iterator[Edge]:
        if (ref := self.state.alias_of) and (service := self.facts.get(Service, ref.namespace, ref.name)):
            evidence = Evidence(f"its externalName is {self.object.spec.external_name}", f"spec of {self.ref}")
            yield from service_subject(self.walk, service).outage(link(f"{self.ref} is an alias of it", evidence))

    def why_it_is_down(self, found: Sequence[Diagnosis]) -> Diagnosis | None:
        return next(iter(self._reasons_to_fail_a_caller(found)), None)

    def outage(self, via: Link, port: Port | None = None, *, is_vital: bool = False) -> Iterator[Edge]:
        """An edge to it, if calls to this port fail."""
        if reasons := self._reasons_to_fail_a_caller(self.walk.explain(self), port):
            yield Edge(self.object, (via,), only=reasons.__contains__, is_vital=is_vital)

    def _reasons_to_fail_a_caller(self, found: Sequence[Diagnosis], port: Port | None = None) -> list[Diagnosis]:
        """Not one failing pod beside a sound one, another port's fault, nor the lack of an external address."""
        failing, missed = {each.subject.ref for each in found}, self.state.ports.missed
        is_other_port = bool(missed) and port is not None and self.object.port(port) not in missed
        own = [each for each in found if each.subject is self and not (is_other_port or _is_only_external(each))]
        has_sound_pod = any(pod.ref not in failing for pod in self.state.ready_pods)
        others = [] if has_sound_pod else [each for each in found if each.subject is not self]
        return [each for each in (*own, *others) if each.active]

    @property
    def is_outage(self) -> bool:
        """A Service that may be a leftover must not lead a scan."""
        own = self.walk.own(self)
        return own is None or own.answer.confidence != "possible"

    def links_onward(self, diagnosis: Diagnosis) -> Iterator[Link]:
        backends, state = self.state.backends, self.state
        if diagnosis.subject is not self:
            ready = f"{len(state.ready_pods)} of its {count(len(state.live_pods), 'pod')} Ready"
            evidence = Evidence(str(backends), backends.source) if backends else Evidence(f"it has {ready}", "pods")
            what = "sends requests to a failing pod" if state.ready_pods else "has no working pod to send requests to"
            yield link(f"{self.ref} {what}", evidence)

    def symptom(self, diagnosis: Diagnosis) -> str:
        external = (
            "has a load balancer that is out of date" if self.object.status.addresses else "has no external address"
        )
        return f"{self.ref} " + (external if _is_only_external(diagnosis) else "sends traffic nowhere")

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        state, has_selector = self.state, self.object.has_selector
        serves = bool(state.backends.ready if state.backends else state.ready_pods)
        is_empty = has_selector and not (serves or found)
        unlisted = (
            f"{self.ref} selects {count(len(state.ready_pods), 'Ready pod')}, yet lists no ready endpoint: "
            "if this lasts, the endpoints controller is behind or down"
        )
        unread = self.facts.require(state.pods_listing) if has_selector else ""
        if self.object.is_kept_by_hand and state.backends is None:
            unread = f"{self.ref} has no selector, and its endpoints could not be read"
        pending = f"{self.ref} still waits for its load balancer" if self.object.awaits_load_balancer else ""
        return Overview(
            all_well=self._description,
            starting=f"{self.ref} has no ready endpoint yet; its pods are still starting" if is_empty else pending,
            unknown=unread or (unlisted if is_empty and state.ready_pods else ""),
            notes=tuple(self._notes_on_unready_pods()),
        )

    @property
    def command(self) -> str:
        return self.facts.origin.probedoctor("service", self.ref.name, namespace=self.ref.namespace)

    @property
    def _description(self) -> str:
        spec, backends = self.object.spec, self.state.backends
        if spec.type == "ExternalName":
            return (
                f"{self.ref} is a DNS alias of {spec.external_name}, and needs no endpoints; we did not call that host"
            )
        if not self.object.has_selector:
            return f"{self.ref} has no selector, so its endpoints are kept by hand: {backends}"
        return f"{self.ref} has {backends or count(len(self.state.ready_pods), 'Ready pod')}"

    def _keeps_a_pod_out(self, diagnosis: Diagnosis) -> bool:
        subject = diagnosis.subject
        is_only_unready = isinstance(subject, ContainerSubject) and subject.container.trouble is Trouble.UNREADY
        # Such a Service is meant to reach pods before they are ready.
        reaches_unready = self.object.spec.publish_not_ready_addresses and bool(self.state.pods)
        return diagnosis.active and not (is_only_unready and reaches_unready)

    def _notes_on_unready_pods(self) -> Iterator[Note]:
        state = self.state
        unready = len(state.live_pods) - len(state.ready_pods)
        if self.object.spec.publish_not_ready_addresses and unready:
            command = self.facts.origin.probedoctor("pod", "-l", state.selector, namespace=self.ref.namespace)
            pods = count(unready, "pod")
            yield Note("unready", f"publishNotReadyAddresses lists {pods} not yet Ready; see `{command}`")
        elif unready and state.backends and state.backends.ready:
            yield Note("endpoints", str(state.backends))


def service_subject(walk: Walk, service: Service) -> ServiceSubject:
    return cast(ServiceSubject, walk.subject(service))


def standing_of(walk: Walk, services: Sequence[Ref]) -> Overview:
    """Of the Services that something sends its requests to."""
    facts, overviews = walk.cluster.facts, []
    for ref in services:
        if service := facts.get(Service, ref.namespace, ref.name):
            subject = walk.subject(service)
            overviews.append(subject.overview(walk.explain(subject)))
        else:
            overviews.append(Overview(unknown=facts.require(listing_of(ref))))
    return Overview(
        all_well=overviews[0].all_well if len(services) == 1 else f"{listed(services) or 'no Service'} checked",
        starting=next((each.starting for each in overviews if each.starting), ""),
        unknown=next((each.unknown for each in overviews if each.unknown), ""),
    )


def _is_only_external(diagnosis: Diagnosis) -> bool:
    return diagnosis.cause.id == "load-balancer-unprovisioned"
