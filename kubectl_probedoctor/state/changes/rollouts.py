"""The changes of a workload: its revisions, its scaling, and an image that moved under its tag."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.state.changes.change import Change, Sort
from kubectl_probedoctor.state.changes.differences import Difference, differences_between
from kubectl_probedoctor.state.changes.edits import edits_of, writer_near
from kubectl_probedoctor.state.workload import Revision, WorkloadState, is_younger, revision_of

# A busy controller takes this long to act on a write.
_TO_ACT = timedelta(seconds=30)
_SCALED = regex(r"Scaled \w+ replica set (?P<set>\S+)(?: from (\d{1,9}))? to (?P<to>\d{1,9})(?: from (\d{1,9}))?")
_DIGEST = regex(r"(?P<of_a_registry>@)?(?P<digest>sha256:[0-9a-f]{64})$")


class Rollout(Struct, frozen=True, eq=False, dict=True):
    workload: WorkloadState
    old: Revision
    new: Revision

    @cached_property
    def differences(self) -> list[Difference]:
        return differences_between(self.old.template(), self.new.template())

    @cached_property
    def at(self) -> datetime | None:
        """A revision that is returned to keeps its first time, so then its pods tell."""
        if self.new.created and self.old.created and self.new.created >= self.old.created:
            return self.new.created
        pods = (pod for pod in self.workload.pods if revision_of(pod) == self.new.id)
        return min(filter(None, (pod.metadata.creation_timestamp for pod in pods)), default=None)

    @property
    def title(self) -> str:
        return f"revision {self.old.number} → {self.new.number}" if self.old.number else "since the old pods"

    @cached_property
    def change(self) -> Change | None:
        if self.at is None or not self.differences:
            return None
        is_restart = all(each.is_of_metadata for each in self.differences)
        return Change(
            Sort.RESTART if is_restart else Sort.ROLLOUT,
            self.workload.ref,
            f"was {'restarted' if is_restart else 'changed'}: {listed(dict.fromkeys(map(str, self.differences)))}",
            self.at,
            self.title,
            writer_near(self.workload.object, self.at, _TO_ACT),
            tuple(term for each in self.differences for term in each.terms),
        )


class MovedTag(Struct, frozen=True):
    change: Change
    container: str
    working_image: str
    """By its digest. Empty where no registry knows it by one."""


class _Image(NamedTuple):
    tag: str
    digest: str
    is_pullable: bool
    """An image that was loaded into the node has only a local id."""
    architecture: str


def latest_rollout(workload: WorkloadState) -> Rollout | None:
    return Rollout(workload, *workload.last_change) if workload.last_change else None


def rollouts_of(workload: WorkloadState) -> list[Rollout]:
    numbered = [each for each in workload.revisions if each.number]
    return [Rollout(workload, *pair) for pair in pairwise(numbered)]


def other_edits(workload: WorkloadState) -> Iterator[Change]:
    """Those that no revision and no scaling tells."""
    told = [*(each.at for each in rollouts_of(workload)), *(each.at for each in scalings_of(workload))]
    for edit in edits_of(workload.object) if workload.object else ():
        if edit.sort is Sort.CREATION or not any(at and abs(at - edit.at) <= _TO_ACT for at in told):
            yield edit


def scalings_of(workload: WorkloadState) -> Iterator[Change]:
    """`kubectl scale` leaves only an event. A rollout writes the same ones, but for two ReplicaSets in turn."""
    events = workload.facts.events_about(workload.ref)
    steps = [(event.last_seen, step) for event in events if (step := _SCALED.match(event.text))]
    created = {each.id: each.created for each in workload.revisions}
    for at, step in steps:
        born, before, after = created.get(step["set"]), step[2] or step[4] or "0", step["to"]
        others_move_later = any(other["set"] != step["set"] and moment >= at for moment, other in steps)
        if step["set"] != workload.current_revision or others_move_later or born is None or at - born <= _TO_ACT:
            continue
        if not workload.ready_old_pods:
            what, writer = f"was scaled from {before} to {after}", writer_near(workload.object, at, _TO_ACT)
            yield Change(Sort.SCALING, workload.ref, what, at, "events", writer, replicas=(int(before), int(after)))


def moved_tags(workload: WorkloadState, pod: Pod) -> Iterator[MovedTag]:
    """Where this pod runs another image than an older Ready pod does, under one name, and no Ready pod runs its own."""
    at = pod.metadata.creation_timestamp
    for name, mine in _images(pod, workload).items():
        theirs = ((each, _images(each, workload).get(name)) for each in workload.ready_pods if each is not pod)
        alike = {image.digest: each for each, image in theirs if image and image._replace(digest=mine.digest) == mine}
        older = [digest for digest, each in alike.items() if is_younger(pod, each)]
        if at and older and mine.digest not in alike:
            what = f"got a new image under the same tag {mine.tag}: {older[0][:19]} → {mine.digest[:19]}"
            working_image = f"{mine.tag}@{older[0]}" if mine.is_pullable else ""
            yield MovedTag(Change(Sort.IMAGE, workload.ref, what, at, "pod status"), name, working_image)


def _images(pod: Pod, workload: WorkloadState) -> dict[str, _Image]:
    """By container."""
    tags = {each.name: each.image for each in pod.spec.init_containers + pod.spec.containers if "@" not in each.image}
    node = workload.facts.peek(Node, "", pod.spec.node_name)
    architecture = node.status.node_info.architecture if node else ""
    found = ((each.name, _DIGEST.search(each.image_id)) for each in pod.statuses if each.name in tags)
    return {name: _Image(tags[name], id["digest"], bool(id["of_a_registry"]), architecture) for name, id in found if id}
