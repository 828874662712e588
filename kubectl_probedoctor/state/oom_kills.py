"""The kernel's OOM kills, as a node's events report them. They name a process, and never a pod."""

from collections.abc import Iterator

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.node import NodeState

# The events are written as the kernel's log is read, and the runtime stamps the exit a little later.
SAME_MOMENT = 15
# The process that is killed holds most of a full cgroup's memory. The rest is cache, and smaller processes.
_MOST_OF_THE_LIMIT = 0.8
# torvalds/linux: mm/oom_kill.c, relayed by kubernetes/node-problem-detector: config/kernel-monitor.json
_KILLED = regex(r"Killed process \d+ \([^)]*\).*?anon-rss:(?P<kibibytes>\d{1,15})kB")


class OomKill(Struct, frozen=True):
    event: Event

    @property
    def is_node_wide(self) -> bool:
        """The kubelet sends `SystemOOM` only for those: pkg/kubelet/oom/oom_watcher_linux.go."""
        return self.event.reason == "SystemOOM" or self.event.text.startswith("Out of memory")

    def filled(self, limit: float) -> bool:
        """A cgroup was full, and the victim's size fits this limit."""
        killed = _KILLED.search(self.event.text) if not self.is_node_wide else None
        return killed is not None and _MOST_OF_THE_LIMIT * limit <= int(killed["kibibytes"]) * 1024 <= limit


def oom_kills(node: NodeState) -> list[OomKill]:
    return [OomKill(event) for event in node.events("SystemOOM", "OOMKilling")]


def oom_kills_at_death(container: ContainerState) -> Iterator[OomKill]:
    for kill in oom_kills(container.pod_state.node):
        gaps = (seconds_between(moment, container.ended_at) for moment in (kill.event.first_seen, kill.event.last_seen))
        if any(gap is not None and abs(gap) <= SAME_MOMENT for gap in gaps):
            yield kill
