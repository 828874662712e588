"""What a finding says of changes: its first link, the way back, warnings, notes and moments."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.common.prose import agree, count, listed
from kubectl_probedoctor.common.times import format_duration, format_time
from kubectl_probedoctor.diagnosis.changes.bearing import Candidate, Tie, candidates
from kubectl_probedoctor.diagnosis.changes.failure import Failure
from kubectl_probedoctor.diagnosis.changes.way_back import reverts, warnings, way_out
from kubectl_probedoctor.diagnosis.engine.answers import Remedy, target_of
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.kube.managers import manager_of
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.report.contract import Changed, Evidence, Link, Moment, Note
from kubectl_probedoctor.state.changes.change import Change
from kubectl_probedoctor.state.changes.rollouts import Rollout

_MOST_NOTES = 3


class Story(Struct, frozen=True):
    failure: Failure
    opening: tuple[Link, ...]
    """The link of the change that led to the failure, if one did."""
    remedies: tuple[Remedy, ...]
    warnings: tuple[str, ...]
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, group: Sequence[Diagnosis]) -> "Story":
        failure = Failure(group)
        found, is_active = candidates(failure), group[0].active
        blamed = [each for each in found if each.tie and each.tie is found[0].tie]
        opening = tuple(_link(failure, each) for each in blamed[:1])
        told = [each.change for each in blamed[:1]]
        remedies = _remedies(failure, blamed) if blamed else way_out(failure, found)
        return cls(
            failure,
            opening,
            tuple(replace(each, breaks=opening or None) for each in remedies) if is_active else (),
            tuple(warnings(failure, blamed, found[len(blamed) :])) if is_active else (),
            tuple(dict.fromkeys(_notes(failure, (each for each in found if each.change not in told))))[:_MOST_NOTES],
        )

    def timeline(self, moments: Sequence[Moment]) -> tuple[Moment, ...]:
        changes = [Moment(link.at, link.claim) for link in self.opening if link.at]
        began = [Moment(self.failure.began, "the first failure")] if changes and self.failure.began else []
        return tuple(sorted((*changes, *moments, *began), key=lambda each: each.at))


def reported(change: Change, found: KubeObject | None) -> Changed:
    manager = manager_of(found) if found else None
    return Changed(
        target_of(change.ref), change.what, change.at, change.writer or None, str(manager) if manager else None
    )


def _link(failure: Failure, candidate: Candidate) -> Link:
    change, number = candidate.change, len(candidate.spared)
    facts = [f"at {format_time(change.at)}", f"by {change.writer}" if change.writer else ""]
    facts.append(change.source if isinstance(candidate.detail, Rollout) else "")
    evidence = [Evidence(", ".join(filter(None, facts)), "revisions" if facts[-1] else change.source)]
    if failure.began:
        delay = (failure.began - change.at).total_seconds()
        text = f"the first failure came {format_duration(delay)} later" if delay >= 1 else "the failure began with it"
        text += f"; {count(number, 'pod')} from before it {agree(number, 'is', 'are')} Ready" if number else ""
        evidence.append(Evidence(text, "pod status, events"))
    return Link(
        str(change),
        tuple(evidence),
        at=change.at,
        inferred=candidate.tie is Tie.TIMING,
        subject=target_of(change.ref),
        change=reported(change, failure.cluster.facts.find(change.ref)),
    )


def _remedies(failure: Failure, blamed: Sequence[Candidate]) -> Iterator[Remedy]:
    """Workloads that fail alike each have their own rollout, and one fix undoes them all."""
    own = list(reverts(failure, blamed))
    by_owner = {each.root.subject.owner: each for each in reversed(failure.group) if each.active}
    by_owner.pop(failure.root.subject.owner, None)
    is_undo = bool(own) and isinstance(blamed[0].detail, Rollout)
    others = [remedy for each in (by_owner.values() if is_undo else ()) for remedy in Story.of([each]).remedies[:1]]
    if alike := [each for each in others if each.summary == own[0].summary]:
        commands = tuple(command for each in (own[0], *alike) for command in each.commands)
        names = listed(each.about for each in (own[0], *alike))
        own[0] = replace(own[0], summary=f"undo the rollouts of {names}", commands=commands)
    yield from own


def _notes(failure: Failure, unblamed: Iterable[Candidate]) -> Iterator[Note]:
    """The latest rollout is worth knowing however old it is."""
    for each in unblamed:
        change, is_rollout = each.change, isinstance(each.detail, Rollout)
        if is_rollout or failure.cluster.is_recent(change.at):
            ago = format_duration((failure.cluster.facts.now - change.at).total_seconds())
            facts = (f"{ago} ago", change.writer and f"by {change.writer}", is_rollout and change.source)
            yield Note("changed", f"{change} ({', '.join(each for each in facts if each)})")
