"""What keeps a pod off the nodes, by name: the scheduler's reasons, set against the pod's spec and the nodes."""

from collections.abc import Iterator
from typing import NamedTuple

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import agree, listed
from kubectl_probedoctor.kube.objects.node import Node, Taint
from kubectl_probedoctor.kube.objects.placement import Affinity, LabelSelector, PodAffinity
from kubectl_probedoctor.kube.objects.workload import DaemonSet
from kubectl_probedoctor.kube.quantities import format_amount
from kubectl_probedoctor.kube.resources import pod_request
from kubectl_probedoctor.kube.selectors import describe_requirement, selector_text
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.placement import CORDONED, LOST, Placement, reports_state
from kubectl_probedoctor.state.pod import PodState

# The reasons are those of Kubernetes' pkg/scheduler/framework/plugins/* and pkg/kubelet/lifecycle/predicate.go
SHORT_OF = regex(r"Insufficient ([\w./-]*\w)")
_TAINT = regex(r"taint \{([^:}]*): ?([^}]*)\}")
_MAKE_ROOM = "set maxUnavailable to 1, so that an old pod makes room for the new one; or add a node"


class Obstacle(NamedTuple):
    remedy: str
    evidence: tuple[Evidence, ...] = ()
    culprit: str = ""
    """For the headline."""


def obstacles(state: PodState, placement: Placement, why: str) -> list[Obstacle]:
    """The nearest miss first: a node that lacks room has already passed the tests of taints and labels."""
    fits_nowhere = any(exceeds_every_node(state, resource) for resource in SHORT_OF.findall(why))
    finders = (_room, _broken_nodes, _other_pods) if fits_nowhere else (_broken_nodes, _room, _other_pods)
    nearest = [obstacle for finder in finders for obstacle in finder(state, placement, why)]
    # Where it has nodes of its own, the taints of the others are meant to keep it off.
    taints = () if nearest and placement.meant else _taints(placement, why)
    return [*nearest, *taints, *_labels(placement, why)]


def exceeds_every_node(state: PodState, resource: str) -> bool:
    return 0 < state.cluster.largest_allocatable(resource) < pod_request(state.pod.spec, resource)


def _broken_nodes(state: PodState, placement: Placement, why: str) -> Iterator[Obstacle]:
    for taint, nodes in _barring(placement, placement.meant, why).items():
        if not reports_state(taint):
            continue
        where = listed(nodes) or "the nodes"
        if taint.key == CORDONED:
            yield Obstacle(
                f"uncordon {where}, if the work on it is over", _has(nodes, "cordoned"), f"{where}: cordoned"
            )
            continue
        remedy = (
            f"bring {where} back, or add a node"
            if taint.key in LOST
            else f"relieve the {taint.key.rpartition('/')[2].replace('-', ' ')} on {where}, or add a node"
            if taint.key.endswith("-pressure")
            else f"find out why `{taint.key}` stays on {where}: it reports the node's state"
        )
        yield Obstacle(remedy, _has(nodes, f"tainted {taint}"), f"{where}: tainted {taint.key}")


def _room(state: PodState, placement: Placement, why: str) -> Iterator[Obstacle]:
    for resource in dict.fromkeys(SHORT_OF.findall(why)):
        largest, asked = state.cluster.largest_allocatable(resource), pod_request(state.pod.spec, resource)
        offered = f"; the largest node offers {format_amount(resource, largest)} in all" if largest else ""
        sizes = Evidence(f"it requests {format_amount(resource, asked)} of {resource}{offered}", "pod spec")
        if "/" in resource and placement.nodes and not largest:
            remedy = f"add a node that offers {resource}, or start its device plugin: no node offers any"
        elif state.workload.ref.kind == DaemonSet.kind:
            remedy = "make room on its node, or give it a priorityClass that can preempt"
        else:
            remedy = "lower the request, or add a node that has the room" + " where its volume is" * (
                "volume" in why.lower()
            )
        yield Obstacle(remedy, (sizes,) if asked else ())
    if "Too many pods" in why:
        yield Obstacle("move pods off a node that it may use, or raise that node's maxPods")
    if "max volume count" in why:
        yield Obstacle("add a node, since those that it may use have all the volumes that they can attach")
    if "OutOf" in why:
        yield Obstacle("make room on its node; with `nodeName` set, the scheduler cannot choose another")
    if "no nodes available to schedule" in why:
        yield Obstacle("add a node: the cluster has none")


