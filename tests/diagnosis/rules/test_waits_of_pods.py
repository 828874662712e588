"""How long a pod, its claim or its node is given before it is called failing, and how long a finding may clear."""

import pytest

from tests.support.asking import verdict_of
from tests.support.near_miss import ENDINGS, ZOO

STORAGE, NO_ADDRESS = "platform/storage", "reported/eks-no-pod-ips"


def aged(cluster, kind, name, seconds):
    found = cluster.get(kind, name)
    found["metadata"]["creationTimestamp"] = cluster.ago(seconds)
    for condition in found["status"].get("conditions", ()):
        condition["lastTransitionTime"] = cluster.ago(seconds)
    return found


def clearing(report):
    return [(each.cause, each.may_clear) for each in report.findings]


@pytest.mark.parametrize(("over", "may_clear"), [(-1, True), (0, False)])
@pytest.mark.parametrize(
    ("name", "pod", "cause", "wait"),
    [
        (ZOO, "wallet", "config-missing", 30),
        (NO_ADDRESS, "catalog-tglh9phjbd-xn868", "sandbox-failed", 180),
        ("constructed/gated", "train-4kpp6", "unschedulable", 300),
        ("constructed/no-scheduler", "spark", "unschedulable", 300),
    ],
)
def test_what_keeps_a_young_pod_from_starting_may_clear(name, pod, cause, wait, over, may_clear, recording):
    cluster = recording(name)
    meta = aged(cluster, "Pod", pod, wait + over)["metadata"]

    assert clearing(cluster.ask(f"pod {meta['name']} -n {meta['namespace']}")) == [(cause, may_clear)]


@pytest.mark.parametrize(("age", "may_clear"), [(599, True), (600, False)])
def test_an_unknown_start_error_may_clear_for_ten_minutes(age, may_clear, recording):
    cluster = recording("upstream/start-error-runtime-hook").without("Event")
    aged(cluster, "Pod", "detector", age)
    cluster.ending("detector")["message"] = "words that we have never seen"

    assert clearing(cluster.ask("pod detector -n vision")) == [("undetermined", may_clear)]


@pytest.mark.parametrize(("age", "expected"), [(29, "starting"), (30, ("sandbox-failed", "confirmed"))])
def test_a_sandbox_that_failed_once_is_given_half_a_minute(age, expected, recording):
    cluster = recording(NO_ADDRESS)
    pod = aged(cluster, "Pod", "catalog-tglh9phjbd-xn868", age)
    error = cluster.events("catalog-tglh9phjbd-xn868", "FailedCreatePodSandBox")[0]["message"]
    cluster.without("Event").add_event(pod, "FailedCreatePodSandBox", error, 25)

    assert verdict_of(cluster.ask("pod catalog-tglh9phjbd-xn868 -n shop")) == expected


@pytest.mark.parametrize(("age", "expected"), [(19, "starting"), (20, ("volume-unavailable", "confirmed"))])
def test_a_new_pod_may_wait_twenty_seconds_for_its_claim_to_be_bound(age, expected, recording):
    cluster = recording(STORAGE)
    aged(cluster, "Pod", "gallery", age)
    cluster.get("Deployment", "gallery")["status"]["conditions"] = []

    assert verdict_of(cluster.ask("pod gallery -n pf-gallery")) == expected


@pytest.mark.parametrize(
    ("spec", "reason", "wait", "confidence"),
    [
        ({"storageClassName": "gp3"}, "ProvisioningFailed", 31, "confirmed"),
        ({"storageClassName": "gp3"}, "ExternalProvisioning", 120, "likely"),
        ({"storageClassName": ""}, "FailedBinding", 30, "confirmed"),
        ({"storageClassName": "ssd-retain", "volumeName": "disk-a7"}, None, 60, "likely"),
    ],
)
@pytest.mark.parametrize("is_over", [False, True])
def test_a_claim_is_given_time_to_get_its_volume(spec, reason, wait, confidence, is_over, recording):
    cluster, age = recording(STORAGE).without("Event", "Pod"), wait if is_over else wait - 1
    claim, volume = aged(cluster, "PersistentVolumeClaim", "uploads", age), cluster.get("PersistentVolume", "disk-a7")
    claim["spec"] |= spec
    volume["spec"]["claimRef"], volume["status"]["phase"] = None, "Available"
    cluster.get("StorageClass", "gp3")["volumeBindingMode"] = "Immediate"
    if reason:
        cluster.add_event(claim, reason, "its own words", age)

    expected = ("volume-unavailable", confidence) if is_over else "starting"
    assert verdict_of(cluster.ask("why pvc/uploads -n pf-gallery")) == expected


