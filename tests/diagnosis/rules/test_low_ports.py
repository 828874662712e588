"""Which port an app was refused, and whether that port needs root."""

import pytest


@pytest.mark.parametrize(("port", "named"), [(1023, 1023), (1024, 80)])
def test_only_a_port_below_1024_is_named_as_the_one_that_needs_root(port, named, recording):
    cluster = recording("apps/config")
    cluster.container("assets")["ports"] = [{"containerPort": port}, {"containerPort": 80}]
    cluster.log("assets", "fatal: bind: permission denied")

    (finding,) = cluster.ask("pod assets -n app-web").findings

    assert f"may not bind port {named}:" in finding.headline


BIND_ERRORS = (
    "fatal: failed to bind to localhost:{}: permission denied",
    "main.go:45: listen tcp web.internal:{}: bind: permission denied",
    "System.IO.IOException: Failed to bind to address http://web:{}: permission denied",
    "fatal: cannot bind *:{}: permission denied",
    "Error: listen EACCES: permission denied 0.0.0.0:{}",
    "fatal: listener.go:45: listen tcp :{}: bind: permission denied",
    "fatal: bind.rs:88 failed to bind 0.0.0.0:{}: permission denied",
    "fatal: listener main.go:45: listen tcp :{}: bind: permission denied",
    "fatal: listen tcp :{}: bind: permission denied, see https://docs.example.com:444/bind",
)


@pytest.mark.parametrize("error", BIND_ERRORS)
def test_the_port_that_needs_root_is_the_one_in_the_error(error, recording):
    cluster = recording("apps/config")
    cluster.log("assets", error.format(443))

    (finding,) = cluster.ask("pod assets -n app-web").findings

    assert (finding.cause, finding.confidence) == ("permission-denied", "likely")
    assert "may not bind port 443:" in finding.headline
    assert finding.next.startswith("let the pod bind low ports by a sysctl")


@pytest.mark.parametrize("error", BIND_ERRORS)
def test_a_high_port_that_is_refused_is_not_put_down_to_the_user(error, recording):
    cluster = recording("apps/config")
    cluster.log("assets", error.format(8080))

    (finding,) = cluster.ask("pod assets -n app-web").findings

    assert finding.cause == "app-crash"