def _other_pods(state: PodState, placement: Placement, why: str) -> Iterator[Obstacle]:
    spec, workload = state.pod.spec, state.workload
    affinity = spec.affinity or Affinity()
    is_held_by_old_pods = bool(workload.ready_old_pods) and workload.is_current(state.pod)
    if "free ports" in why:
        ports = listed(port.host_port for each in spec.containers for port in each.ports if port.host_port)
        needs = (Evidence(f"it needs the hostPort {ports}", "pod spec"),) if ports else ()
        yield Obstacle(_MAKE_ROOM if is_held_by_old_pods else "free the hostPort, or do without it", needs)
    if "existing pods anti-affinity" in why and not affinity.pod_anti_affinity:
        yield Obstacle("add a node, or relax the anti-affinity of the pods that already run there")
    elif "anti-affinity" in why:
        remedy = _MAKE_ROOM if is_held_by_old_pods else "add nodes, or make the anti-affinity a preference"
        yield Obstacle(remedy, _terms("podAntiAffinity forbids", affinity.pod_anti_affinity))
    if "pod affinity rules" in why:
        remedy = "start the pods that its podAffinity asks for, or correct that selector"
        yield Obstacle(remedy, _terms("podAffinity needs", affinity.pod_affinity))
    if "topology spread" in why:
        spreads = (each for each in spec.topology_spread_constraints if each.when_unsatisfiable == "DoNotSchedule")
        named = tuple(
            Evidence(
                f"it must spread over {each.topology_key} with maxSkew {each.max_skew}; "
                f"{_has_values(placement, each.topology_key)}",
                "pod spec, nodes",
            )
            for each in spreads
        )
        is_unlabelled = "missing required label" in why
        remedy = (
            "correct the topologyKey, or label the nodes with it"
            if is_unlabelled
            else "add nodes where the spread needs them"
        )
        yield Obstacle(f"{remedy}, or use ScheduleAnyway", named)


def _taints(placement: Placement, why: str) -> Iterator[Obstacle]:
    # A control plane's taint is in every cluster, so it is seldom what changed.
    barring = sorted(_barring(placement, placement.selected, why).items(), key=lambda each: "node-role" in each[0].key)
    for taint, nodes in barring:
        if not reports_state(taint):
            where = listed(nodes) or "the nodes"
            remedy = f"add a toleration for `{taint}` if the pod belongs on {where}, or remove that taint"
            yield Obstacle(remedy, _has(nodes, f"tainted {taint}"), f"it does not tolerate the taint {taint}")
    if "taint" in why and not barring and not _is_known_to_match_nothing(placement):
        yield Obstacle("list the nodes' taints: tolerate one only if it reserves nodes, and not if it reports a fault")


def _labels(placement: Placement, why: str) -> Iterator[Obstacle]:
    if "affinity/selector" not in why and "NodeAffinity" not in why and "node selector" not in why:
        return
    demands = list(placement.demands())
    unmet = [each for each in demands if placement.nodes and not placement.is_met_anywhere(each[1])] or demands
    evidence = tuple(
        Evidence(
            f"its {field} needs {describe_requirement(demand)}; {_has_values(placement, demand.key)}", "pod spec, nodes"
        )
        for field, demand in unmet
    )
    field = unmet[0][0] if unmet else "nodeSelector or affinity"
    needs = listed(describe_requirement(demand) for _, demand in unmet)
    culprit = f"no node matches its {field}, {needs}" if needs and _is_known_to_match_nothing(placement) else ""
    yield Obstacle(f"correct the pod's {field}, or label a node", evidence, culprit)


def _barring(placement: Placement, nodes: list[Node], why: str) -> dict[Taint, list[str]]:
    """From Kubernetes 1.34 on, the message names no taint. Without the nodes, it is all there is."""
    if "taint" not in why and "were unschedulable" not in why:
        return {}
    if not placement.nodes:
        named = [Taint(key, value, "NoSchedule") for key, value in _TAINT.findall(why)]
        return {taint: [] for taint in (*named, *[Taint(CORDONED)][: "were unschedulable" in why])}
    by_key = group_by(
        ((taint, node.name) for node in nodes for taint in placement.untolerated(node)),
        lambda each: (each[0].key, each[0].value),
    )
    return {found[0][0]: list(dict.fromkeys(name for _, name in found)) for found in by_key.values()}


def _is_known_to_match_nothing(placement: Placement) -> bool:
    return bool(placement.nodes) and not placement.selected


def _has(nodes: list[str], what: str) -> tuple[Evidence, ...]:
    return (Evidence(f"{listed(nodes)} {agree(len(nodes), 'is', 'are')} {what}", "node spec"),) if nodes else ()


def _has_values(placement: Placement, label: str) -> str:
    if not placement.nodes:
        return "the nodes were not read"
    values = placement.values_of(label)
    return (
        f"the nodes have {listed(value or 'an empty value' for value in values)}"
        if values
        else "no node has that label"
    )


def _terms(verb: str, affinity: PodAffinity | None) -> tuple[Evidence, ...]:
    def pods(selector: LabelSelector) -> str:
        return ",".join(
            filter(None, (selector_text(selector.match_labels), *map(describe_requirement, selector.match_expressions)))
        )

    return tuple(
        Evidence(f"its {verb} a pod with {pods(term.label_selector)} in the same {term.topology_key}", "pod spec")
        for term in (affinity.required if affinity else ())
    )