@pytest.mark.parametrize(("age", "may_clear"), [(179, True), (180, False)])
def test_a_claim_with_no_volume_may_clear_for_three_minutes(age, may_clear, recording):
    cluster = recording(STORAGE)
    aged(cluster, "PersistentVolumeClaim", "uploads", age)

    assert clearing(cluster.ask("why pvc/uploads -n pf-gallery")) == [("volume-unavailable", may_clear)]


@pytest.mark.parametrize(("age", "expected"), [(59, "starting"), (60, ("volume-unavailable", "confirmed"))])
def test_a_volume_is_given_a_minute_to_leave_its_old_node(age, expected, recording):
    cluster = recording("upstream/waiting-for-detach")
    aged(cluster, "Pod", "boards-wdqllr5gdt-w5r6l", age)
    (event,) = cluster.events("boards-wdqllr5gdt-w5r6l", "FailedAttachVolume")
    event["firstTimestamp"] = event["lastTimestamp"] = cluster.ago(age - 1)

    assert verdict_of(cluster.ask("pod boards-wdqllr5gdt-w5r6l -n dash")) == expected


@pytest.mark.parametrize(("age", "may_clear"), [(599, True), (600, False)])
def test_an_init_container_that_runs_on_may_clear_for_ten_minutes(age, may_clear, recording):
    cluster = recording(ZOO).without("Event", "logs")
    (status,) = aged(cluster, "Pod", "review", age + 5)["status"]["initContainerStatuses"]
    status.update(state={"running": {"startedAt": cluster.ago(age)}}, lastState={}, restartCount=0)

    assert clearing(cluster.ask("pod review")) == [("init-container-failing", may_clear)]


@pytest.mark.parametrize(("exit_code", "grace"), [(143, 0), (137, 30)])
@pytest.mark.parametrize(("stopped_after", "cause"), [(15, "lifecycle-hook-failed"), (16, "killed-by-signal")])
def test_with_no_events_a_hook_is_suspected_only_of_an_early_stop(exit_code, grace, stopped_after, cause, recording):
    cluster = recording("constructed/poststart-noevents").without("logs")
    started, finished = cluster.ago(16 + grace + stopped_after), cluster.ago(16)
    cluster.ending("mq").update(exitCode=exit_code, reason="Error", startedAt=started, finishedAt=finished)

    assert verdict_of(cluster.ask("pod mq -n shop")) == (cause, "possible")


@pytest.mark.parametrize(("age", "confidence", "may_clear"), [(600, "possible", True), (601, "likely", False)])
def test_a_port_that_stays_closed_is_no_slow_start_after_ten_minutes(age, confidence, may_clear, recording):
    cluster = recording("reported/bound-to-loopback")
    cluster.status("worker")["state"]["running"]["startedAt"] = cluster.ago(age)

    (finding,) = cluster.ask("pod worker").findings

    assert (finding.cause, finding.confidence, finding.may_clear) == ("app-not-listening", confidence, may_clear)


@pytest.mark.parametrize(("age", "may_clear"), [(299, True), (300, False)])
def test_an_app_that_says_it_is_not_ready_may_clear_for_five_minutes(age, may_clear, recording):
    cluster = recording("upstream/windows-refused").without("logs")
    cluster.fail_probes_with("portal", "HTTP probe failed with statuscode: 503")
    cluster.status("portal")["state"]["running"]["startedAt"] = cluster.ago(age)

    assert clearing(cluster.ask("pod portal -n claims")) == [("app-reports-unready", may_clear)]


@pytest.mark.parametrize(
    ("waited", "verdict", "may_clear"),
    [(59, "starting", []), (60, "failing", [True]), (299, "failing", [True]), (300, "failing", [False])],
)
def test_a_readiness_gate_is_given_a_minute_and_may_clear_for_five(waited, verdict, may_clear, recording):
    cluster = recording(ZOO)
    cluster.condition("Pod", "profile", "ContainersReady")["lastTransitionTime"] = cluster.ago(waited)

    report = cluster.ask("pod profile")

    assert (report.verdict, clearing(report)) == (verdict, [("readiness-gate-unmet", each) for each in may_clear])


