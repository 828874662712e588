"""Each threshold on a container's runs, events and probes, from either side."""

import copy
from functools import partial

import pytest

from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.run import needs
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.sources.source import gather
from kubectl_probedoctor.state.cluster import ClusterState
from tests.support.asking import verdict_of

EXPORTER, PORTAL = "pod exporter -n reports", "pod portal-jhldjfrwtd-vv8ns -n claims"
PROBE = {"httpGet": {"path": "/healthz", "port": 8080}}
UNAVAILABLE = "probe failed: HTTP probe failed with statuscode: 503"
SLOW_START, RUNNING_APP = "liveness-kills-slow-start", "liveness-kills-running-app"


def add_event(cluster, reason, message, last, *, first=None, count=1):
    cluster.add_event(cluster.all("Pod")[0], reason, message, last, count)
    cluster.items[-1]["firstTimestamp"] = cluster.ago(first or last)


def set_ready(cluster, pod, *, is_ready, since):
    cluster.status(pod)["ready"] = is_ready
    for name in ("Ready", "ContainersReady"):
        cluster.condition("Pod", pod, name).update(status=str(is_ready), lastTransitionTime=cluster.ago(since))


def exporter(recording, *, lifetime=25, ended=50, exit_code=137, **probes):
    """It is in back-off, has never been Ready, and has no events. Its grace period is 30s."""
    cluster = recording("upstream/oom-only-in-kernel-log").without("Event")
    pod = cluster.get("Pod", "exporter")
    pod["metadata"]["creationTimestamp"] = pod["status"]["startTime"] = cluster.ago(9000)
    set_ready(cluster, "exporter", is_ready=False, since=9000)
    times = {"startedAt": cluster.ago(ended + lifetime), "finishedAt": cluster.ago(ended)}
    cluster.ending("exporter").update(times, exitCode=exit_code)
    cluster.container("exporter").update(probes)
    return cluster


def run_again(cluster, age):
    cluster.status("exporter").update(state={"running": {"startedAt": cluster.ago(age)}}, started=True)
    set_ready(cluster, "exporter", is_ready=True, since=age)


def portal(recording, *, age, is_ready=True, since):
    """It is in its first run, and has no events. Three failures, 10s apart, make it unready."""
    cluster = recording("upstream/windows-refused").without("Event", "logs")
    cluster.status("portal")["state"]["running"]["startedAt"] = cluster.ago(age)
    set_ready(cluster, "portal", is_ready=is_ready, since=since)
    return cluster


@pytest.mark.parametrize(
    ("before_the_end", "cause"),
    [(-4, "killed-by-signal"), (-3, "sandbox-restarted"), (33, "sandbox-restarted"), (34, "killed-by-signal")],
)
def test_an_unexplained_stop_within_a_grace_period_of_the_end_is_the_sandboxs(before_the_end, cause, recording):
    cluster = exporter(recording, lifetime=200)
    add_event(cluster, "Killing", "Stopping container exporter", 50 + before_the_end)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(
    ("seconds_ago", "cause"),
    [(84, "killed-by-signal"), (83, "sandbox-restarted"), (7, "sandbox-restarted"), (6, "killed-by-signal")],
)
def test_a_new_sandbox_counts_from_a_grace_period_before_the_end_until_the_next_run(seconds_ago, cause, recording):
    cluster = exporter(recording, lifetime=200)
    run_again(cluster, age=10)
    add_event(cluster, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.", seconds_ago)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(
    ("before_the_end", "cause"),
    [(-4, "killed-by-signal"), (-3, RUNNING_APP), (43, RUNNING_APP), (44, "killed-by-signal")],
)
def test_failed_probes_imply_a_kill_within_a_period_and_a_grace_period_of_the_end(before_the_end, cause, recording):
    cluster = exporter(recording, lifetime=200, livenessProbe=PROBE)
    add_event(cluster, "Unhealthy", f"Liveness {UNAVAILABLE}", 50 + before_the_end, first=70 + before_the_end, count=3)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(("after_the_end", "cause"), [(3, RUNNING_APP), (4, "app-crash")])
def test_a_kill_that_is_recorded_up_to_three_seconds_late_ended_the_run(after_the_end, cause, recording):
    cluster = exporter(recording, lifetime=200, exit_code=1, livenessProbe=PROBE)
    add_event(cluster, "Killing", "Container exporter failed liveness probe", 50 - after_the_end)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(("into_the_run", "verdict"), [(3, "recovered"), (4, "failing")])
