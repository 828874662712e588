import pytest

from tests.support.asking import causes
from tests.support.near_miss import ZOO, near_miss


@near_miss("service-selector-mismatch", ZOO, "service batch", then="healthy")
def test_not_service_selector_mismatch_where_the_selector_is_spelt_right(cluster):
    cluster.get("Service", "batch")["spec"]["selector"] = {"app": "batch"}
    cluster.without("EndpointSlice", "Endpoints")


@near_miss("service-port-mismatch", ZOO, "service ingest", then="healthy")
def test_not_service_port_mismatch_where_the_target_is_the_pods_number(cluster):
    cluster.get("Service", "ingest")["spec"]["ports"][0]["targetPort"] = 8080


@near_miss("scaled-to-zero", ZOO, "service proxy", then="starting")
def test_not_scaled_to_zero_where_it_has_just_been_scaled_up(cluster):
    cluster.get("Deployment", "proxy")["spec"]["replicas"] = 1


SERVICES, MQTT, WAREHOUSE = "platform/services", "service mqtt -n pf-iot", "service warehouse -n pf-erp"


@near_miss("endpoints-missing", SERVICES, "service mainframe-db -n pf-ledger", then="unknown")
def test_not_endpoints_missing_where_endpoints_are_unread(cluster):
    cluster.without("EndpointSlice", "Endpoints")


@near_miss("load-balancer-unprovisioned", SERVICES, MQTT, then="healthy")
def test_not_load_balancer_unprovisioned_where_it_got_its_address_after_the_warning(cluster):
    cluster.get("Service", "mqtt")["status"] = {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}]}}


@pytest.mark.parametrize(("age", "verdict", "confidences"), [(299, "starting", []), (300, "failing", ["possible"])])
def test_a_load_balancer_with_no_word_from_a_controller_is_given_five_minutes(recording, age, verdict, confidences):
    cluster = recording(SERVICES).without("Event")
    cluster.get("Service", "mqtt")["metadata"]["creationTimestamp"] = cluster.ago(age)

    report = cluster.ask(MQTT)

    assert (report.verdict, [each.confidence for each in report.findings]) == (verdict, confidences)


def test_a_missing_load_balancer_fails_no_caller_inside_the_cluster(recording):
    cluster = recording(SERVICES)
    cluster.log("poster", "dial tcp mqtt.pf-iot.svc:1883: connect: connection refused")

    assert causes(cluster.ask("pod poster -n pf-ledger")) == ["dependency-unreachable"]


def test_the_port_of_endpoints_that_are_kept_by_hand_is_matched_by_name(recording):
    cluster = recording(SERVICES)
    cluster.get("Service", "warehouse")["spec"]["ports"][0]["name"] = "web"

    assert causes(cluster.ask(WAREHOUSE)) == ["service-port-mismatch"]


def test_a_meshs_port_is_not_offered_as_the_target(recording):
    (finding,) = recording("upstream/mesh-port-linkerd").ask("service catalog -n store").findings

    assert finding.fixes[0].patches[0].body == {"spec": {"ports": [{"port": 80, "targetPort": 8080}]}}


@pytest.mark.parametrize(
    "spec",
    [
        {"ports": [{"port": 80, "targetPort": 9090}]},
        {"selector": {"app": "tariffs"}},
        {"selector": {"a": "b", "c": "d"}},
    ],
)
def test_a_scan_finds_what_service_finds(recording, spec):
    cluster = recording("recorded/quiet")
    next(each for each in cluster.all("Service") if each["metadata"]["namespace"] == "juniper")["spec"] |= spec

    assert causes(cluster.ask("scan -n juniper")) == causes(cluster.ask("service rates -n juniper")) != []


@pytest.mark.parametrize("ended", [1000, 3601])
def test_a_restart_that_is_over_does_not_explain_why_no_pod_leads(ended, recording):
    cluster = recording("constructed/patroni-no-leader").without("Event")
    for name in ("pg-0", "pg-1"):
        times = {"startedAt": cluster.ago(ended + 20), "finishedAt": cluster.ago(ended)}
        running = {"running": {"startedAt": cluster.ago(ended - 1)}}
        cluster.status(name).update(ready=True, state=running, lastState={"terminated": {"exitCode": 1} | times})
        for condition in cluster.get("Pod", name)["status"]["conditions"]:
            condition.update(status="True", lastTransitionTime=cluster.ago(ended - 5))

    finding = cluster.ask("service pg -n prod").findings[0]

    assert (finding.cause, finding.confidence, finding.active) == ("service-selector-mismatch", "possible", True)
    assert "keep it in the selector" in finding.next
