"""`service`: why has it no usable endpoints?"""

from collections.abc import Iterator
from functools import cached_property

from kubectl_probedoctor.diagnosis.deepening import diagnose_service
from kubectl_probedoctor.diagnosis.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.inquiries.base import Inquiry, Outcome
from kubectl_probedoctor.diagnosis.inquiries.evidence import about_service
from kubectl_probedoctor.model.needs import Listing, Need
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.objects.service import Service
from kubectl_probedoctor.model.prose import count
from kubectl_probedoctor.model.report import Note, Target
from kubectl_probedoctor.model.story.service import ServiceStory


class ServiceInquiry(Inquiry):
    def needs(self) -> Iterator[Need]:
        yield self._listing
        if self._service:
            yield from about_service(self.stories, self._service, with_logs=self.question.with_logs)
        elif self.facts.knows(self._listing):
            yield Listing(Service, self.question.namespace)

    def outcome(self) -> Outcome:
        service = self._service
        if service is None:
            if unread := self.why_unread(self._listing):
                return Outcome(target=Target("Service", self.question.namespace, self._listing.name), unknown=unread)
            raise self.not_found("Service", self._listing.name, (each.name for each in self.facts.all(Service)))
        story = ServiceStory(self.stories, service, was_asked_about=True)
        backends = story.backends
        serves = bool(backends.ready) if backends else any(pod.is_ready for pod in story.live_pods)
        found = diagnose_service(story)
        selected = Listing(Pod, service.namespace, labels=story.selector)
        is_empty = story.service.has_selector and not (serves or found)
        ready = sum(pod.is_ready for pod in story.live_pods)
        unlisted = (
            f"{service.ref} selects {count(ready, 'Ready pod')}, yet lists no ready endpoint: "
            "if this lasts, the endpoints controller is behind or down"
            if ready
            else ""
        )
        return Outcome(
            target=Target("Service", service.namespace, service.name),
            scope=service.ref,
            diagnoses=self.deepened(found),
            all_well=_describe(story),
            starting=f"{service.ref} has no ready endpoint yet; its pods are still starting" if is_empty else "",
            unknown=(self.why_unread(selected) if story.service.has_selector else "") or (unlisted if is_empty else ""),
            notes=tuple(_notes(story)),
        )

    def is_asked_about(self, diagnosis: Diagnosis) -> bool:
        return self._service is not None and self._service.selects(diagnosis.subject.metadata.labels)

    @cached_property
    def _listing(self) -> Listing:
        return Listing(Service, self.question.namespace, self.typed_name(Service)[1], essential=True)

    @cached_property
    def _service(self) -> Service | None:
        named = [each for each in self.facts.all(Service, self.question.namespace) if each.name == self._listing.name]
        self.only_one(named)
        return named[0] if named else None


def _describe(story: ServiceStory) -> str:
    service = story.service
    if service.spec.type == "ExternalName":
        return f"{service.ref} is a DNS alias of {service.spec.external_name}, and needs no endpoints"
    if not story.service.has_selector:
        return (
            f"{service.ref} has no selector, so its endpoints are kept by hand: {story.backends or 'none were found'}"
        )
    ready = sum(pod.is_ready for pod in story.live_pods)
    return f"{service.ref} has {story.backends or count(ready, 'Ready pod')}"


def _notes(story: ServiceStory) -> Iterator[Note]:
    unready = sum(not pod.is_ready for pod in story.live_pods)
    if story.service.spec.publish_not_ready_addresses and unready:
        command = story.stories.facts.origin.probedoctor("pod", "-l", story.selector, namespace=story.service.namespace)
        yield Note("unready", f"publishNotReadyAddresses lists {count(unready, 'pod')} not yet Ready; see `{command}`")
    elif unready and story.backends and story.backends.ready:
        yield Note("endpoints", str(story.backends))
