"""Faults of the kinds that people report from managed clusters, which the lab does not show."""

import pytest

from kubectl_probedoctor.state.pull_errors import pull_error
from kubectl_probedoctor.state.start_errors import StartError, start_error
from tests.support.asking import causes, said

SHOP, POD = "reported/eks-no-pod-ips", "catalog-tglh9phjbd-xn868"


def warn(cluster, about, reason, message, seconds_ago=20, since=900):
    cluster.add_event(about, reason, message, seconds_ago, count=30)
    cluster.items[-1] |= {"type": "Warning", "firstTimestamp": cluster.ago(since)}


def waiting_pod(cluster):
    cluster.remove(cluster.events(POD))
    return cluster.get("Pod", POD)


@pytest.mark.parametrize(("since", "confidence"), [(900, "confirmed"), (60, None)])
def test_an_autoscaler_that_lost_one_metric_of_two_names_it(recording, since, confidence):
    cluster = recording("platform/scaling")
    scaler = cluster.get("HorizontalPodAutoscaler", "help")
    scaler["spec"]["metrics"].append({"type": "External", "external": {"metric": {"name": "backlog"}}})
    scaler["status"]["currentMetrics"].append({"type": ""})
    warn(cluster, scaler, "FailedGetExternalMetric", "no metrics returned from external metrics API", since=since)

    report = cluster.ask("why hpa/help -n pf-help")

    assert [each.confidence for each in report.findings] == ([confidence] if confidence else [])
    assert all("correct the name of `backlog`" in said(each) for each in report.findings)


def test_an_autoscaler_whose_change_is_refused_is_not_starting(recording):
    cluster = recording("platform/scaling")
    refused = {"status": "False", "reason": "FailedUpdateScale", "message": "denied by a policy"}
    able = cluster.condition("HorizontalPodAutoscaler", "help", "AbleToScale")
    able.update(refused, lastTransitionTime=cluster.ago(600))

    [finding] = cluster.ask("why hpa/help -n pf-help").findings

    assert (finding.cause, finding.confidence) == ("autoscaler-target-missing", "likely")
    assert "denied by a policy" in said(finding)


def test_an_ingress_leads_to_the_certificate_that_should_make_its_secret(recording):
    cluster, question = recording("platform/ingress"), "why ingress/status -n pf-status"
    cluster.get("Ingress", "status")["spec"]["tls"] = [{"secretName": "site-tls"}]
    assert "site-tls was not checked" in cluster.ask(question).summary

    failed = {"type": "Ready", "status": "False", "reason": "Failed", "message": "the order was refused"}
    metadata = {"name": "site", "namespace": "pf-status", "uid": "site"}
    certificate = {"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata}
    cluster.items.append(certificate | {"spec": {"secretName": "site-tls"}, "status": {"conditions": [failed]}})
    [finding] = cluster.ask(question).findings

    assert finding.cause == "controller-reports-failure"
    assert "the order was refused" in finding.headline


@pytest.mark.parametrize(
    ("policy", "verdict", "without_logs"),
    [
        ("baseline -n pf-quotes", "failing", "unknown"),
        ("scoring-callers -n pf-risk", "failing", "unknown"),
        ("deny-all -n pf-ads", "healthy", "unknown"),
    ],
)
def test_a_policy_fails_only_where_a_call_that_it_drops_is_seen(recording, policy, verdict, without_logs):
    cluster = recording("platform/policies")
    report = cluster.ask(f"why netpol/{policy}")

    assert (report.verdict, causes(report)) == (verdict, ["network-policy-blocks"] * (verdict == "failing"))
    assert cluster.without("logs").ask(f"why netpol/{policy}").verdict == without_logs


@pytest.mark.parametrize(("later", "is_found"), [("EnsuringLoadBalancer", True), ("EnsuredLoadBalancer", False)])
def test_a_load_balancer_with_an_address_can_still_fail(recording, later, is_found):
    cluster = recording("platform/services")
    service = cluster.get("Service", "mqtt")
    service["status"] = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
    warn(cluster, service, "SyncLoadBalancerFailed", "too many rules", seconds_ago=1)
    cluster.add_event(service, later, "load balancer", 0)

    report = cluster.ask("service mqtt -n pf-iot")

    assert ["too many rules" in said(each) for each in report.findings] == [True] * is_found


@pytest.mark.parametrize(
    ("reason", "message"),
    [
        ("NotTriggerScaleUp", "pod didn't trigger scale-up: 1 max node group size reached"),
        ("FailedScheduling", "Failed to schedule pod, all available instance types exceed limits"),
    ],
)
def test_why_no_node_is_added_is_quoted(recording, reason, message):
    cluster = recording(SHOP)
    pod = waiting_pod(cluster)
    del pod["spec"]["nodeName"]
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    refusal["message"] = "0/3 nodes are available: 3 Insufficient cpu."
    pod["status"] = {"phase": "Pending", "conditions": [refusal]}
    warn(cluster, pod, reason, message)

    [finding] = cluster.ask(f"pod {POD} -n shop").findings

    assert message in said(finding)
    assert "the node autoscaler adds no node" in said(finding)


def test_the_secret_of_a_volumes_driver_is_missed_in_its_own_namespace(recording):
    cluster = recording(SHOP)
    error = 'failed to find the secret login in the namespace storage with error: secrets "login" not found'
    warn(cluster, waiting_pod(cluster), "FailedMount", error)

    assert "create secret/login in namespace storage" in said(cluster.ask(f"pod {POD} -n shop").findings[0])


def test_a_probe_that_goes_past_istios_agent_is_not_patched_to_https(recording):
    cluster = recording("upstream/windows-refused")
    pod = cluster.get("Pod", "portal")
    pod["spec"]["containers"].append({"name": "istio-proxy", "image": "proxy"})
    cluster.fail_probes_with("portal", 'Get "http://192.0.2.1:8080/": read: connection reset by peer')

    [finding] = cluster.ask("pod portal -n claims").findings

    assert finding.confidence == "possible"
    assert "rewriteAppHTTPProbers" in said(finding)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("code = NotFound desc = failed to extract layer: content digest sha256:ab: not found", "node's own store"),
        ('failed to do request: Head "https://example.com/v2/app/manifests/1": Forbidden', "a proxy"),
        ("unexpected status from HEAD request to https://example.com/v2/app: 403 Forbidden", "registry refuses"),
    ],
)
def test_a_pull_can_fail_before_or_after_the_registry(text, meaning):
    assert meaning in pull_error(text, "example.com/app:1").meaning


