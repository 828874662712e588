import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from kubectl_probedoctor.facts.needs import Listing, LogTail
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.sources.live import request_batch
from tests.support.server import page

PODS = Listing(Pod.kind, essential=True)
EVENTS = Listing(Event.kind)
LOGS = [LogTail("shop", f"web-{number}", "app", previous=False) for number in range(20)]


def only_pods_answer(request):
    return request.send(page("web")) if request.path.endswith("/pods") else request.hang()


@pytest.fixture
def impatient(monkeypatch):
    """0.3s of an hour."""
    monkeypatch.setattr(request_batch, "_SILENCE", 1 / 12000)


def test_all_the_logs_of_a_run_go_out_at_once(live):
    logs = [LogTail("shop", f"web-{number}", "app", previous=False) for number in range(LogTail.most_in_a_run)]
    all_in = threading.Barrier(len(logs), timeout=30)
    _, cluster = live(lambda request: (all_in.wait(), request.send(b"bye")))
    assert set(cluster.read(logs).values()) == {"bye"}


def test_a_server_that_answers_at_once_gets_few_connections(live, monkeypatch):
    monkeypatch.setattr(request_batch, "_PATIENCE_SECONDS", 60)
    logs = [LogTail("shop", f"web-{number}", "app", previous=False) for number in range(LogTail.most_in_a_run)]
    server, cluster = live(lambda request: request.send(b"bye"))
    assert set(cluster.read(logs).values()) == {"bye"}
    assert len({seen.client_port for seen in server.seen}) <= 24


def test_the_essential_requests_go_first(live, monkeypatch):
    monkeypatch.setattr(request_batch, "MOST_AT_ONCE", 1)
    monkeypatch.setattr(request_batch, "_USUALLY_AT_ONCE", 1)
    server, cluster = live(lambda request: request.send(page()))
    cluster.read([LOGS[0], EVENTS, PODS])
    assert [seen.path.rpartition("/")[2] for seen in server.seen] == ["pods", "events", "log"]
    assert len({seen.client_port for seen in server.seen}) == 1


def test_optional_evidence_that_hangs_is_given_up_and_starves_no_later_round(live, impatient):
    _, cluster = live(only_pods_answer, timeout=3600)
    readings = cluster.read([*LOGS, EVENTS, PODS])
    assert {readings[need].why for need in [*LOGS, EVENTS]} == {"timeout"}
    assert readings[PODS][0].name == cluster.read([PODS])[PODS][0].name == "web"


def test_a_request_that_is_given_up_is_hung_up_and_logged(live, impatient):
    asked, hung_up, log = threading.Event(), threading.Event(), []

    def respond(request):
        if request.path.endswith("/pods"):
            asked.wait(30)
            request.send(page())
        else:
            asked.set()
            request.hang()
            hung_up.set()

    _, cluster = live(respond, timeout=3600, on_request=log.append)
    cluster.read([PODS, EVENTS])
    assert hung_up.wait(30)
    assert log[-1].startswith("GET /api/v1/events?limit=500 given up in ")


@pytest.mark.parametrize(("timeout", "seconds_a_page", "pages"), [(600, 300, 1), (600, 50, 10)])
def test_slow_evidence_gets_the_users_whole_budget(live, monkeypatch, timeout, seconds_a_page, pages):
    def respond(request):
        number = int(request.query.get("continue", 1))
        clock.monotonic = lambda: time.monotonic() + number * seconds_a_page
        request.send(page(str(number), token=str(number + 1) if number < pages else ""))

    clock = SimpleNamespace(monotonic=time.monotonic)
    monkeypatch.setattr(request_batch, "time", clock)
    _, cluster = live(respond, timeout=timeout)
    assert len(cluster.read([EVENTS])[EVENTS]) == pages


def test_pages_of_small_objects_grow(live):
    names = [str(number) for number in range(500)]
    server, cluster = live(lambda request: request.send(page(*names, token="" if "continue" in request.query else "2")))
    cluster.read([EVENTS])
    assert [seen.query["limit"] for seen in server.seen] == ["500", "10000"]


def test_past_the_timeout_the_pages_so_far_are_kept_until_it_is_renewed(live):
    def respond(request):
        return request.hang() if "continue" in request.query else request.send(page("a", "b", token="2"))

    server, cluster = live(respond)
    cluster.renew(2)
    unread = cluster.read([PODS])[PODS]
    assert (unread.why, [pod.name for pod in unread.partial]) == ("timeout", ["a", "b"])
    assert cluster.read([EVENTS])[EVENTS].why == "timeout"
    assert len(server.seen) == 2

    server.respond = only_pods_answer
    cluster.renew(60)
    assert cluster.read([PODS])[PODS][0].name == "web"


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_a_hanging_run_quietly(live):
    asked = threading.Event()
    server, _ = live(lambda request: (asked.set(), request.hang()))
    # Through `run`, so that the interpreter's ordinary exit would wait for any thread that is not a daemon.
    program = """if True:
        import os, signal, sys
        from kubectl_probedoctor.cli.main import run
        from kubectl_probedoctor.sources.live.transport import Connection
        Connection._break_off = lambda _: None  # As when it is still connecting, and has no socket to shut.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.exit(run(sys.argv[1:], stdin=sys.stdin.buffer, stdout=sys.stdout, stderr=sys.stderr, environ=os.environ))
    """
    command = [sys.executable, "-c", program, "pod", "web", "--server", server.url, "--timeout", "1h"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        while not asked.wait(0.05) and process.poll() is None:
            pass
        process.send_signal(signal.SIGINT)
        try:
            assert (process.communicate(timeout=60)[0].strip(), process.returncode) == (b"", 130)
        finally:
            process.kill()
