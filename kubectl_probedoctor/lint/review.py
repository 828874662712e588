"""Runs the checks on manifests, or on what is deployed, and writes the report."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from kubectl_probedoctor.common.errors import NotFound
from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.gaps import gaps_of
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.manifest import Manifest
from kubectl_probedoctor.kube.objects.autoscaler import HorizontalPodAutoscaler
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.budget import PodDisruptionBudget
from kubectl_probedoctor.kube.objects.gateway import ROUTES
from kubectl_probedoctor.kube.objects.ingress import Ingress
from kubectl_probedoctor.kube.objects.limit_range import LimitRange
from kubectl_probedoctor.kube.objects.network_policy import NetworkPolicy
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.route import Route
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.kube.objects.workload import WORKLOADS
from kubectl_probedoctor.kube.selectors import matches, parse_selector
from kubectl_probedoctor.lint.batch import Batch, Violation
from kubectl_probedoctor.lint.deployed import Deployed
from kubectl_probedoctor.lint.registry import CHECKS
from kubectl_probedoctor.lint.selection import Selectable
from kubectl_probedoctor.lint.templates import Template, templates_of
from kubectl_probedoctor.lint.timeline import timeline_table
from kubectl_probedoctor.lint.validate import require_legible
from kubectl_probedoctor.report.contract import Affected, Report, Risk, Target, Verdict

_POD_MAKERS: tuple[type[KubeObject], ...] = (*WORKLOADS.values(), Pod)
_CHECKED: tuple[type[KubeObject], ...] = (*_POD_MAKERS, Service)
# Most people may not read all of these, and no verdict rests on them.
_AROUND: tuple[type[KubeObject], ...] = (Ingress, *ROUTES, HorizontalPodAutoscaler, PodDisruptionBudget, NetworkPolicy)
_DEPLOYED: tuple[type[KubeObject], ...] = (*_CHECKED, *_AROUND, LimitRange)
# What a written object of the first kind is checked against.
_RESTS_ON: tuple[tuple[type[KubeObject], type[KubeObject]], ...] = (
    (Route, Service),
    (NetworkPolicy, NetworkPolicy),
    (PodDisruptionBudget, HorizontalPodAutoscaler),
    (HorizontalPodAutoscaler, LimitRange),
)
_MOST_NAMESPACES = 4


class Review(Struct, frozen=True, kw_only=True):
    manifests: Sequence[Manifest] | None
    """None to check what is deployed."""
    namespace: str | None
    """Where to look for what is deployed (None is everywhere), or where a manifest that names no namespace goes."""
    labels: str = ""
    ignored: frozenset[str] = frozenset()
    is_strict: bool = False


def needs(review: Review) -> list[Listing]:
    if review.manifests is None:
        return [Listing(shape.kind, review.namespace, essential=shape in _CHECKED) for shape in _DEPLOYED]
    named = {each.object.namespace or review.namespace for each in review.manifests if each.object.kind.namespaced}
    namespaces = sorted(filter(None, named)) if len(named) <= _MOST_NAMESPACES else [None]
    written = {type(each.object) for each in review.manifests}
    shapes = (*_POD_MAKERS, *(other for shape, other in _RESTS_ON if any(issubclass(it, shape) for it in written)))
    return [Listing(shape.kind, place, essential=shape in _POD_MAKERS) for place in namespaces for shape in shapes]


def report_on(review: Review, facts: Facts) -> Report:
    """With nothing to compare with, `facts` has no readings."""
    batch = _batch(review, facts)
    is_blind = any(_is_blinding(listing, facts, review) for listing in needs(review) if listing.essential) or (
        review.manifests is not None and any(map(batch.deployed.hides_workload_of, batch.templates))
    )
    # A file of ConfigMaps has nothing to check, but an empty namespace or selection is more likely a slip.
    if not (batch.templates or batch.others or is_blind) and (review.manifests is None or review.labels):
        raise NotFound(f"there is no workload, pod or Service to check in {_place(review)}")
    for template in batch.templates if review.manifests is not None else ():
        require_legible(template)
    risks = sorted(_risks(batch, review.ignored), key=lambda risk: (risk.severity != "error", risk.generic))
    is_failing = any(review.is_strict or risk.severity == "error" for risk in risks)
    verdict: Verdict = "failing" if is_failing else "unknown" if is_blind else "healthy"
    gaps = gaps_of(facts)
    return Report(
        command="lint",
        verdict=verdict,
        summary=_summary(batch, risks, is_blind),
        observed_at=facts.now,
        context=facts.origin.context,
        source=facts.origin.path,
        target=_target(review),
        partial=any(gap.why == "timeout" for gap in gaps),
        risks=tuple(risks),
        gaps=gaps,
        tables=(timeline_table(batch.templates),) if batch.templates else (),
    )


def _batch(review: Review, facts: Facts) -> Batch:
    deployed = Deployed(facts, review.namespace or "")
    in_cluster = [Manifest(each) for shape in _DEPLOYED for each in facts.seen(shape)]
    manifests = in_cluster if review.manifests is None else review.manifests
    templates = templates_of(manifests)
    # What the manifests replace will be gone, so it must not hide a label or a port that they drop.
    replaced = {deployed.owner_of(template) for template in templates}
    staying = [each for each in templates_of(in_cluster) if deployed.owner_of(each) not in replaced]
    selector = parse_selector(review.labels)
    places = {deployed.place_of(each.object) for each in manifests}
    return Batch(
        templates=[
            each
            for each in templates
            if matches(selector, {**each.owner.metadata.labels, **each.metadata.labels}) and not _is_over(each)
        ],
        others=[
            each
            for each in manifests
            if isinstance(each.object, (Service, *_AROUND)) and matches(selector, _labels_of(each.object))
        ],
        at_hand=[
            *(each.object for each in manifests),
            *(each.object for each in in_cluster if each.object.ref not in places),
        ],
        selectable=Selectable([*templates, *staying, *_pods_of(deployed, review, replaced)], deployed.namespace),
        deployed=deployed,
        knows_all_pods=bool(facts.readings) and not any(facts.unread(need) for need in needs(review) if need.essential),
    )


def _labels_of(found: KubeObject) -> dict[str, str]:
    return {**found.metadata.labels, **(found.spec.selector if isinstance(found, Service) else {})}


def _pods_of(deployed: Deployed, review: Review, replaced: set[Ref]) -> Iterator[Template]:
    """Running pods have labels and ports that their template lacks: an operator's, or an injected sidecar's."""
    for owner, pods in deployed.pods_by_owner.items():
        if review.manifests is None or owner not in replaced:
            unlike = {frozenset(pod.metadata.labels.items()): pod for pod in pods}.values()
            yield from (template for pod in unlike for template in templates_of([Manifest(pod)]))


def _is_over(template: Template) -> bool:
    return isinstance(template.owner, Pod) and template.owner.is_finished


def _is_blinding(listing: Listing, facts: Facts, review: Review) -> bool:
    """A file holds all that there is to check in it, but a comparison is no comparison without the running pods."""
    unread = facts.unread(listing)
    if unread and unread.why == "not in the file":
        return review.manifests is not None and listing.kind == Pod.kind and not unread.partial
    return unread is not None


def _risks(batch: Batch, ignored: frozenset[str]) -> Iterator[Risk]:
    for name, check in CHECKS.items():
        if name not in ignored:
            yield from (_risk(name, hit) for hit in check.run(batch.without_muted(name)))


def _risk(check: str, hit: Violation) -> Risk:
    about = hit.manifest.object
    subject = Affected(
        about.kind.name, about.namespace or None, about.name, hit.container.name if hit.container else None
    )
    line = hit.manifest.line_of(*hit.path)
    return Risk(check, hit.severity, hit.summary, subject, hit.manifest.file, line, hit.fix, hit.is_generic)


def _summary(batch: Batch, risks: Sequence[Risk], is_blind: bool) -> str:
    errors = sum(risk.severity == "error" for risk in risks)
    found = _counts({"error": errors, "warning": len(risks) - errors}) or "no risks"
    services = len(list(batch.of(Service)))
    others = "other object" if batch.templates or services else "object"
    checked = _counts({"workload": len(batch.templates), "Service": services, others: len(batch.others) - services})
    if not checked:
        why = "the workloads could not be read" if is_blind else "the input has no workload, pod or Service"
        return f"nothing was checked: {why}"
    return f"{found} in {checked}{', but not everything could be read' if is_blind else ''}"


def _counts(numbers: dict[str, int]) -> str:
    return listed(count(number, noun) for noun, number in numbers.items() if number)


def _target(review: Review) -> Target:
    if review.manifests is not None:
        files = dict.fromkeys(manifest.file for manifest in review.manifests if manifest.file)
        return Target("Manifests", name=listed(files) or None)
    return Target("Namespace", review.namespace, review.namespace) if review.namespace else Target("Cluster")


def _place(review: Review) -> str:
    deployed = f"namespace {review.namespace}" if review.namespace else "any namespace"
    place = deployed if review.manifests is None else "the input"
    return f"{place} with the labels {review.labels}" if review.labels else place
