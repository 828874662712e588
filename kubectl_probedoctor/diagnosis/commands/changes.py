"""`changes`: what changed here within `--since`, and which failures began after it?"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.changes.story import reported
from kubectl_probedoctor.diagnosis.commands.base import Outcome, is_missing_from_file
from kubectl_probedoctor.diagnosis.commands.scan import scan
from kubectl_probedoctor.diagnosis.commands.survey import Survey
from kubectl_probedoctor.diagnosis.engine.subject import ScanScope
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kinds import SHAPES
from kubectl_probedoctor.kube.objects.base import BulkMetadata, KubeObject
from kubectl_probedoctor.kube.objects.config_map import ConfigMap, ConfigMapMetadata
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import ControllerRevision, Job
from kubectl_probedoctor.report.contract import Changed, Finding
from kubectl_probedoctor.state.changes.change import Sort
from kubectl_probedoctor.state.changes.sources import changes_of


def changes(question: Question, walk: Walk) -> Outcome:
    outcome, survey, cluster = scan(question, walk), Survey(question, walk), walk.cluster
    objects = list(_objects(cluster.facts, survey.scope, survey.pods))
    if cluster.facts.is_open:
        return outcome

    timeline = (
        reported(change, found)
        for found in objects
        for change in changes_of(found, cluster)
        if cluster.is_recent(change.at) and not (change.sort is Sort.CREATION and _is_inert_when_new(found))
    )
    return replace(outcome, scope=survey.place, changes=tuple(timeline))


def with_failures(timeline: Iterable[Changed], findings: Sequence[Finding]) -> tuple[Changed, ...]:
    """Oldest first. A change that opens a chain is among them, wherever and whenever it was made."""
    opened = group_by(findings, lambda finding: finding.chain[0].change)
    known = dict.fromkeys((*timeline, *filter(None, opened)))
    ordered = sorted(known, key=lambda each: (each.at, each.subject.kind, each.subject.name or ""))
    by_namespace = group_by(ordered, lambda each: each.subject.namespace)

    def just_before(finding: Finding) -> Changed | None:
        here = reversed(by_namespace.get(finding.subjects[0].namespace, []))
        return next((each for each in here if finding.began_at and each.at <= finding.began_at), None)

    followed = group_by(opened.get(None, ()), just_before)
    return tuple(
        replace(
            each,
            led_to=tuple(finding.id for finding in opened.get(each, ())),
            followed_by=tuple(finding.id for finding in followed.get(each, ())),
        )
        for each in ordered
    )


def summary_of(timeline: Sequence[Changed], place: str) -> str:
    if not timeline:
        return f"no change is on record in {place}, within `--since`"
    blamed = sum(bool(each.led_to) for each in timeline)
    return f"{count(len(timeline), 'change')} in {place}; {blamed or 'none'} led to a failure"


def _objects(facts: Facts, scope: ScanScope, pods: Sequence[Pod]) -> Iterator[KubeObject]:
    facts.select(ControllerRevision, scope.namespace)
    for shape in SHAPES.values():
        is_in_reach = shape.kind.namespaced or scope.is_whole_cluster
        if is_in_reach and not (isinstance(shape().metadata, BulkMetadata) or shape in (ConfigMap, ConfigMapMetadata)):
            yield from filter(scope.holds, facts.select(shape, scope.namespace))
    yield from filter(scope.holds, _config_maps(facts, scope))
    if not scope.is_whole_cluster:
        facts.ask(Listing(Event.kind, "default", about_kind="Node"))
        names = {pod.spec.node_name for pod in pods}
        yield from (node for node in facts.seen(Node) if node.name in names)


def _config_maps(facts: Facts, scope: ScanScope) -> Sequence[ConfigMap]:
    """As metadata. What `kubectl get` wrote has them whole instead."""
    listing = Listing(ConfigMapMetadata.kind, scope.namespace)
    outlines = facts.select(ConfigMapMetadata, scope.namespace)
    if is_missing_from_file(listing, facts):
        return facts.select(ConfigMap, scope.namespace)
    return [ConfigMap(each.metadata) for each in outlines]


def _is_inert_when_new(found: KubeObject) -> bool:
    is_a_run = isinstance(found, Job) and found.controller is not None
    return is_a_run or isinstance(found, ConfigMap)
