"""The cluster is one of the benchmark's, served from a snapshot by a loopback server that selects and pages."""

from functools import partial

import msgspec
import pytest

from benchmarks.shapes import Shape
from benchmarks.snapshots import NOW, write_snapshot
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.run import answer, needs
from kubectl_probedoctor.facts.needs import LogTail
from kubectl_probedoctor.sources.live import pages
from kubectl_probedoctor.sources.source import gather
from kubectl_probedoctor.state import cluster as cluster_state

DATE = {"Date": NOW.strftime("%a, %d %b %Y %H:%M:%S GMT")}


def has_field(found, term):
    path, _, wanted = term.partition("=")
    for key in path.split("."):
        found = found.get(key, {})
    return found == wanted


def has_label(found, term):
    return tuple(term.split("=")) in found["metadata"].get("labels", {}).items()


def serve(objects, request):
    if request.path.endswith("/log"):
        return request.send(b"starting\n", headers=DATE)
    parts = request.path.split("/")[3 if request.path.startswith("/api/") else 4 :]
    fields = request.query.get("fieldSelector", "").split(",")
    if not parts:
        return request.send({"groups": [{"name": "apps"}]}, headers=DATE)
    if parts[0] == "namespaces" and parts[2:]:
        fields, parts = [*fields, f"metadata.namespace={parts[1]}"], parts[2:]
    if "metrics" in request.path or "proxy" in parts:
        return request.refuse(404, headers=DATE)
    plural, *name = parts
    items = [
        found
        for found in objects
        if f"{found['kind'].lower()}s" == plural
        and name in ([], [found["metadata"]["name"]])
        and all(has_field(found, term) for term in fields if term)
        and all(has_label(found, term) for term in request.query.get("labelSelector", "").split(",") if term)
    ]
    if name:
        missing = {"kind": "Status", "code": 404, "reason": "NotFound", "details": {"name": name[0]}}
        return request.send(items[0] if items else missing, 200 if items else 404, DATE)
    start = int(request.query.get("continue", 0))
    end = start + int(request.query["limit"])
    metadata = {"continue": str(end) if end < len(items) else ""}
    return request.send({"kind": "List", "metadata": metadata, "items": items[start:end]}, headers=DATE)


@pytest.fixture
def ask(live, tmp_path, monkeypatch):
    """Gives the causes that `pod NAME` finds in a cluster of this shape, and how many requests it took."""
    # With pages this small, any list of a whole cluster takes more requests in the larger one.
    monkeypatch.setattr(pages, "PAGE_SIZE", 10)

    def ask(name, shape):
        write_snapshot(shape, tmp_path)
        objects = msgspec.json.decode((tmp_path / "cluster.json").read_bytes())["items"]
        server, cluster = live(partial(serve, objects))
        question = Question(command="pod", namespace="team-0", name=name)
        report = answer(question, gather(cluster, partial(needs, question)))
        assert not report.partial
        return [finding.cause for finding in report.findings], len(server.seen)

    return ask


@pytest.mark.parametrize(
    ("name", "causes"),
    [("app-0-0", ["liveness-kills-slow-start"]), ("app-0", ["liveness-kills-slow-start"]), ("app-0-1", [])],
    ids=["a failing pod", "its workload", "a sound pod"],
)
def test_pod_sends_as_many_requests_in_a_cluster_ten_times_the_size(ask, name, causes):
    small, large = (ask(name, Shape(pods, pods_per_namespace=20, pods_per_node=2)) for pods in (100, 1000))
    assert small == large
    assert small[0] == causes


@pytest.mark.parametrize("cap", ["logs", "sample"])
def test_logs_past_a_cap_are_a_gap_and_no_reason_to_run_the_image(live, tmp_path, monkeypatch, cap):
    monkeypatch.setattr(*((LogTail, "most_in_a_run") if cap == "logs" else (cluster_state, "MOST_PODS_SAMPLED")), 1)
    write_snapshot(Shape(20, replicas=1, storm=True, one_failing_in=1), tmp_path)
    _, cluster = live(partial(serve, msgspec.json.decode((tmp_path / "cluster.json").read_bytes())["items"]))
    question = Question(command="scan", namespace="team-0")
    report = answer(question, gather(cluster, partial(needs, question)))
    advice = [each.fixes[0].summary for each in report.findings if each.cause == "app-crash"]
    assert ("logs", "left out") in {(gap.what, gap.why) for gap in report.gaps}
    assert sum("by hand" in each for each in advice) <= 1 < len(advice)
