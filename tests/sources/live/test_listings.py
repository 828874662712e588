import gzip
import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from kubectl_probedoctor import __version__
from kubectl_probedoctor.facts.needs import Listing, Unread
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import EndpointSlice
from kubectl_probedoctor.kube.objects.workload import ReplicaSet
from tests.support.server import page

PODS = Listing(Pod.kind, "shop", essential=True)
PAGES = {"": page("a", "b", token="2"), "2": page(token="3"), "3": page("c")}


def read(cluster, listing):
    reading = cluster.read([listing])[listing]
    return reading if isinstance(reading, Unread) else [each.name for each in reading]


def paged(request):
    request.send(PAGES[request.query.get("continue", "")])


@pytest.mark.parametrize(
    ("listing", "path", "selectors"),
    [
        (Listing(Pod.kind), "/api/v1/pods", {}),
        (Listing(Node.kind, "shop"), "/api/v1/nodes", {}),
        (Listing(Pod.kind, node="n1"), "/api/v1/pods", {"fieldSelector": "spec.nodeName=n1", "resourceVersion": "0"}),
        (Listing(Pod.kind, node="n1", essential=True), "/api/v1/pods", {"fieldSelector": "spec.nodeName=n1"}),
        (Listing(Pod.kind, name="web"), "/api/v1/pods", {"fieldSelector": "metadata.name=web"}),
        (
            Listing(ReplicaSet.kind, "shop", labels="app in (a,b),x=y&z"),
            "/apis/apps/v1/namespaces/shop/replicasets",
            {"labelSelector": "app in (a,b),x=y&z"},
        ),
        (
            Listing(Pod.kind, "shop", name="web", labels="a=b"),
            "/api/v1/namespaces/shop/pods",
            {"fieldSelector": "metadata.name=web", "labelSelector": "a=b"},
        ),
        (
            Listing(Event.kind, "shop", about_kind="Pod", about_name="a,type=x"),
            "/api/v1/namespaces/shop/events",
            {"fieldSelector": r"involvedObject.kind=Pod,involvedObject.name=a\,type\=x"},
        ),
    ],
)
def test_the_server_does_the_selecting(live, listing, path, selectors):
    server, cluster = live(lambda request: request.send(page("web")))
    assert read(cluster, listing) == ["web"]
    assert [(seen.path, seen.query) for seen in server.seen] == [(path, {**selectors, "limit": "500"})]


def test_a_page_token_is_sent_without_the_version_that_asks_for_the_cache(live):
    server, cluster = live(paged)
    read(cluster, Listing(Pod.kind, node="n1"))
    first, *later = [seen.query.get("resourceVersion") for seen in server.seen]
    assert (first, set(later)) == ("0", {None})


def test_pages_are_followed_past_a_short_one_over_one_connection(live):
    requests, progress = [], []
    server, cluster = live(paged, on_request=requests.append, on_progress=progress.append)
    assert read(cluster, PODS) == read(cluster, PODS) == ["a", "b", "c"]
    assert len({seen.client_port for seen in server.seen}) == 1
    assert progress[0] == "read 2 pods"
    assert len(requests) == 6
    assert requests[0].startswith("GET /api/v1/namespaces/shop/pods?limit=500 200, ")
    assert requests[0].endswith(" ms")


def long_page(number, last=4):
    """Its start reaches the client before its end."""
    names = (f"p{number}-{index}" for index in range(100))
    return json.dumps(page(*names, token="" if number == last else str(number + 1))).encode()


def test_a_page_is_asked_for_while_the_one_before_is_still_being_sent(live):
    has_come, in_time = threading.Event(), []

    def respond(request):
        number = int(request.query.get("continue", 1))
        if number == 3:
            has_come.set()
        request.send(long_page(number), before_the_end=lambda: number == 2 and in_time.append(has_come.wait(30)))

    server, cluster = live(respond)
    assert read(cluster, PODS) == [f"p{number}-{index}" for number in range(1, 5) for index in range(100)]
    assert in_time == [True]
    assert [seen.query.get("continue") for seen in server.seen] == [None, "2", "3", "4"]
    assert len({seen.client_port for seen in server.seen}) == 2


def test_a_page_that_was_asked_for_ahead_may_expire_too(live):
    def respond(request):
        if len(server.seen) == 3:
            return request.refuse(410, "The provided continue parameter is too old", "Expired")
        return request.send(long_page(int(request.query.get("continue", 1))))

    server, cluster = live(respond)
    assert read(cluster, PODS) == [f"p{number}-{index}" for number in range(1, 5) for index in range(100)]


def test_a_page_that_hangs_on_the_second_connection_is_hung_up_and_costs_no_earlier_one(live):
    is_hung_up = threading.Event()

    def respond(request):
        if (number := int(request.query.get("continue", 1))) < 3:
            return request.send(long_page(number))
        request.hang()
        return is_hung_up.set()

    _, cluster = live(respond, timeout=1)
    reading = read(cluster, PODS)
    assert (reading.why, len(reading.partial)) == ("timeout", 200)
    assert is_hung_up.wait(30)


def test_it_names_itself_and_takes_gzip(live):
    packed = gzip.compress(json.dumps(page("a")).encode())
    server, cluster = live(lambda request: request.send(packed, headers={"Content-Encoding": "gzip"}))
    assert read(cluster, PODS) == ["a"]
    assert server.seen[0].headers["Accept-Encoding"] == "gzip"
    assert server.seen[0].headers["User-Agent"].startswith(f"kubectl-probedoctor/{__version__} ")


