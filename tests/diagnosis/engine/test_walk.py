"""Links between objects compose, whichever object the walk starts from."""

import pytest

from kubectl_probedoctor.diagnosis.engine.walk import MOST_HOPS
from kubectl_probedoctor.report.contract import Target
from kubectl_probedoctor.sources import source
from tests.support.asking import causes
from tests.support.building import ZOO, add_caller, add_service, cloned_pod
from tests.support.editing import Recording

CRASHER, WITHOUT_VOLUME = "pricing", "export"


def chain_of_services(cluster, hops):
    """`hop0` calls `hop1` in the next namespace, and so on, to a pod whose claim does not exist."""
    for hop in range(hops):
        add_caller(cluster, CRASHER, f"hop{hop}", f"team{hop}", f"hop{hop + 1}.team{hop + 1}.svc.cluster.local:8080")
    cloned_pod(cluster, WITHOUT_VOLUME, f"hop{hops}", f"team{hops}", {"app": f"hop{hops}"})
    add_service(cluster, f"hop{hops}", f"team{hops}", {"app": f"hop{hops}"})
    cluster.remove(each for each in cluster.items if each["metadata"].get("namespace") == "shop")
    return cluster


@pytest.fixture(scope="module")
def five_hops(tmp_path_factory):
    return chain_of_services(Recording(ZOO, tmp_path_factory.mktemp("five")), 5)


@pytest.mark.parametrize(
    "words", ["pod hop0 -n team0", "why pod/hop0 -n team0", "why svc/hop0 -n team0", "scan -n team0", "scan -A"]
)
def test_five_services_in_five_namespaces_lead_to_one_root(five_hops, words):
    report = five_hops.ask(words)

    (finding,) = report.findings
    assert (finding.cause, finding.confidence, report.partial) == ("volume-unavailable", "likely", False)
    assert finding.headline.startswith("pod/hop5 in team5 cannot start")
    assert "left out" not in [gap.why for gap in report.gaps]
    assert [(link.subject.kind, link.subject.name) for link in finding.chain[:11]] == [
        ("Pod", "hop5"),
        *((kind, f"hop{hop + (kind == 'Service')}") for hop in range(4, -1, -1) for kind in ("Service", "Pod")),
    ]


def test_a_fix_names_its_own_object_and_not_the_one_that_was_asked_about(five_hops):
    (finding,) = five_hops.ask("pod hop0 -n team0").findings

    assert finding.fixes[0].subject == Target("Pod", "team5", "hop5")
    assert finding.next.endswith("(pod/hop5 in team5)")


def test_an_incident_has_one_id_on_every_route(five_hops):
    routes = ("pod hop0 -n team0", "service hop3 -n team3", "pod hop5 -n team5", "scan -A")

    assert len({five_hops.ask(words).findings[0].id for words in routes}) == 1


def test_two_findings_never_share_an_id(recording):
    ids = [finding.id for finding in recording(ZOO).ask("scan -n shop").findings]

    assert len(set(ids)) == len(ids) > 20


@pytest.mark.parametrize(
    ("hops", "cause"), [(MOST_HOPS, "volume-unavailable"), (MOST_HOPS + 1, "dependency-unreachable")]
)
def test_a_spent_budget_of_hops_is_a_gap(recording, hops, cause):
    report = chain_of_services(recording(ZOO), hops).ask("pod hop0 -n team0")

    assert causes(report) == [cause]
    left_out = [gap.what for gap in report.gaps if gap.why == "left out"]
    assert left_out == ([f"what lies behind service/hop{hops}"] if hops > MOST_HOPS else [])


def test_a_spent_budget_of_rounds_is_a_gap(five_hops, monkeypatch):
    monkeypatch.setattr(source, "MOST_ROUNDS", 4)

    report = five_hops.ask("pod hop0 -n team0")

    assert (report.verdict, "volume-unavailable" in causes(report)) == ("failing", False)
    assert any(gap.why == "left out" and "4 rounds" in gap.detail for gap in report.gaps)


@pytest.mark.parametrize("words", ["pod ping -n games", "pod pong -n games", "scan -n games"])
def test_two_pods_that_wait_for_each_other_end_cleanly(recording, words):
    cluster = recording(ZOO)
    add_caller(cluster, CRASHER, "ping", "games", "pong:8080")
    add_caller(cluster, CRASHER, "pong", "games", "ping:8080")

    (finding,) = cluster.ask(words).findings

    assert finding.cause == "dependency-unreachable"
    assert [link.cause for link in finding.chain].count("dependency-unreachable") == 2


@pytest.mark.parametrize("words", ["service db -n backend", "pod client -n apps", "scan -n apps", "scan -A"])
def test_a_client_whose_database_is_on_a_bad_node_is_told_of_the_node(recording, words):
    cluster = recording("recorded/bad-node")
    victim = next(pod for pod in cluster.all("Pod") if pod["status"]["containerStatuses"][0]["restartCount"])
    victim["metadata"]["labels"]["tier"] = "db"
    add_service(cluster, "db", "backend", {"tier": "db"})
    add_caller(cluster, victim["metadata"]["name"], "client", "apps", "db.backend.svc:8080")

    (finding,) = cluster.ask(words).findings

    assert finding.cause == "node-local-fault"
    assert finding.chain[0].subject == Target("Node", None, "node-2")
    assert "rollout undo" not in str(finding.fixes)