@pytest.mark.parametrize(("overdue", "may_clear"), [(29, []), (30, [True]), (299, [True]), (300, [False])])
def test_a_deleted_pod_is_given_half_a_minute_and_may_clear_for_five(overdue, may_clear, recording):
    cluster = recording(ENDINGS)
    cluster.get("Pod", "archive")["metadata"]["deletionTimestamp"] = cluster.ago(overdue)

    assert clearing(cluster.ask("pod archive")) == [("stuck-terminating", each) for each in may_clear]


@pytest.mark.parametrize(("lead", "how"), [(900, "together with node-a"), (901, "by an eviction")])
def test_a_pod_went_with_its_node_if_that_was_announced_within_a_quarter_hour(lead, how, recording):
    cluster = recording("upstream/node-reclaimed-karpenter")
    for event in cluster.events("node-a"):
        event["firstTimestamp"] = event["lastTimestamp"] = cluster.ago(599 + lead)  # The pod was stopped 599s ago.

    (finding,) = cluster.ask("pod worker-lk25kg8vf8-6ct9n -n jobs").findings

    assert f"was removed {how}" in finding.headline


@pytest.mark.parametrize(("later", "guess"), [(60, ", probably pod/node-agent-ghgst"), (61, "")])
def test_a_pod_that_came_within_a_minute_is_taken_for_the_preemptor(later, guess, recording):
    cluster = recording("reported/task-preempted-by-daemonset")
    (event,) = cluster.events("load-sales-vq3k8gln", "Preempted")  # 304s ago.
    event.update(message="Preempted by a pod on node node-c", related=None)
    cluster.get("Pod", "node-agent-ghgst")["status"]["startTime"] = cluster.ago(304 - later)

    (finding,) = cluster.ask("pod load-sales-vq3k8gln -n pipelines").findings

    assert finding.headline.endswith(f"was preempted by a pod of higher priority{guess}")


@pytest.mark.parametrize(("age", "expected"), [(179, "starting"), (180, ("node-down", "confirmed"))])
def test_a_new_node_is_given_three_minutes_to_become_ready(age, expected, recording):
    cluster = recording("constructed/node-joining")
    aged(cluster, "Node", "w4", age)

    assert verdict_of(cluster.ask("node w4")) == expected


@pytest.mark.parametrize(("after", "is_a_restart"), [(30, False), (31, True)])
def test_a_kubelet_that_starts_with_its_node_has_not_restarted(after, is_a_restart, recording):
    cluster = recording("constructed/node-joining").without("Event")
    cluster.add_event(aged(cluster, "Node", "w1", 1000), "Starting", "Starting kubelet.", 1000 - after)

    assert ("restarted" in [note.label for note in cluster.ask("node w1").notes]) == is_a_restart


@pytest.mark.parametrize(("port", "cause"), [(1023, "permission-denied"), (1024, "app-crash"), (50051, "app-crash")])
def test_a_denied_port_is_laid_on_the_need_for_root_only_below_1024(port, cause, recording):
    cluster = recording("apps/config")
    cluster.log("assets", f"fatal: listen tcp :{port}: bind: permission denied")

    assert cluster.ask("pod assets -n app-web").findings[0].cause == cause


@pytest.mark.parametrize(("age", "expected"), [(119, "starting"), (120, ("volume-unavailable", "likely"))])
def test_a_pod_is_starting_while_its_volume_is_being_made(age, expected, recording):
    cluster = recording(STORAGE).without("Event")
    aged(cluster, "Pod", "gallery", age)
    cluster.get("Deployment", "gallery")["status"]["conditions"] = []
    claim = aged(cluster, "PersistentVolumeClaim", "uploads", age)
    claim["spec"]["storageClassName"], cluster.get("StorageClass", "gp3")["volumeBindingMode"] = "gp3", "Immediate"
    cluster.add_event(claim, "Provisioning", "External provisioner is provisioning volume", age)

    assert verdict_of(cluster.ask(f"pod gallery -n {claim['metadata']['namespace']}")) == expected


@pytest.mark.parametrize(("tries", "expected"), [(3, "starting"), (4, ("volume-unavailable", "confirmed"))])
def test_a_young_pods_volume_is_given_three_tries(tries, expected, recording):
    cluster = recording("upstream/waiting-for-detach")
    aged(cluster, "Pod", "boards-wdqllr5gdt-w5r6l", 30)
    (event,) = cluster.events("boards-wdqllr5gdt-w5r6l", "FailedAttachVolume")
    event.update(firstTimestamp=cluster.ago(29), lastTimestamp=cluster.ago(1), count=tries)

    assert verdict_of(cluster.ask("pod boards-wdqllr5gdt-w5r6l -n dash")) == expected
