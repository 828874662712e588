"""The thresholds on memory, CPU and disk usage, from either side. `drip` may use 64Mi, and `freeze` 200m."""

import json

import pytest

from tests.support.asking import evidence, verdict_of
from tests.support.near_miss import ENDINGS
from tests.support.pasts import HOUR, MI, PASTS, MadeUpPast

RUN, DAY = 6 * HOUR, 24 * HOUR
LEAK, MAYBE_A_LEAK = ("memory-leak", "likely"), ("memory-leak", "possible")
LOW_LIMIT = ("oom-container-limit", "confirmed")
THROTTLED, STALLED = ("cpu-limit-throttling", "likely"), ("liveness-kills-running-app", "likely")
UNEXPLAINED = ("killed-by-signal", "possible")


@pytest.fixture
def killed(recording):
    return MadeUpPast(recording(PASTS), "drip", RUN)


@pytest.mark.parametrize(
    ("first", "last", "verdict"),
    [(16, 51, LOW_LIMIT), (16, 52, LEAK), (50.5, 63, LOW_LIMIT), (50, 63, LEAK)],
)
def test_a_leak_grows_by_a_fifth_of_the_limit_and_ends_above_four_fifths(first, last, verdict, killed):
    assert verdict_of(killed.memory(lambda t: first + (last - first) * t / RUN, noise=0).ask()) == verdict


@pytest.mark.parametrize(("growth", "is_level"), [(12.5, True), (13, False)])
def test_a_run_that_grew_by_less_than_a_fifth_of_the_limit_was_level_until_a_spike(growth, is_level, killed):
    (finding,) = killed.memory(lambda t: 16 + growth * t / RUN, noise=0).ask().findings

    assert (finding.cause, finding.confidence) == LOW_LIMIT
    assert ("and then a spike" in evidence(finding)) == is_level


@pytest.mark.parametrize("mebibytes_at", [lambda t: 10 + 45 * min(t / RUN, 0.6), lambda t: 20 + 25 * (t > RUN / 2)])
def test_a_run_that_grew_unevenly_is_not_called_level(mebibytes_at, killed):
    (finding,) = killed.memory(mebibytes_at, noise=0).ask().findings

    assert (finding.cause, finding.confidence) == LOW_LIMIT
    assert "it used about" not in evidence(finding)


@pytest.mark.parametrize(("level", "says", "guessed"), [(51, "then a spike", True), (52, "too little room", False)])
def test_a_level_run_had_too_little_room_from_four_fifths_of_the_limit(level, says, guessed, killed):
    (finding,) = killed.memory(lambda t: level, noise=0).ask().findings

    assert says in evidence(finding)
    assert [patch.guessed for fix in finding.fixes for patch in fix.patches] == [guessed]


@pytest.mark.parametrize(("samples", "verdict"), [(4, LOW_LIMIT), (5, LEAK)])
def test_it_takes_five_samples_to_see_a_climb(samples, verdict, recording):
    past = MadeUpPast(recording(PASTS), "drip", 60 * samples)

    assert verdict_of(past.memory(lambda t: 16 + 47 * t / (60 * samples)).ask()) == verdict


@pytest.mark.parametrize(("pace", "verdict"), [(0.28, LOW_LIMIT), (0.3, LEAK)])
def test_a_leak_may_slow_down_to_35_percent_of_its_mean_pace(pace, verdict, recording):
    """Two thirds into its run it drops to that share of its first pace, which is 34% or 36% of the mean."""
    past = MadeUpPast(recording(PASTS), "drip", HOUR)
    past.memory(lambda t: 10 + 60 * min(t / HOUR, 0.66 + pace * (t / HOUR - 0.66)), noise=0, step=18)

    assert verdict_of(past.ask()) == verdict


@pytest.mark.parametrize(("share", "verdict"), [(0.24, LEAK), (0.26, LOW_LIMIT)])
def test_a_leak_may_spend_the_last_quarter_of_its_run_at_the_limit(share, verdict, killed):
    """It slows down as it grows, and at the limit it gives up a little cache."""
    full = (1 - share) * RUN
    past = killed.memory(lambda t: 59.5 * (t / full) ** 0.5 if t < full else 61 - t / RUN, noise=0)

    assert verdict_of(past.ask()) == verdict


def climbing_for(recording, lifetime):
    return MadeUpPast(recording(PASTS), "drip", lifetime).memory(lambda t: 5 + 58 * t / lifetime, step=5, noise=0)


@pytest.mark.parametrize(
    ("lifetime", "verdict"), [(59, LOW_LIMIT), (60, MAYBE_A_LEAK), (900, MAYBE_A_LEAK), (901, LEAK)]
)
def test_with_no_probe_a_climb_is_a_boot_for_a_minute_and_may_be_one_for_fifteen(lifetime, verdict, recording):
    past = climbing_for(recording, lifetime)
    del past.cluster.container("drip")["readinessProbe"]

    assert verdict_of(past.ask()) == verdict