@pytest.mark.parametrize(("expiries", "expected"), [(1, ["a", "b", "c"]), (99, ["a", "b"])])
def test_an_expired_page_starts_the_list_again_but_not_for_ever(live, expiries, expected):
    def respond(request):
        later_pages = sum("continue" in seen.query for seen in server.seen)
        if "continue" in request.query and later_pages <= expiries:
            return request.refuse(410, "The provided continue parameter is too old", "Expired")
        return paged(request)

    server, cluster = live(respond)
    reading = cluster.read([PODS])[PODS]
    assert isinstance(reading, Unread) == (expiries > 1)
    assert [pod.name for pod in getattr(reading, "partial", reading)] == expected
    assert len(server.seen) <= 6


def test_a_list_that_never_ends_is_unread(live):
    _, cluster = live(lambda request: request.send(page("a", token="same")))
    assert "the same page" in read(cluster, PODS).detail


@pytest.mark.parametrize(("name", "sent"), [("web", "web"), ("a b?watch=1#é", "a%20b%3Fwatch%3D1%23%C3%A9")])
def test_a_name_is_one_quoted_get(live, name, sent):
    server, cluster = live(lambda request: request.send({"metadata": {"name": name}}))
    assert read(cluster, Listing(Pod.kind, "shop", name=name)) == [name]
    assert [(seen.path, seen.query) for seen in server.seen] == [(f"/api/v1/namespaces/shop/pods/{sent}", {})]


@pytest.mark.parametrize("name", ["..", ".", "a/b", "../secrets", "%2e%2e"])
def test_a_name_that_would_lead_elsewhere_is_never_sent(live, name):
    server, cluster = live(paged)
    assert read(cluster, Listing(Pod.kind, "shop", name=name)) == read(cluster, Listing(Pod.kind, name)) == []
    assert server.seen == []


def test_a_missing_object_is_an_empty_list(live):
    _, cluster = live(lambda request: request.refuse(404, 'pods "web" not found', "NotFound"))
    assert read(cluster, Listing(Pod.kind, "shop", name="web")) == []


@pytest.mark.parametrize("name", ["", "web"])
@pytest.mark.parametrize(
    "body",
    [b"404 page not found", {"reason": "NotFound", "message": "the server could not find the requested resource"}],
)
def test_a_missing_api_is_unread(live, name, body):
    _, cluster = live(lambda request: request.send(body, 404))
    assert read(cluster, Listing(EndpointSlice.kind, "shop", name=name)).why == "unavailable"


def test_null_items_are_an_empty_list(live):
    _, cluster = live(lambda request: request.send({"kind": "PodList", "metadata": None, "items": None}))
    assert read(cluster, PODS) == []


def test_raw_objects_keep_every_field(live):
    pod = {"metadata": {"name": "web"}, "unmodelled": [1, None]}
    named = Listing(Pod.kind, "shop", name="web")
    _, cluster = live(lambda request: request.send(pod if request.path.endswith("web") else {"items": [pod]}))
    raw = cluster.read_raw([PODS, named])
    assert raw[PODS] == raw[named] == [json.dumps(pod).encode()]


@pytest.mark.parametrize("date", ["Mon, 01 Jan 2001 10:00:00 GMT", "Mon, 01 Jan 2001 12:00:00 +0200"])
def test_now_is_the_servers_time(live, date):
    _, cluster = live(lambda request: request.send(page(), headers={"Date": date}))
    read(cluster, PODS)
    assert timedelta(0) <= cluster.now() - datetime(2001, 1, 1, 10, tzinfo=UTC) < timedelta(minutes=10)


@pytest.mark.parametrize("date", ["soon", "Fri, 31 Dec 9999 23:59:59 GMT"])
def test_a_senseless_date_leaves_the_local_time(live, date):
    _, cluster = live(lambda request: request.send(page(), headers={"Date": date}))
    read(cluster, PODS)
    assert abs(cluster.now() - datetime.now(UTC)) < timedelta(minutes=10)


def test_a_malformed_object_costs_no_other_and_is_named(live):
    first = page("a", "bad", "nulled", token="2")
    first["items"][1]["spec"], first["items"][2]["spec"] = {"containers": 7}, None
    _, cluster = live(lambda request: request.send(page("c") if "continue" in request.query else first))
    unread = read(cluster, PODS)
    assert [pod.name for pod in unread.partial] == ["a", "nulled", "c"]
    assert (unread.why, unread.detail) == ("malformed", "Pod bad: `spec.containers` must be a list, not a whole number")


def test_replicas_share_what_is_equal_across_pages_and_keep_what_differs(live):
    def replica(name):
        container = {"name": "app", "env": [{"name": "MODE", "value": "fast"}], "volumeMounts": [{"name": name}]}
        return {"metadata": {"name": name}, "spec": {"containers": [container]}}

    pages = {"": {"metadata": {"continue": "2"}, "items": [replica("a")]}, "2": {"items": [replica("b")]}}
    _, cluster = live(lambda request: request.send(json.dumps(pages[request.query.get("continue", "")]).encode()))
    first, second = (pod.spec.containers[0] for pod in cluster.read([PODS])[PODS])
    assert first.env is second.env
    assert [each.volume_mounts[0].name for each in (first, second)] == ["a", "b"]
