"""What a snapshot reads: its scope, and all around it that a diagnosis of something in the scope would ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import cast

from kubectl_probedoctor.model.facts import group_by
from kubectl_probedoctor.model.logs import tails_worth_reading
from kubectl_probedoctor.model.needs import Listing, LogTail, NodeUsage, Unread
from kubectl_probedoctor.model.objects.base import KubeObject
from kubectl_probedoctor.model.objects.event import Event
from kubectl_probedoctor.model.objects.kinds import KINDS, WORKLOAD_KINDS
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.objects.workload import ControllerRevision
from kubectl_probedoctor.sources.saving.recording import Recording

MOST_LOGS = 500
MOST_NODES_MEASURED = 100
# Past these, one listing of the whole cluster is gentler than one for each.
_MOST_NODES_ONE_BY_ONE = 50
_MOST_NAMESPACES_ONE_BY_ONE = 3

_NAMESPACED = [kind for kind in KINDS.values() if kind.namespaced and kind is not Pod]
_OF_PEERS: list[type[KubeObject]] = [Event, ControllerRevision, *WORKLOAD_KINDS.values()]


@dataclass(frozen=True)
class Scope:
    namespace: str | None
    labels: str

    @property
    def pods(self) -> Listing:
        return Listing(Pod, self.namespace, labels=self.labels, essential=True)


def record_scope(recording: Recording, scope: Scope) -> None:
    cluster_wide = [Listing(kind) for kind in KINDS.values() if not kind.namespaced]
    if scope.namespace is None and scope.labels:
        recording.list([scope.pods, *cluster_wide])
        recording.list(_in_namespaces(_NAMESPACED, {pod.namespace for pod in _pods(recording, scope.pods)}))
    else:
        recording.list([scope.pods, *cluster_wide, *(Listing(kind, scope.namespace) for kind in _NAMESPACED)])


def record_surroundings(recording: Recording, scope: Scope, *, with_logs: bool) -> None:
    pods = _pods(recording, scope.pods)
    nodes = list(dict.fromkeys(pod.spec.node_name for pod in pods if pod.spec.node_name))
    _record_peers(recording, nodes)
    on_node = group_by(_pods(recording, Listing(Pod)), lambda pod: pod.spec.node_name)
    peers = [peer for node in nodes for peer in on_node[node]]
    unseen = {peer.namespace for peer in peers} - {pod.namespace for pod in pods}
    recording.list(_in_namespaces(_OF_PEERS, unseen))

    tails = list(dict.fromkeys(_tails(pods) + _tails(peers)))
    usage = [NodeUsage(node, frozenset(pod.namespace for pod in on_node[node])) for node in nodes]
    recording.ask([*usage[:MOST_NODES_MEASURED], *(tails[:MOST_LOGS] if with_logs else ())])
    for needs, most, what in ((usage, MOST_NODES_MEASURED, "nodes"), (tails if with_logs else [], MOST_LOGS, "logs")):
        left_out = Unread("not in the file", f"a snapshot holds {most} {what} at most, of {len(needs):,} here")
        recording.evidence.update(dict.fromkeys(needs[most:], left_out))


def _record_peers(recording: Recording, nodes: Sequence[str]) -> None:
    peers = [Listing(Pod, node=node) for node in nodes] if len(nodes) <= _MOST_NODES_ONE_BY_ONE else [Listing(Pod)]
    recording.list([Listing(Event, "default", about_kind="Node"), *peers[:1]])
    refusal = recording.gap(peers[0]) if peers else None
    # One refusal of the whole stands for that of every node.
    recording.list([Listing(Pod)] if refusal and refusal.why == "forbidden" else peers)


def _in_namespaces(kinds: Sequence[type[KubeObject]], namespaces: set[str]) -> list[Listing]:
    places = sorted(namespaces) if len(namespaces) <= _MOST_NAMESPACES_ONE_BY_ONE else [None]
    return [Listing(kind, namespace) for namespace in places for kind in kinds]


def _pods(recording: Recording, listing: Listing) -> list[Pod]:
    """The worst first, since the limits cut off the end."""
    pods = cast(Sequence[Pod], recording.index().select(listing))
    return sorted(pods, key=lambda pod: (pod.is_ready or pod.status.phase == "Succeeded", -pod.restarts))


def _tails(pods: Sequence[Pod]) -> list[LogTail]:
    """A pod of each workload before the second of any."""
    troubled = (pod for pod in pods if tails_worth_reading(pod))
    siblings = group_by(troubled, lambda pod: (pod.namespace, (pod.controller or pod).name))
    in_turns = filter(None, chain.from_iterable(zip_longest(*siblings.values())))
    return [tail for pod in in_turns for tail in tails_worth_reading(pod)]
