"""What a snapshot reads: its scope, and all around it that a diagnosis of something in the scope would ask for."""

from collections.abc import Sequence
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.common.grouping import group_by, in_turns
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.facts.needs import Listing, LogTail, NodeUsage, Unread
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.kinds import SHAPES
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import WORKLOADS, ControllerRevision
from kubectl_probedoctor.logs.lines import tails_worth_reading
from kubectl_probedoctor.snapshot.prefetch import rehearse
from kubectl_probedoctor.snapshot.recording import Recording
from kubectl_probedoctor.state.ready_logs import one_for_each_workload, recent_tails

MOST_LOGS = 500
MOST_NODES_MEASURED = 100
_MOST_PODS_REHEARSED = 20
# Past these, one listing of the whole cluster is gentler than one for each.
_MOST_NODES_ONE_BY_ONE = 50
_MOST_NAMESPACES_ONE_BY_ONE = 3

_NAMESPACED = [kind for kind in SHAPES if kind.namespaced and kind != Pod.kind and not kind.by_name_only]
_OF_PEERS = [Event.kind, ControllerRevision.kind, *WORKLOADS]


class SnapshotScope(Struct, frozen=True):
    namespace: str | None
    labels: str

    @property
    def pods(self) -> Listing:
        return Listing(Pod.kind, self.namespace, labels=self.labels, essential=True)


def record_scope(recording: Recording, scope: SnapshotScope) -> None:
    cluster_wide = [Listing(kind) for kind in SHAPES if not kind.namespaced]
    if scope.namespace is None and scope.labels:
        recording.list([scope.pods, *cluster_wide])
        recording.list(_in_namespaces(_NAMESPACED, {pod.namespace for pod in _pods(recording, scope.pods)}))
    else:
        recording.list([scope.pods, *cluster_wide, *(Listing(kind, scope.namespace) for kind in _NAMESPACED)])


def record_surroundings(recording: Recording, scope: SnapshotScope, *, with_logs: bool) -> None:
    pods = _pods(recording, scope.pods)
    nodes = list(dict.fromkeys(pod.spec.node_name for pod in pods if pod.spec.node_name))
    _record_peers(recording, nodes)
    peers = [peer for node in nodes for peer in _pods(recording, Listing(Pod.kind, node=node))]
    recording.list(_in_namespaces(_OF_PEERS, {peer.namespace for peer in peers} - {pod.namespace for pod in pods}))
    decisive_nodes = rehearse(recording, _likely_questions(scope, pods, with_logs=with_logs))

    usage = [
        NodeUsage(node, frozenset(pod.namespace for pod in recording.select(Listing(Pod.kind, node=node))))
        for node in dict.fromkeys(decisive_nodes + nodes)
    ]
    asked = (each for each in recording.evidence if isinstance(each, LogTail))
    of_ready = (tail for pod in one_for_each_workload(pods) for tail in recent_tails(pod))
    tails = list(dict.fromkeys([*asked, *_tails(pods), *_tails(peers), *of_ready])) if with_logs else []
    recording.ask(
        [need for need in (*usage[:MOST_NODES_MEASURED], *tails[:MOST_LOGS]) if need not in recording.evidence]
    )
    for needs, most, what in ((usage, MOST_NODES_MEASURED, "nodes"), (tails, MOST_LOGS, "logs")):
        left_out = Unread("not in the file", f"a snapshot holds {most} {what} at most, of {len(needs):,} here")
        recording.evidence = dict.fromkeys(needs[most:], left_out) | recording.evidence


def _likely_questions(scope: SnapshotScope, pods: Sequence[Pod], *, with_logs: bool) -> list[Question]:
    scan = Question(command="scan", namespace=scope.namespace, labels=scope.labels, with_logs=with_logs)
    samples = _troubled_in_turns(pods)[:_MOST_PODS_REHEARSED] if scope.namespace or scope.labels else []
    return [scan, *(replace(scan, command="pod", namespace=pod.namespace, name=pod.name, labels="") for pod in samples)]


def _record_peers(recording: Recording, nodes: Sequence[str]) -> None:
    peers = (
        [Listing(Pod.kind, node=node) for node in nodes]
        if len(nodes) <= _MOST_NODES_ONE_BY_ONE
        else [Listing(Pod.kind)]
    )
    recording.list([Listing(Event.kind, "default", about_kind="Node"), *peers[:1]])
    refusal = recording.gap(peers[0]) if peers else None
    # One refusal of the whole stands for that of every node.
    recording.list([Listing(Pod.kind)] if refusal and refusal.why == "forbidden" else peers)


def _in_namespaces(kinds: Sequence[Kind], namespaces: set[str]) -> list[Listing]:
    places = sorted(namespaces) if len(namespaces) <= _MOST_NAMESPACES_ONE_BY_ONE else [None]
    return [Listing(kind, namespace) for namespace in places for kind in kinds]


def _pods(recording: Recording, listing: Listing) -> list[Pod]:
    """The worst first, since the limits cut off the end."""
    pods = cast(Sequence[Pod], recording.select(listing))
    return sorted(pods, key=lambda pod: (pod.is_ready or pod.status.phase == "Succeeded", -pod.restarts))


def _tails(pods: Sequence[Pod]) -> list[LogTail]:
    return [tail for pod in _troubled_in_turns(pods) for tail in tails_worth_reading(pod)]


def _troubled_in_turns(pods: Sequence[Pod]) -> list[Pod]:
    """A pod of each workload before the second of any."""
    troubled = (pod for pod in pods if tails_worth_reading(pod) or not (pod.is_ready or pod.is_finished))
    siblings = group_by(troubled, lambda pod: (pod.namespace, (pod.controller or pod).name))
    return in_turns(siblings.values())
