import pytest

from tests.support.asking import causes, said, verdict_of
from tests.support.near_miss import near_miss

INGRESS, GATEWAY = "platform/ingress", "platform/gateway"
STATUS, GIFTS = "why ingress/status -n pf-status", "why httproute/gifts -n pf-gifts"


def backend(cluster, name):
    return cluster.get("Ingress", name)["spec"]["rules"][0]["http"]["paths"][-1]["backend"]["service"]


def deny(status, name, reason, generation=1):
    stated = {"type": name, "status": "False", "reason": reason, "message": "no", "observedGeneration": generation}
    status["conditions"] = [stated, *(each for each in status["conditions"] if each["type"] != name)]


@near_miss("route-backend-missing", INGRESS, "why ingress/storefront -n pf-shop", then="healthy")
def test_not_route_backend_missing_where_the_backend_is_an_action_of_the_aws_controller(cluster):
    backend(cluster, "storefront")["port"] = {"name": "use-annotation"}


@near_miss("route-not-accepted", INGRESS, "why ingress/handbook -n pf-handbook", then="healthy")
def test_not_route_not_accepted_where_an_annotation_gives_the_class(cluster):
    ingress = cluster.get("Ingress", "handbook")
    ingress["metadata"]["annotations"] = {"kubernetes.io/ingress.class": ingress["spec"].pop("ingressClassName")}
    ingress["status"] = cluster.get("Ingress", "status")["status"]


def test_an_ingress_that_names_the_pods_port_is_offered_the_services(recording):
    finding = recording(INGRESS).ask("why ingress/blog -n pf-blog").findings[0]

    assert finding.confidence == "confirmed"
    assert finding.fixes[0].patches[0].body[-1]["value"] == {"number": 80}


@pytest.mark.parametrize(
    ("class_name", "has_address", "warning", "expected"),
    [
        ("nginx", False, None, "healthy"),
        ("nginx", False, "BadConfig", "healthy"),
        ("nginx", False, "FailedBuildModel", ("route-not-accepted", "likely")),
        ("nginx", True, "FailedBuildModel", ("route-not-accepted", "possible")),
        ("ngnix", True, None, ("route-not-accepted", "possible")),
        (None, False, None, ("route-not-accepted", "likely")),
        (None, True, None, "healthy"),
    ],
)
def test_whether_a_controller_serves_an_ingress(recording, class_name, has_address, warning, expected):
    cluster = recording(INGRESS)
    cluster.remove(each for each in cluster.all("Event") if each["involvedObject"]["kind"] == "Ingress")
    ingress = cluster.get("Ingress", "status")
    ingress["spec"]["ingressClassName"] = class_name or ""
    cluster.get("IngressClass", "nginx")["metadata"]["annotations"] = {}
    if not has_address:
        ingress["status"] = {"loadBalancer": {}}
    if warning:
        cluster.add_event(ingress, warning, "no", 5)
        cluster.items[-1]["type"] = "Warning"

    assert verdict_of(cluster.ask(STATUS)) == expected


@pytest.mark.parametrize("unread", ["IngressClass", "Service"])
def test_an_ingress_is_unknown_where_what_decides_is_unread(recording, unread):
    cluster = recording(INGRESS).without(unread)
    cluster.get("Ingress", "status")["status"] = {"loadBalancer": {}}

    assert cluster.ask(STATUS).verdict == "unknown"


@pytest.mark.parametrize(("weight", "expected"), [(0, []), (10, ["scaled-to-zero"])])
def test_a_scan_raises_a_workload_at_zero_only_if_a_route_sends_it_requests(recording, weight, expected):
    cluster = recording(GATEWAY)
    cluster.get("HTTPRoute", "gifts")["spec"]["rules"][0]["backendRefs"][1]["weight"] = weight

    assert causes(cluster.ask("scan -n pf-gifts")) == expected


@pytest.mark.parametrize(
    ("granted_to", "expected"), [("pf-gifts", "healthy"), ("other", ("route-backend-missing", "confirmed"))]
)
def test_a_backend_in_another_namespace_needs_a_grant(recording, granted_to, expected):
    cluster = recording(GATEWAY)
    route = cluster.get("HTTPRoute", "gifts")
    route["spec"]["rules"][0]["backendRefs"] = [{"name": "returns", "namespace": "pf-returns", "port": 80}]
    del route["status"]["parents"][0]["conditions"][1]
    source = {"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": granted_to}
    grant = {"apiVersion": "gateway.networking.k8s.io/v1beta1", "kind": "ReferenceGrant"}
    grant["metadata"] = {"name": "callers", "namespace": "pf-returns"}
    cluster.items.append(grant | {"spec": {"from": [source], "to": [{"group": "", "kind": "Service"}]}})

    assert verdict_of(cluster.ask(GIFTS)) == expected


@pytest.mark.parametrize(
    ("parent", "hostname", "words"),
    [
        ({"name": "back-door"}, "", "gateway/back-door does not exist"),
        ({"sectionName": "https"}, "", "no such listener"),
        ({}, "*.example.org", "example.org"),
    ],
)
def test_the_setting_that_keeps_a_route_off_its_gateway_is_named(recording, parent, hostname, words):
    cluster = recording(GATEWAY)
    route = cluster.get("HTTPRoute", "gifts")
    route["spec"]["parentRefs"][0] |= parent
    deny(route["status"]["parents"][0], "Accepted", "NoMatchingParent")
    cluster.get("Gateway", "front-door")["spec"]["listeners"][0]["hostname"] = hostname

    report = cluster.ask(GIFTS)

    assert causes(report) == ["route-not-accepted"]
    assert words in said(report.findings[0])


@pytest.mark.parametrize(("generation", "expected"), [(2, ("route-not-accepted", "confirmed")), (1, "starting")])
def test_a_condition_of_an_earlier_spec_is_no_refusal(recording, generation, expected):
    cluster = recording(GATEWAY)
    route = cluster.get("HTTPRoute", "gifts")
    route["metadata"]["generation"] = 2
    deny(route["status"]["parents"][0], "Accepted", "UnsupportedValue", generation)

    assert verdict_of(cluster.ask(GIFTS)) == expected


@pytest.mark.parametrize(("listener", "expected"), [("http", ["route-not-accepted"]), ("other", [])])
def test_a_broken_listener_fails_only_the_routes_that_hang_on_it(recording, listener, expected):
    cluster = recording(GATEWAY)
    status = cluster.get("Gateway", "front-door")["status"]["listeners"][0]
    status["name"] = listener
    deny(status, "ResolvedRefs", "InvalidCertificateRef")

    assert causes(cluster.ask(GIFTS)) == expected
    assert causes(cluster.ask("why gateway/front-door -n pf-edge")) == ["route-not-accepted"]


def test_a_gateway_with_no_class_is_the_one_finding_of_its_routes(recording):
    cluster = recording(GATEWAY)
    gateway = cluster.get("Gateway", "front-door")
    gateway["spec"]["gatewayClassName"] = "absent"
    del gateway["status"], cluster.get("HTTPRoute", "gifts")["status"]

    (finding,) = cluster.ask(GIFTS).findings

    assert "gatewayclass/absent does not exist" in finding.headline
