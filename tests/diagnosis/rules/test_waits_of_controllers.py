"""How long a controller is given to act before its object is called failing, and how long a finding may clear."""

import pytest

from tests.support.asking import verdict_of

SERVICES, GATEWAY, JOBS = "platform/services", "platform/gateway", "platform/jobs"
UNSERVED, SILENT = ("route-not-accepted", "likely"), ("route-not-accepted", "possible")


def aged(cluster, kind, name, seconds):
    found = cluster.get(kind, name)
    found["metadata"]["creationTimestamp"] = cluster.ago(seconds)
    return found


@pytest.mark.parametrize(("since", "expected"), [(29, "starting"), (30, ("autoscaler-target-missing", "likely"))])
def test_an_autoscaler_whose_change_is_refused_is_given_half_a_minute(since, expected, recording):
    cluster = recording("platform/scaling")
    able = cluster.condition("HorizontalPodAutoscaler", "help", "AbleToScale")
    able.update(status="False", reason="FailedUpdateScale", message="denied", lastTransitionTime=cluster.ago(since))

    assert verdict_of(cluster.ask("why hpa/help -n pf-help")) == expected


@pytest.mark.parametrize(
    ("period", "since_the_last_run", "verdict"),
    [
        (600, 3 * 600 + 45, "healthy"),
        (600, 3 * 600 + 46, "failing"),
        (7200, 7200 + 3599, "healthy"),
        (7200, 7200 + 3600, "failing"),
    ],
)
def test_a_scan_lets_a_long_run_skip_two_others_for_an_hour(period, since_the_last_run, verdict, recording):
    cluster = recording(JOBS)
    cron = cluster.get("CronJob", "stock-sync")
    cron["spec"]["schedule"], cron["status"]["lastScheduleTime"] = f"@every {period}s", cluster.ago(since_the_last_run)

    assert cluster.ask("scan -n pf-stock").verdict == verdict


@pytest.mark.parametrize(
    ("deletions", "after_a_success", "expected"),
    [(3, 46, ("schedule-missed", "likely")), (3, 45, "healthy"), (2, 46, "healthy")],
)
def test_runs_replace_each_other_if_three_are_deleted_and_none_just_ended(
    deletions, after_a_success, expected, recording
):
    cluster = recording(JOBS)
    cron = cluster.get("CronJob", "stock-sync")
    cron["spec"]["concurrencyPolicy"] = "Replace"
    cron["status"].update(lastScheduleTime=cluster.ago(46), lastSuccessfulTime=cluster.ago(46 + after_a_success))
    cluster.add_event(cron, "SuccessfulDelete", "Deleted job stock-sync-1", 46, count=deletions)

    assert verdict_of(cluster.ask("scan -n pf-stock")) == expected


@pytest.mark.parametrize(("waited", "causes"), [(59, []), (60, ["sidecar-blocks-job"])])
def test_a_sidecar_is_given_a_minute_to_follow_the_work_of_its_job(waited, causes, recording):
    cluster = recording("recorded/controllers")
    cluster.get("Pod", "meshed")["spec"]["containers"][1]["image"] = "example.com/proxy:1"
    cluster.ending("meshed")["finishedAt"] = cluster.ago(waited)

    assert [each.cause for each in cluster.ask("why job/meshed -n controllers").findings] == causes


@pytest.mark.parametrize(("quiet", "may_clear"), [(599, True), (600, False)])
def test_a_workload_that_gets_no_pods_may_clear_for_ten_minutes(quiet, may_clear, recording):
    cluster = recording("platform/budgets")
    cluster.remove(cluster.all("Pod", "orders") + cluster.all("ReplicaSet", "orders"))
    deployment = cluster.get("Deployment", "orders")
    deployment["status"] = {"observedGeneration": deployment["metadata"]["generation"]}
    write = {"manager": "kubectl", "operation": "Update", "time": cluster.ago(quiet)}
    deployment["metadata"]["managedFields"] = [write]

    (finding,) = cluster.ask("why deployment/orders -n pf-orders").findings

    assert (finding.cause, finding.may_clear) == ("undetermined", may_clear)


@pytest.mark.parametrize(("since", "expected"), [(59, "starting"), (60, ("volume-unavailable", "likely"))])
def test_a_resizer_is_given_a_minute_to_take_a_claim_up(since, expected, recording):
    cluster = recording("platform/storage")
    claim = cluster.get("PersistentVolumeClaim", "dumps")
    claim["spec"]["volumeName"], claim["status"] = "disk", {"phase": "Bound", "capacity": {"storage": "1Gi"}}
    cluster.add_event(claim, "ExternalExpanding", "waiting for an external controller", since)

    assert verdict_of(cluster.ask("why pvc/dumps -n pf-backup")) == expected


