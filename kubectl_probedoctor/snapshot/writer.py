"""Saves the evidence of a cluster before it expires."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor import __version__
from kubectl_probedoctor.common.errors import CannotRun, NotFound
from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.gaps import gaps_of
from kubectl_probedoctor.facts.needs import Listing, LogTail, Need, NodeUsage, Past, Reading, Unread, Usage, Use
from kubectl_probedoctor.facts.past import History
from kubectl_probedoctor.kube.objects.namespace import Namespace
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.report.contract import Gap
from kubectl_probedoctor.report.redaction import redact
from kubectl_probedoctor.snapshot import output
from kubectl_probedoctor.snapshot.plan import SnapshotScope, record_scope, record_surroundings
from kubectl_probedoctor.snapshot.recording import RawSource, Recording
from kubectl_probedoctor.sources.files import layout


class Saved(Struct, frozen=True):
    path: str
    objects: int
    pods: int
    logs: int
    nodes_measured: int
    gaps: tuple[Gap, ...]
    lacks_pods: bool
    error: Exception | None

    def __str__(self) -> str:
        lines = [
            f"saved {self.path}: {count(self.objects, 'object')} ({count(self.pods, 'pod')}), "
            f"{count(self.logs, 'log')}, usage of {count(self.nodes_measured, 'node')}"
        ]
        for gap in self.gaps:
            reason = f"needs {gap.permission}" if gap.permission else gap.detail
            lines.append(f"  without {gap.what}: {gap.why}" + (f" ({reason})" if reason else ""))
        if self.error:
            lines.append(f"  it may lack more: the search for evidence broke off ({type(self.error).__name__})")
        return "\n".join(lines)


def save_snapshot(
    cluster: RawSource, path: str, *, namespace: str | None, labels: str, with_logs: bool, overwrite: bool
) -> Saved:
    """A path that ends in .tar.gz or .tgz gives an archive, and any other a folder."""
    output.check_place(Path(path), overwrite=overwrite)
    recording, scope = Recording(cluster), SnapshotScope(namespace, labels)
    record_scope(recording, scope)
    captured_at = cluster.now()
    _require_something(recording, scope)
    lost = recording.gap(scope.pods)
    lacks_pods = lost is not None and lost.why != "malformed"
    if lost and lacks_pods and output.is_taken(Path(path)):
        raise CannotRun(f"the pods could not be read ({lost.detail or lost.why}), so {path} was kept as it is")
    record_surroundings(recording, scope, with_logs=with_logs)
    output.write(Path(path), _files(recording, scope, captured_at), overwrite=overwrite)

    readings: dict[Need, Reading] = {listing: gap or () for listing, gap in recording.listings.items()}
    return Saved(
        path,
        objects=len(recording.encoded),
        pods=len(recording.objects[Pod.kind]),
        logs=sum(isinstance(reading, str) for reading in recording.evidence.values()),
        nodes_measured=sum(isinstance(reading, Usage) for reading in recording.evidence.values()),
        gaps=gaps_of(Facts(captured_at, readings=readings | recording.evidence)),
        lacks_pods=lacks_pods,
        error=recording.error,
    )


def _require_something(recording: Recording, scope: SnapshotScope) -> None:
    named = Listing(Namespace.kind, name=scope.namespace or "")
    is_empty = not (recording.objects[Pod.kind] or recording.gap(scope.pods))
    if scope.namespace and is_empty and not (recording.gap(named) or recording.select(named)):
        raise NotFound(f"there is no namespace `{scope.namespace}`, so nothing was saved")
    if all(recording.listings.values()) and (gap := recording.gap(scope.pods)):
        raise CannotRun(f"nothing could be read, so nothing was saved: {gap.detail or gap.why}")


def _files(recording: Recording, scope: SnapshotScope, captured_at: datetime) -> Iterator[output.File]:
    yield (layout.FORMAT_FILE,), [msgspec.json.format(msgspec.json.encode(_format(recording, scope))), b"\n"]
    yield (layout.TIME_FILE,), [f"{captured_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}\n".encode()]
    yield (layout.OBJECTS_FILE,), _list(list(recording.saved_objects()))
    if recording.cluster.origin.has_past:
        yield (layout.HISTORY_FILE,), [msgspec.json.encode(list(_pasts(recording))), b"\n"]
    for need, reading in recording.evidence.items():
        if isinstance(need, LogTail) and isinstance(reading, str):
            yield layout.log_path(need), [redact(reading).encode()]
        elif isinstance(need, NodeUsage) and isinstance(reading, Usage):
            summary = _summary(need.node, reading, recording)
            yield (layout.STATS_FOLDER, f"{need.node}.json"), [msgspec.json.encode(summary), b"\n"]


def _pasts(recording: Recording) -> Iterator[layout.SavedPast]:
    for need, reading in recording.evidence.items():
        if isinstance(need, Past):
            series = reading.series if isinstance(reading, History) else ()
            yield layout.SavedPast(need.topic, need.namespace, need.name, series, **_outcome(reading))


def _list(objects: list[bytes]) -> Iterator[bytes]:
    yield b'{"apiVersion":"v1","kind":"List","items":['
    for number, each in enumerate(objects):
        yield (b",\n" if number else b"\n") + each
    yield b"\n]}\n"


def _format(recording: Recording, scope: SnapshotScope) -> layout.Format:
    evidence = recording.evidence.items()
    return layout.Format(
        layout.VERSION,
        written_by=f"kubectl-probedoctor {__version__}",
        context=recording.cluster.origin.context,
        namespace=scope.namespace,
        selector=scope.labels,
        coverage=tuple(replace(layout.Covered.of(each), **_outcome(gap)) for each, gap in recording.listings.items()),
        unread_logs=tuple(
            layout.UnreadLog(need.namespace, need.pod, need.container, need.previous, **_outcome(reading))
            for need, reading in evidence
            if isinstance(need, LogTail) and isinstance(reading, Unread)
        ),
        usage=tuple(
            layout.Measured(need.node, reading.source if isinstance(reading, Usage) else "", **_outcome(reading))
            for need, reading in evidence
            if isinstance(need, NodeUsage)
        ),
    )


def _outcome(reading: Reading | None) -> dict[str, Any]:
    return {"unread": reading.why, "detail": redact(reading.detail)} if isinstance(reading, Unread) else {}


def _summary(node: str, usage: Usage, recording: Recording) -> dict[str, Any]:
    """In the kubelet's shape. The metrics API also gives the pods of other nodes, which are left out."""
    containers: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for (namespace, name, container), use in usage.containers.items():
        pod = recording.objects[Pod.kind].get((namespace, name))
        if isinstance(pod, Pod) and pod.spec.node_name == node:
            containers.setdefault((namespace, name), []).append({"name": container, **_figures(use)})
    pods = [{"podRef": {"namespace": key[0], "name": key[1]}, "containers": each} for key, each in containers.items()]
    return {"node": {"nodeName": node, **_figures(usage.node)}, "pods": pods}


def _figures(use: Use) -> dict[str, Any]:
    cpu = {} if use.millicores is None else {"usageNanoCores": round(use.millicores * 1e6)}
    memory = {} if use.memory_bytes is None else {"workingSetBytes": round(use.memory_bytes)}
    return {"cpu": cpu, "memory": memory}
