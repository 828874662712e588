"""Which pods can be compared with each other, and which are new."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.resources import request
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.workload import revision_of

Item = TypeVar("Item")
Unit = Sequence[Pod]
"""Pods that give one observation: a pod, or all replicas of a revision that runs on a single node."""

# A pipeline deploys its workloads one after another, each within about this time of the last.
_LONGEST_PAUSE_IN_A_BURST = 120


def is_placed(pod: Pod) -> bool:
    return bool(pod.spec.node_name) and not pod.is_finished


def comparable_groups(cluster: ClusterState) -> list[list[Unit]]:
    """Replicas of one revision; or, of revisions on one node each, those with like probes, requests and start."""
    groups: list[list[Unit]] = []
    unspread: list[Unit] = []
    for pods in cluster.pods_by_owner.values():
        for replicas in group_by([pod for pod in pods if pod.spec.node_name and pod.is_live], revision_of).values():
            if len({pod.spec.node_name for pod in replicas}) > 1:
                groups.append([(pod,) for pod in replicas])
            else:
                # If the workload is broken they all fail, so they are not independent witnesses against the node.
                unspread.append(replicas)
    for alike in group_by(unspread, lambda unit: _settings(unit[0])).values():
        groups += bursts(alike, lambda unit: _started(unit, cluster))
    return groups


def new_pods(cluster: ClusterState, is_recent: Callable[[datetime], bool]) -> list[Pod]:
    """The pods of the latest burst of rollouts, without the older revisions' pods beside them."""
    rollouts: list[Unit] = []
    for owner, pods in cluster.pods_by_owner.items():
        workload = cluster.workload(owner, pods[0])
        current = [pod for pod in pods if is_placed(pod) and workload.is_current(pod)]
        if current and not workload.is_batch and is_recent(_started(current, cluster)):
            rollouts.append(current)
    latest = bursts(rollouts, lambda unit: _started(unit, cluster))[-1:]
    return [pod for burst in latest for unit in burst for pod in unit]


def bursts(items: Iterable[Item], time_of: Callable[[Item], datetime]) -> list[list[Item]]:
    """Splits wherever there is a pause. Oldest first."""
    found: list[list[Item]] = []
    previous = None
    for moment, item in sorted(((time_of(item), item) for item in items), key=lambda pair: pair[0]):
        if previous is None or (moment - previous).total_seconds() > _LONGEST_PAUSE_IN_A_BURST:
            found.append([])
        found[-1].append(item)
        previous = moment
    return found


def _started(pods: Unit, cluster: ClusterState) -> datetime:
    return min(pod.metadata.creation_timestamp or cluster.facts.now for pod in pods)


def _settings(pod: Pod) -> Hashable:
    return tuple(
        (
            request(container.resources, "cpu"),
            *(
                probe and (probe.initial_delay_seconds, probe.period_seconds, probe.failure_threshold)
                for probe in (container.startup_probe, container.liveness_probe)
            ),
        )
        for container in pod.spec.containers
    )