@pytest.mark.parametrize(("age", "may_clear"), [(59, True), (60, False)])
def test_a_service_with_no_selector_may_get_its_endpoints_within_a_minute(age, may_clear, recording):
    cluster = recording(SERVICES)
    aged(cluster, "Service", "mainframe-db", age)

    (finding,) = cluster.ask("service mainframe-db -n pf-ledger").findings

    assert (finding.cause, finding.may_clear) == ("endpoints-missing", may_clear)


@pytest.mark.parametrize(("lasted", "causes"), [(59, []), (60, ["load-balancer-unprovisioned"])])
def test_updates_of_a_load_balancer_may_fail_for_a_minute(lasted, causes, recording):
    cluster = recording(SERVICES).without("Event")
    service = cluster.get("Service", "mqtt")
    service["status"] = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
    cluster.add_event(service, "SyncLoadBalancerFailed", "too many rules", 1, count=4)
    cluster.items[-1] |= {"type": "Warning", "firstTimestamp": cluster.ago(1 + lasted)}

    assert [each.cause for each in cluster.ask("service mqtt -n pf-iot").findings] == causes


@pytest.mark.parametrize(
    ("annotated_class", "age", "expected"),
    [(None, 60, "starting"), (None, 61, UNSERVED), ("other", 299, "starting"), ("other", 300, SILENT)],
)
def test_an_ingress_of_no_known_class_is_given_time_for_an_address(annotated_class, age, expected, recording):
    cluster = recording("platform/ingress").without("Event")
    cluster.get("IngressClass", "nginx")["metadata"]["annotations"] = {}
    ingress = aged(cluster, "Ingress", "status", age)
    ingress["spec"]["ingressClassName"], ingress["status"] = "", {"loadBalancer": {}}
    ingress["metadata"]["annotations"] = {"kubernetes.io/ingress.class": annotated_class} if annotated_class else {}

    assert verdict_of(cluster.ask("why ingress/status -n pf-status")) == expected


@pytest.mark.parametrize(("age", "expected"), [(59, "starting"), (60, SILENT)])
@pytest.mark.parametrize(
    ("kind", "name", "namespace"),
    [("GatewayClass", "eg", "pf-edge"), ("Gateway", "front-door", "pf-edge"), ("HTTPRoute", "gifts", "pf-gifts")],
)
def test_a_gateways_controller_is_given_a_minute_to_answer(kind, name, namespace, age, expected, recording):
    cluster = recording(GATEWAY)
    del aged(cluster, kind, name, age)["status"]

    assert verdict_of(cluster.ask(f"why {kind.lower()}/{name} -n {namespace}")) == expected


@pytest.mark.parametrize(("age", "expected"), [(299, "starting"), (300, ("route-not-accepted", "confirmed"))])
def test_a_gateway_is_given_five_minutes_for_its_address(age, expected, recording):
    cluster = recording(GATEWAY)
    aged(cluster, "Gateway", "front-door", age)
    cluster.condition("Gateway", "front-door", "Programmed").update(status="False", reason="AddressNotAssigned")

    assert verdict_of(cluster.ask("why gateway/front-door -n pf-edge")) == expected


def with_custom_objects(recording, *kinds):
    cluster = recording(SERVICES).without("Pod", "Service", "Deployment", "ReplicaSet", "Event", "logs", "stats")
    for kind in kinds:
        metadata = {"name": "left", "namespace": "pf-iot", "uid": kind}
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        cluster.items.append({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "status": status})
    return cluster


@pytest.mark.parametrize(("over", "verdict"), [(-1, "starting"), (0, "failing")])
@pytest.mark.parametrize(("status", "reason", "wait"), [("False", "TurnFailed", 60), ("Unknown", "Progressing", 1800)])
def test_a_condition_that_is_not_true_is_given_time_by_what_it_says(status, reason, wait, over, verdict, recording):
    cluster = with_custom_objects(recording, "Widget")
    ready = cluster.condition("Widget", "left", "Ready")
    ready.update(status=status, reason=reason, lastTransitionTime=cluster.ago(wait + over))

    assert cluster.ask("why widget/left -n pf-iot").verdict == verdict


@pytest.mark.parametrize(("age", "verdict"), [(299, "starting"), (300, "failing")])
def test_a_pending_phase_with_an_error_beside_it_is_given_five_minutes(age, verdict, recording):
    cluster = with_custom_objects(recording, "Widget")
    aged(cluster, "Widget", "left", age)["status"] = {"state": "pending", "reason": "failed to reach the server"}

    assert cluster.ask("why widget/left -n pf-iot").verdict == verdict


@pytest.mark.parametrize(("kinds", "left_out"), [(40, []), (41, ["widget40s"])])
def test_a_scan_reads_forty_custom_kinds_and_names_the_rest(kinds, left_out, recording):
    cluster = with_custom_objects(recording, *(f"Widget{number:02}" for number in range(kinds)))

    notes = cluster.ask("scan -n pf-iot").notes

    assert [note.text.split()[-1] for note in notes if note.label == "left out"] == left_out