def test_a_kill_over_three_seconds_into_a_run_is_aimed_at_that_run(into_the_run, verdict, recording):
    cluster = exporter(recording, lifetime=5, exit_code=1, livenessProbe=PROBE)
    run_again(cluster, age=30)
    add_event(cluster, "Killing", "Container exporter failed liveness probe", 30 - into_the_run)

    assert cluster.ask(EXPORTER).verdict == verdict


@pytest.mark.parametrize(
    ("started_late", "ended", "confidence"),
    [(3, 50, "likely"), (4, 50, "possible"), (3, 3299, "likely"), (3, 3300, "possible")],
)
def test_events_cover_a_run_if_they_reach_its_start_and_it_ended_within_55_minutes(
    started_late, ended, confidence, recording
):
    cluster = exporter(recording, ended=ended)
    add_event(cluster, "Started", "Started container exporter", 10, first=ended + 25 - started_late, count=2)
    run_again(cluster, age=10)

    assert verdict_of(cluster.ask(EXPORTER)) == ("killed-by-signal", confidence)


@pytest.mark.parametrize(("unready_after", "cause"), [(3, SLOW_START), (4, RUNNING_APP), (35, RUNNING_APP)])
def test_a_pod_that_turned_unready_during_the_killed_run_had_started(unready_after, cause, recording):
    cluster = exporter(recording, exit_code=143, livenessProbe=PROBE, readinessProbe=PROBE)
    set_ready(cluster, "exporter", is_ready=False, since=75 - unready_after)
    add_event(cluster, "Killing", "Container exporter failed liveness probe", 50)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(("unready_from", "cause"), [(3, SLOW_START), (4, RUNNING_APP)])
def test_a_late_kill_is_still_a_slow_start_if_the_pod_was_unready_from_its_first_seconds(
    unready_from, cause, recording
):
    cluster = exporter(recording, lifetime=60, exit_code=143, livenessProbe=PROBE, readinessProbe=PROBE)
    set_ready(cluster, "exporter", is_ready=False, since=9000 - unready_from)
    add_event(cluster, "Killing", "Container exporter failed liveness probe", 50)

    assert verdict_of(cluster.ask(EXPORTER))[0] == cause


@pytest.mark.parametrize(("boot", "is_a_guess"), [(900, False), (901, True)])
def test_a_replica_that_became_ready_within_15_minutes_sizes_the_startup_probe(boot, is_a_guess, recording):
    cluster = exporter(recording, exit_code=143, livenessProbe=PROBE, readinessProbe=PROBE)
    failing = copy.deepcopy(cluster.get("Pod", "exporter"))
    add_event(cluster, "Killing", "Container exporter failed liveness probe", 50)
    cluster.get("Pod", "exporter")["metadata"].update(name="exporter-ready", uid="ready")
    cluster.status("exporter").update(restartCount=0, lastState={})
    run_again(cluster, age=8000)
    set_ready(cluster, "exporter", is_ready=True, since=8000 - boot)
    cluster.items.append(failing)

    (patch,) = cluster.ask(EXPORTER).findings[0].fixes[0].patches

    assert patch.guessed == is_a_guess


@pytest.mark.parametrize(("lifetime", "verdict"), [(600, "failing"), (601, "recovered")])
def test_a_single_crash_after_ten_minutes_is_over_once_it_is_ready_again(lifetime, verdict, recording):
    cluster = exporter(recording, lifetime=lifetime, exit_code=1)
    cluster.status("exporter")["restartCount"] = 1
    run_again(cluster, age=45)

    assert cluster.ask(EXPORTER).verdict == verdict


@pytest.mark.parametrize(("age", "is_looping"), [(599, True), (600, False)])
def test_a_loop_whose_endings_are_lost_is_over_after_a_run_of_ten_minutes(age, is_looping, recording):
    cluster = exporter(recording)
    cluster.status("exporter")["lastState"] = {}
    run_again(cluster, age)

    assert (cluster.ask(EXPORTER).verdict == "failing") == is_looping


