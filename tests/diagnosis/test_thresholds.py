"""Each threshold, from either side, with how sure the answer is there."""

import pytest

from tests.support.asking import verdict_of
from tests.support.near_miss import ZOO


@pytest.mark.parametrize(("limit", "is_throttled"), [("23m", True), ("24m", False)])
def test_a_container_is_throttled_from_85_percent_of_its_limit(limit, is_throttled, recording):
    cluster = recording(ZOO)
    cluster.container("geo")["resources"]["limits"]["cpu"] = limit
    cluster.status("geo").pop("resources", None)

    assert (verdict_of(cluster.ask("pod geo")) == ("cpu-limit-throttling", "likely")) == is_throttled


def exporter(recording):
    """It ended 50s ago with exit 137, and nothing says why."""
    cluster = recording("upstream/oom-only-in-kernel-log")
    cluster.remove(cluster.events("node-a"))
    return cluster


def test_an_oom_kill_is_confirmed_and_an_unexplained_signal_never_is(recording):
    cluster = exporter(recording)
    assert verdict_of(cluster.ask("pod exporter -n reports")) == ("killed-by-signal", "likely")

    cluster.without("Event")
    assert verdict_of(cluster.ask("pod exporter -n reports")) == ("killed-by-signal", "possible")

    cluster.ending("exporter")["reason"] = "OOMKilled"
    assert verdict_of(cluster.ask("pod exporter -n reports")) == ("oom-container-limit", "confirmed")


@pytest.mark.parametrize(("before_the_end", "is_heap"), [(120, True), (121, False)])
def test_a_heap_error_counts_only_near_the_end_of_the_run(before_the_end, is_heap, recording):
    cluster = exporter(recording)
    cluster.ending("exporter").update(exitCode=1, startedAt=cluster.ago(500))
    cluster.log("exporter", f"{cluster.ago(50 + before_the_end)} java.lang.OutOfMemoryError: Java heap space")

    assert (verdict_of(cluster.ask("pod exporter -n reports"))[0] == "oom-heap") == is_heap


@pytest.mark.parametrize(("lifetime", "is_a_kill"), [(46, False), (47, True), (66, True), (67, False)])
def test_a_sigkill_comes_a_grace_period_after_the_probes_deadline(lifetime, is_a_kill, recording):
    cluster = exporter(recording).without("Event", "logs")
    cluster.container("exporter")["livenessProbe"] = {"tcpSocket": {"port": 8080}}
    cluster.ending("exporter")["startedAt"] = cluster.ago(50 + lifetime)
    cluster.get("Pod", "exporter")["spec"]["terminationGracePeriodSeconds"] = 30

    cause, _ = verdict_of(cluster.ask("pod exporter -n reports"))

    assert cause == ("liveness-kills-slow-start" if is_a_kill else "killed-by-signal")


@pytest.mark.parametrize(("value", "is_a_slip"), [("bat", True), ("batxy", False)])
def test_a_selector_is_a_slip_if_three_quarters_of_it_match(value, is_a_slip, recording):
    cluster = recording(ZOO)
    service = cluster.get("Service", "batch")
    service["metadata"]["name"], service["spec"]["selector"] = "front", {"app": value}

    fixes = cluster.ask("service front").findings[0].fixes

    assert (
        any(patch.body == {"spec": {"selector": {"app": "batch"}}} for fix in fixes for patch in fix.patches)
        == is_a_slip
    )


@pytest.mark.parametrize(("age", "verdict"), [(45, "starting"), (46, ("probe-wrong-path", "likely"))])
def test_a_young_server_may_answer_404_while_it_deploys(age, verdict, recording):
    cluster = recording("upstream/windows-refused").without("logs")
    cluster.fail_probes_with("portal", "HTTP probe failed with statuscode: 404")
    cluster.status("portal")["state"]["running"]["startedAt"] = cluster.ago(age)

    assert verdict_of(cluster.ask("pod portal-jhldjfrwtd-vv8ns -n claims")) == verdict


@pytest.mark.parametrize(
    ("output", "budget"), [("connection refused", 120), ("HTTP probe failed with statuscode: 503", 60)]
)
@pytest.mark.parametrize(("over", "verdict"), [(0, "starting"), (1, "failing")])
def test_an_unready_container_is_starting_until_its_budget_is_spent(output, budget, over, verdict, recording):
    cluster = recording("upstream/windows-refused").without("logs")
    cluster.fail_probes_with("portal", output)
    cluster.status("portal")["state"]["running"]["startedAt"] = cluster.ago(budget + over)

    assert cluster.ask("pod portal-jhldjfrwtd-vv8ns -n claims").verdict == verdict


@pytest.mark.parametrize(("age", "may_clear"), [(29, True), (30, False)])
def test_a_pull_that_can_pass_gets_two_retries(age, may_clear, recording):
    cluster = recording("upstream/pull-kubelet-limiter")
    cluster.get("Pod", "collector")["metadata"]["creationTimestamp"] = cluster.ago(age)

    assert cluster.ask("pod collector -n batch").findings[0].may_clear == may_clear


@pytest.mark.parametrize(("times", "verdict"), [(4, "healthy"), (5, ("undetermined", "possible"))])
def test_an_unknown_probe_error_is_noise_until_it_lasts(times, verdict, recording):
    cluster = recording("upstream/crio-reboot").without("Event")
    cluster.status("wiki").update(restartCount=0, lastState={})
    cluster.container("wiki")["livenessProbe"] = {"exec": {"command": ["check"]}}
    cluster.add_event(cluster.get("Pod", "wiki"), "Unhealthy", "Liveness probe errored: the moon is full", 5, times)

    assert verdict_of(cluster.ask("pod wiki -n intranet")) == verdict


def test_the_scheme_patch_sets_the_other_scheme(recording):
    cluster = recording("upstream/windows-refused")
    cluster.fail_probes_with("portal", 'Get "http://192.0.2.21:8080/ready": malformed HTTP response "\\x15\\x03"')

    (patch,) = cluster.ask("pod portal -n claims").findings[0].fixes[0].patches

    assert patch.body["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] == {"httpGet": {"scheme": "HTTPS"}}


@pytest.mark.parametrize(
    ("killed_after", "cause"), [(41, "liveness-kills-slow-start"), (42, "liveness-kills-running-app")]
)
def test_a_kill_past_the_first_deadline_is_no_slow_start(killed_after, cause, recording):
    cluster = exporter(recording).without("Event", "logs")
    cluster.container("exporter")["livenessProbe"] = {"tcpSocket": {"port": 8080}}
    cluster.ending("exporter")["startedAt"] = cluster.ago(50 + killed_after)
    cluster.add_event(cluster.get("Pod", "exporter"), "Killing", "Container exporter failed liveness probe", 50)

    assert verdict_of(cluster.ask("pod exporter -n reports"))[0] == cause