@pytest.mark.parametrize(
    ("text", "error"),
    [("not enough IPs available", StartError.NO_ADDRESS), ("no space left on device", StartError.NO_SPACE)],
)
def test_a_network_error_is_named_by_its_innermost_reason(text, error):
    assert start_error(f"failed to setup network for sandbox: {text}") is error


def test_a_budget_that_cannot_count_its_pods_blocks_though_its_status_is_old(recording):
    cluster = recording("platform/budgets")
    cluster.get("PodDisruptionBudget", "orders-ha")["status"]["observedGeneration"] = 0
    cluster.condition("PodDisruptionBudget", "orders-ha", "DisruptionAllowed")["reason"] = "SyncFailed"

    [finding] = cluster.ask("why pdb/orders-ha -n pf-orders").findings

    assert "cannot count the pods" in finding.headline


@pytest.mark.parametrize(("seen", "verdict"), [("condition: Failed", "failing"), (None, "unknown")])
def test_a_cronjob_whose_last_job_was_deleted_without_a_success_is_not_healthy(recording, seen, verdict):
    cluster = recording("platform/jobs")
    cron = cluster.get("CronJob", "vacuum")
    cron["status"] = {"lastScheduleTime": cluster.ago(30)}
    if seen:
        cluster.add_event(cron, "SawCompletedJob", f"Saw completed job: vacuum-1, {seen}", 5)

    assert cluster.ask("why cronjob/vacuum -n pf-seed").verdict == verdict


@pytest.mark.parametrize(("since", "verdict"), [(20, "starting"), (900, "failing")])
def test_a_claim_that_no_resizer_takes_up_is_not_healthy(recording, since, verdict):
    cluster = recording("platform/storage")
    claim = cluster.get("PersistentVolumeClaim", "dumps")
    claim["spec"] |= {"volumeName": "disk", "resources": {"requests": {"storage": "2Gi"}}}
    claim["status"] = {"phase": "Bound", "capacity": {"storage": "1Gi"}}
    warn(cluster, claim, "ExternalExpanding", "waiting for an external controller", since=since)

    report = cluster.ask("why pvc/dumps -n pf-backup")

    assert report.verdict == verdict
    assert "from 1Gi to 2Gi" in report.summary + "".join(map(said, report.findings))