@pytest.mark.parametrize(("seconds_ago", "verdict"), [(1199, ("probe-command-broken", "confirmed")), (1200, "healthy")])
def test_a_liveness_probe_that_could_not_run_is_forgotten_after_20_minutes(seconds_ago, verdict, recording):
    cluster = portal(recording, age=3000, since=2990)
    cluster.container("portal")["livenessProbe"] = {"exec": {"command": ["check"]}}
    error = 'Liveness probe errored: exec: "check": executable file not found in $PATH'
    add_event(cluster, "Unhealthy", error, seconds_ago, first=2990, count=30)

    assert verdict_of(cluster.ask(PORTAL)) == verdict


@pytest.mark.parametrize(
    ("age", "silent_for", "verdict"),
    [(180, 100, "starting"), (181, 100, "failing"), (240, 59, "starting"), (240, 60, "failing")],
)
def test_an_init_container_gets_three_minutes_and_a_minute_for_each_logged_step(age, silent_for, verdict, recording):
    cluster = recording("constructed/init-restores-data")
    cluster.get("Pod", "db-0")["status"]["initContainerStatuses"][0]["state"]["running"]["startedAt"] = cluster.ago(age)
    cluster.log("db-0", f"{cluster.ago(silent_for)} restored 41 of 90 GiB")

    assert cluster.ask("pod db-0 -n shop").verdict == verdict


@pytest.mark.parametrize(("age", "verdict"), [(60, "starting"), (61, "failing")])
def test_an_unready_container_with_no_probe_gets_a_minute(age, verdict, recording):
    cluster = portal(recording, age=age, is_ready=False, since=1200)
    del cluster.container("portal")["readinessProbe"]

    assert cluster.ask(PORTAL).verdict == verdict


@pytest.mark.parametrize(("unready_after", "verdict"), [(6, "starting"), (7, "failing")])
def test_a_young_container_that_was_ready_for_over_six_seconds_is_no_longer_starting(unready_after, verdict, recording):
    cluster = portal(recording, age=30, is_ready=False, since=30 - unready_after)
    cluster.container("portal")["readinessProbe"]["periodSeconds"] = 1
    add_event(cluster, "Unhealthy", f"Readiness {UNAVAILABLE}", 1, first=25, count=25)

    assert cluster.ask(PORTAL).verdict == verdict


@pytest.mark.parametrize(("quiet_for", "verdict"), [(60, "healthy"), (61, "recovered")])
def test_failures_within_half_a_minute_of_the_first_three_attempts_belong_to_the_boot(quiet_for, verdict, recording):
    cluster = portal(recording, age=400, since=290)
    add_event(cluster, "Unhealthy", f"Readiness {UNAVAILABLE}", 300, first=400 - quiet_for, count=5)

    assert cluster.ask(PORTAL).verdict == verdict


@pytest.mark.parametrize(
    ("times", "ready_for", "verdict"),
    [(59, 30, "failing"), (60, 30, "recovered"), (30, 179, "failing"), (30, 180, "recovered")],
)
def test_it_flaps_if_under_three_quarters_of_the_attempts_fail_until_three_calm_minutes(
    times, ready_for, verdict, recording
):
    """Of 80 attempts."""
    cluster = portal(recording, age=1170, since=ready_for)
    add_event(cluster, "Unhealthy", f"Readiness {UNAVAILABLE}", ready_for + 10, first=ready_for + 810, count=times)

    assert cluster.ask(PORTAL).verdict == verdict


@pytest.mark.parametrize(("ended", "shows_trouble"), [(3599, True), (3600, False)])
def test_a_restart_counts_as_trouble_for_an_hour_however_short_since_is(ended, shows_trouble, recording):
    cluster = exporter(recording, ended=ended)
    run_again(cluster, age=ended - 1)
    facts = gather(cluster.source(), partial(needs, Question(command="scan", namespace="reports")))
    (pod,) = facts.seen(Pod)

    assert ClusterState(facts, is_recent=lambda _: False).shows_trouble(pod) == shows_trouble


@pytest.mark.parametrize(("workloads", "told"), [(40, "(40 read)"), (41, "(40 read; 1 more were left out)")])
def test_a_scan_reads_the_logs_of_40_ready_pods(workloads, told, recording):
    cluster = portal(recording, age=1170, since=1160)
    pod = cluster.get("Pod", "portal")
    cluster.without("Deployment", "ReplicaSet", "Pod")
    for name in (f"app{number}" for number in range(workloads)):
        cluster.items.append(pod | {"metadata": {"name": name, "namespace": "claims", "uid": name}})
        cluster.log(name, f"{cluster.ago(100)} serving")

    (note,) = cluster.ask("scan -n claims").notes

    assert note.text.endswith(told)