@pytest.mark.parametrize(("unready_from", "verdict"), [(3, LOW_LIMIT), (4, MAYBE_A_LEAK)])
def test_a_pod_that_is_unready_since_its_first_three_seconds_was_still_booting(unready_from, verdict, recording):
    past = climbing_for(recording, 300)
    cluster = past.cluster
    cluster.status("drip")["ready"] = False
    past.pod["status"]["startTime"] = cluster.ago(361 + unready_from)
    for kind in ("Ready", "ContainersReady"):
        cluster.condition("Pod", "drip", kind).update(status="False", lastTransitionTime=cluster.ago(361))

    assert verdict_of(past.ask()) == verdict


@pytest.mark.parametrize(
    ("mebibytes", "verdict"), [(57, ("undetermined", "possible")), (58, ("oom-container-limit", "likely"))]
)
def test_a_container_that_is_unready_since_an_oom_kill_is_held_at_its_limit_from_90_percent(
    mebibytes, verdict, recording
):
    past = MadeUpPast(recording(PASTS), "drip", 60, ago=2 * HOUR)
    cluster, meta = past.cluster, past.pod["metadata"]
    cluster.status("drip")["ready"] = False
    for kind in ("Ready", "ContainersReady"):
        cluster.condition("Pod", "drip", kind)["status"] = "False"
    main = {"name": "main", "memory": {"workingSetBytes": mebibytes * MI}}
    pod = {"podRef": {"namespace": meta["namespace"], "name": meta["name"]}, "containers": [main]}
    node = past.pod["spec"]["nodeName"]
    cluster.files[f"stats/{node}.json"] = json.dumps({"node": {"nodeName": node}, "pods": [pod]})

    assert verdict_of(cluster.ask("pod drip")) == verdict


@pytest.mark.parametrize(
    ("flag", "raises_the_flag", "raises_the_limit"),
    [
        ("-XX:MaxRAMPercentage=60", True, False),
        ("-XX:MaxRAMPercentage=61", False, True),
        ("-Xmx192m", True, False),
        ("-Xmx193m", True, True),
    ],
)
def test_the_limit_is_raised_if_the_heap_would_pass_75_percent(flag, raises_the_flag, raises_the_limit, recording):
    """The limit is 512Mi, and a fixed size is doubled."""
    cluster = recording(ENDINGS)
    cluster.container("orders")["env"] = [{"name": "JAVA_TOOL_OPTIONS", "value": flag}]

    advice = cluster.ask("pod orders").findings[0].fixes[0].summary

    assert (f"change {flag}" in advice, "raise the memory limit" in advice) == (raises_the_flag, raises_the_limit)


