"""A Service's story: the pods and workloads that it selects, and its backends."""

from dataclasses import dataclass
from functools import cached_property

from kubectl_probedoctor.model.backends import Backends
from kubectl_probedoctor.model.needs import Listing
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.objects.service import Service
from kubectl_probedoctor.model.objects.workload import Workload
from kubectl_probedoctor.model.selectors import selector_text
from kubectl_probedoctor.model.story.stories import Stories


@dataclass(frozen=True, eq=False)
class ServiceStory:
    stories: Stories
    service: Service
    was_asked_about: bool
    """Someone wants it to work. An idle Service that a scan comes across may be idle on purpose."""

    @property
    def selector(self) -> str:
        return selector_text(self.service.spec.selector)

    @property
    def has_selector(self) -> bool:
        return bool(self.service.spec.selector) and self.service.spec.type != "ExternalName"

    @property
    def pods_are_known(self) -> bool:
        return self.stories.facts.knows(Listing(Pod, self.service.namespace, labels=self.selector))

    @cached_property
    def pods(self) -> list[Pod]:
        return self.stories.labelled_pods.selected_by(self.service)

    @cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if not pod.is_finished and not pod.is_deleted]

    @cached_property
    def workloads(self) -> list[Workload]:
        """Those whose pods it would select."""
        return self.stories.labelled_workloads.selected_by(self.service)

    @property
    def backends(self) -> Backends | None:
        return self.stories.backends(self.service)
