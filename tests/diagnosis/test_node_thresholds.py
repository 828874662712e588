"""The thresholds that decide whether a node is blamed, from either side."""

import copy
import json

import pytest

from tests.diagnosis.test_healed_incident import remember
from tests.support.asking import causes, evidence, verdict_of

OVERPACKED = ("node-cpu-overpacked", "likely")


@pytest.mark.parametrize(("replicas", "says"), [(11, "it is not the node"), (12, "node-2 stands out")])
def test_a_node_is_mentioned_if_chance_would_do_the_same_once_in_twenty(replicas, says, recording):
    """Two pods fail, of the three on node-2. The chance of that is 3 in 55 among 11 replicas, and 3 in 66 among 12."""
    cluster = recording("recorded/bad-node")
    cluster.remove(cluster.all("Pod", "worker"))
    for number in range(replicas - 6):
        pod = copy.deepcopy(cluster.get("Pod", "store-5b9b9bf6f-7n8kb"))
        pod["metadata"] |= {"name": f"store-5b9b9bf6f-{number}", "uid": f"added-{number}"}
        pod["spec"]["nodeName"] = "node-1" if number else "node-2"
        cluster.items.append(pod)

    assert says in cluster.ask("node-skew").summary


def rebooted(recording, *, seconds_ago, running_for):
    cluster = recording("upstream/crio-reboot").without("Event")
    cluster.add_event(cluster.get("Node", "node-a"), "Rebooted", "Node node-a has been rebooted", seconds_ago)
    cluster.status("wiki")["state"]["running"]["startedAt"] = cluster.ago(running_for)
    for kind in ("Ready", "ContainersReady"):
        cluster.condition("Pod", "wiki", kind)["lastTransitionTime"] = cluster.ago(running_for - 1)
    return cluster


@pytest.mark.parametrize(("reboot", "is_the_cause"), [(529, True), (530, False), (281, True), (280, False)])
def test_a_reboot_explains_a_kill_within_two_minutes_of_the_pause_between_the_runs(reboot, is_the_cause, recording):
    cluster = rebooted(recording, seconds_ago=reboot, running_for=400)
    cluster.ending("wiki").update(reason="Error", message="", startedAt=cluster.ago(9000), finishedAt=cluster.ago(410))

    verdict = verdict_of(cluster.ask("pod wiki -n intranet"))

    assert verdict == (("node-down", "confirmed") if is_the_cause else ("killed-by-signal", "possible"))


@pytest.mark.parametrize(("reboot", "is_the_cause"), [(699, True), (700, False), (281, True), (280, False)])
def test_a_reboot_explains_an_undated_end_from_five_minutes_before_the_next_run_to_two_after(
    reboot, is_the_cause, recording
):
    verdict = verdict_of(rebooted(recording, seconds_ago=reboot, running_for=400).ask("pod wiki -n intranet"))

    assert verdict == (("node-down", "confirmed") if is_the_cause else ("undetermined", "possible"))


def test_a_restart_that_the_status_has_forgotten_is_still_laid_on_a_reboot_after_59_minutes(recording):
    cluster = rebooted(recording, seconds_ago=3590, running_for=3570)
    cluster.status("wiki")["lastState"] = {}

    assert verdict_of(cluster.ask("pod wiki -n intranet")) == ("node-down", "likely")


def overpacked(recording, *, here=12, elsewhere=11, millicores=None):
    """So many new pods fail on node-1, and share that much of its one core. The other new pods are all on node-2."""
    cluster = recording("recorded/overpack")
    new = [pod for pod in cluster.all("Pod") if pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "25m"]
    others = [pod for pod in new if pod["spec"]["nodeName"] != "node-1"]
    cluster.remove([pod for pod in new if pod not in others][here:] + others[elsewhere:])
    for pod in others:
        pod["spec"]["nodeName"] = "node-2"
    if millicores is None:
        return cluster.without("stats")
    stats = json.loads(cluster.files["stats/node-1.json"])
    stats["node"]["cpu"]["usageNanoCores"] = millicores * 10**6
    for container in (each for pod in stats["pods"] for each in pod["containers"]):
        container["cpu"]["usageNanoCores"] = millicores * 10**6 // (here + 1)
    cluster.files["stats/node-1.json"] = json.dumps(stats)
    return cluster


@pytest.mark.parametrize(("pods", "verdict"), [(3, ("liveness-kills-slow-start", "likely")), (4, OVERPACKED)])
def test_it_takes_four_boots_to_blame_a_full_node_that_has_none_to_compare_with(pods, verdict, recording):
    assert verdict_of(overpacked(recording, here=pods, elsewhere=0, millicores=970).ask("node-skew")) == verdict


@pytest.mark.parametrize(("elsewhere", "is_crowded"), [(8, True), (9, False)])
def test_a_node_is_crowded_with_half_as_many_new_pods_again_as_the_others(elsewhere, is_crowded, recording):
    report = overpacked(recording, here=12, elsewhere=elsewhere).ask("node-skew")

    assert (verdict_of(report) == OVERPACKED) == is_crowded


@pytest.mark.parametrize(("millicores", "is_full"), [(840, False), (850, True)])
def test_a_node_with_its_fair_share_of_pods_is_full_from_85_percent_of_its_cpu(millicores, is_full, recording):
    report = overpacked(recording, millicores=millicores).ask("node-skew")

    assert (verdict_of(report) == OVERPACKED) == is_full


@pytest.mark.parametrize(("millicores", "is_starved"), [(290, False), (300, True)])
def test_a_crowded_node_starves_nothing_below_30_percent_of_its_cpu(millicores, is_starved, recording):
    report = overpacked(recording, elsewhere=8, millicores=millicores).ask("node-skew")

    assert ("node-cpu-overpacked" in causes(report)) == is_starved


@pytest.fixture
def morning(recording):
    cluster = recording("recorded/overpack-recovered").without("Event", "stats")
    cluster.files["captured-at"] = cluster.ago(-6 * 3600)
    return cluster


@pytest.mark.parametrize(
    ("cores", "confidence"), [(0.29, None), (0.31, "possible"), (0.84, "possible"), (0.86, "likely")]
)
def test_a_past_load_rules_starvation_out_below_30_percent_and_backs_it_from_85(cores, confidence, morning):
    finding = remember(morning, node_cores=cores, pod_cores=cores / 15)

    assert (finding.confidence if finding.cause == "node-cpu-overpacked" else None) == confidence


@pytest.mark.parametrize(("cores", "is_quoted"), [(0.48, False), (0.52, True)])
def test_the_usage_of_the_failing_pods_alone_is_quoted_from_half_of_the_node(cores, is_quoted, morning):
    finding = remember(morning, node_cores=None, pod_cores=cores / 12)

    assert finding.cause == "node-cpu-overpacked"
    assert ("these pods alone used" in evidence(finding)) == is_quoted


@pytest.mark.parametrize(("millicores", "confidence"), [(None, "possible"), (840, "possible"), (290, "likely")])
def test_slow_pods_show_that_a_node_is_broken_only_if_it_has_cpu_to_spare(millicores, confidence, recording):
    finding = overpacked(recording, millicores=millicores).ask("node-skew").findings[0]

    assert (finding.cause, finding.confidence) == ("node-local-fault", confidence)
    assert finding.check_command == (None if confidence == "likely" else "kubectl top node node-1")


def test_a_node_is_not_cleared_by_a_comparison_that_could_not_be_made(recording):
    summary = overpacked(recording, here=3, elsewhere=0, millicores=970).ask("node-skew").summary

    assert summary == "no node can be blamed: the failing pods are all on node-1, and no similar pod runs elsewhere"