def test_the_raised_limit_leaves_room_beside_the_raised_heap(recording):
    cluster = recording(ENDINGS)
    cluster.container("orders")["env"] = [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx500m"}]

    advice = cluster.ask("pod orders").findings[0].next

    assert "-Xmx1000m" in advice
    assert "raise the memory limit to 1500Mi" in advice


def count_probes(past, result, count_at, **more):
    return past.add("probes", "prober_probe_total", count_at, result=result, probe_type="Liveness", id=None, **more)


def stalled(recording, cores, *, pause=15, silence=10):
    """Killed after nine probes had failed in 45 s. Its CPU has two samples of usage, and none of throttling."""
    past = MadeUpPast(recording(PASTS), "freeze", HOUR, ago=5 * HOUR)
    count_probes(past, "failed", lambda t: 9 * (t > HOUR - 20), span=(past.start, past.now), step=15)
    span = (past.end - silence - pause - 5, past.end - silence + 1)
    return past.add("cpu", "container_cpu_usage_seconds_total", lambda t: cores * t, span=span, step=pause)


@pytest.mark.parametrize(("cores", "verdict"), [(0.169, STALLED), (0.171, THROTTLED)])
def test_a_container_was_throttled_if_it_used_85_percent_of_its_limit_before_the_kill(cores, verdict, recording):
    assert verdict_of(stalled(recording, cores).ask()) == verdict


@pytest.mark.parametrize(("pause", "verdict"), [(300, THROTTLED), (301, STALLED)])
def test_cpu_samples_tell_nothing_if_they_are_over_five_minutes_apart(pause, verdict, recording):
    assert verdict_of(stalled(recording, 0.2, pause=pause).ask()) == verdict


def test_cpu_usage_that_is_unknown_does_not_rule_throttling_out(recording):
    past = stalled(recording, 0.2, pause=301)
    past.cluster.container("freeze")["livenessProbe"]["periodSeconds"] = 60

    (finding,) = past.ask().findings

    assert "cpu-limit-throttling" not in [each.cause for each in finding.ruled_out]


@pytest.mark.parametrize(("silence", "verdict"), [(180, THROTTLED), (181, STALLED)])
def test_cpu_samples_tell_nothing_if_they_end_over_three_minutes_before_the_kill(silence, verdict, recording):
    assert verdict_of(stalled(recording, 0.2, silence=silence).ask()) == verdict


@pytest.mark.parametrize(("late", "verdict"), [(150, STALLED), (151, UNEXPLAINED)])
def test_failed_probes_prove_a_kill_if_they_are_counted_within_150_seconds(late, verdict, recording):
    past = MadeUpPast(recording(PASTS), "freeze", HOUR, ago=5 * HOUR)
    count_probes(past, "failed", lambda t: 9 * (t > 5), span=(past.end - 65, past.end + late + 1), step=60 + late)

    assert verdict_of(past.ask()) == verdict


@pytest.mark.parametrize(("lifetime", "verdict"), [(598, STALLED), (599, UNEXPLAINED)])
def test_a_count_of_probes_began_at_zero_if_it_is_first_seen_in_the_pods_first_ten_minutes(
    lifetime, verdict, recording
):
    past = MadeUpPast(recording(PASTS), "freeze", lifetime, ago=5 * HOUR)
    past.cluster.container("freeze")["livenessProbe"]["periodSeconds"] = 55
    count_probes(past, "failed", lambda t: 9, span=(past.end - 5, past.now))

    assert verdict_of(past.ask()) == verdict


@pytest.mark.parametrize(("unseen", "guessed"), [(150, False), (151, True)])
def test_a_boot_sizes_the_startup_budget_if_its_probes_were_counted_within_150_seconds(unseen, guessed, recording):
    past = MadeUpPast(recording(PASTS), "freeze", 44, ago=10)
    past.cluster.log("freeze", "loading")
    past.cluster.status("freeze").update(ready=False, restartCount=3)
    past.cluster.condition("Pod", "freeze", "Ready")["status"] = "False"
    first = past.start - 600
    past.pod["metadata"]["creationTimestamp"] = past.cluster.ago(DAY)
    past.add("probes", "container_start_time_seconds", lambda t: first, span=(first, past.start), step=10)
    count_probes(past, "successful", lambda t: min(t, 300) // 5, span=(first + unseen - 15, past.now), step=10)

    assert [patch.guessed for fix in past.ask().findings[0].fixes for patch in fix.patches] == [guessed]


def well(recording, age):
    past = MadeUpPast(recording(PASTS), "drip", 60, ago=age)
    past.cluster.status("drip").update(lastState={}, restartCount=0)
    past.pod["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    return past


def filling(past, left, until):
    """It is empty at first, and would be full `left` seconds from now."""
    whole = past.now - past.end + left
    for metric, share_at in (("available", lambda t: 1 - t / whole), ("capacity", lambda t: 1)):
        name = f"kubelet_volume_stats_{metric}_bytes"
        past.add("volume", name, lambda t, at=share_at: at(t) * 1000 * MI, name="data", span=(past.end, until))
    return past


@pytest.mark.parametrize(
    ("seen", "left", "risks"),
    [
        (59 * 60, HOUR, []),
        (62 * 60, HOUR, ["memory-leak"]),
        (2 * HOUR, 15 * HOUR, ["memory-leak"]),
        (2 * HOUR, 17 * HOUR, []),
        (20 * HOUR, 95 * HOUR, ["memory-leak"]),
        (20 * HOUR, 97 * HOUR, []),
    ],
)
def test_an_hours_climb_is_carried_on_for_eight_times_as_long_and_four_days_at_most(seen, left, risks, recording):
    past = well(recording, seen)
    past.memory(lambda t: 16 + 48 * t / (seen + left), noise=0, span=(past.end + 1, past.now))

    report = past.ask()

    assert (report.verdict, [risk.id for risk in report.risks]) == ("healthy", risks)


@pytest.mark.parametrize(("left", "risks"), [(15 * HOUR, ["volume-full"]), (17 * HOUR, [])])
def test_the_filling_of_a_volume_is_carried_on_for_eight_times_as_long_as_it_was_seen(left, risks, recording):
    past = well(recording, 2 * HOUR)

    assert [risk.id for risk in filling(past, left, until=past.now).ask().risks] == risks


@pytest.mark.parametrize(("silence", "risks"), [(900, ["volume-full"]), (901, [])])
def test_a_volume_that_has_not_been_measured_for_fifteen_minutes_is_no_risk(silence, risks, recording):
    past = well(recording, 2 * HOUR + 5 + silence)

    assert [risk.id for risk in filling(past, HOUR, until=past.now - silence + 1).ask().risks] == risks
