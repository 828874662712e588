"""Probes that are too hasty or misaimed, apps that are not ready, and pods that are fine."""

from e2e.manifests import (
    HANDLER,
    IDLE,
    PORT,
    burn,
    container,
    deployment,
    http,
    listen,
    pause,
    pod,
    probe,
    respond,
    say,
    server,
    service,
)
from e2e.scenarios.scenario import HEALTHY, Scenario

SLOW_BOOT = (say("warming the route cache"), pause(22))
HASTY_LIVENESS = http(initialDelaySeconds=3)


def killed_while_booting(name, on_sigterm, exit_code):
    app = server(*SLOW_BOOT, on_sigterm=on_sigterm, livenessProbe=HASTY_LIVENESS)
    title = f"liveness kills a slow boot, which ends in {exit_code}"
    return Scenario("liveness-kills-slow-start", title, [deployment(name, app)], exit_code=exit_code)


SCENARIOS = [
    Scenario(
        HEALTHY, "serves from the start", [pod("atlas", server(livenessProbe=http(failureThreshold=9)))], active=False
    ),
    Scenario(
        HEALTHY,
        "fails its startup probe a few times, within its budget",
        [pod("almanac", server(pause(7), startupProbe=http(failureThreshold=45), livenessProbe=http()))],
        active=False,
    ),
    killed_while_booting("timetable", on_sigterm=143, exit_code=143),
    killed_while_booting("fares", on_sigterm=None, exit_code=137),
    killed_while_booting("seatmap", on_sigterm=0, exit_code=0),
    Scenario(
        "startup-budget-too-short",
        "the startup probe gives up before the boot ends",
        [deployment("planner", server(*SLOW_BOOT, startupProbe=http(failureThreshold=4), livenessProbe=http()))],
    ),
    Scenario(
        "probe-wrong-port",
        "readiness asks a port that the app does not open",
        [deployment("kiosk", server(readinessProbe=http(port=7007)))],
    ),
    Scenario(
        "probe-wrong-path",
        "liveness asks a path that answers 404",
        [pod("signage", server(livenessProbe=http("/live", initialDelaySeconds=4)))],
    ),
    Scenario(
        "probe-wrong-scheme",
        "readiness speaks TLS to a plain port",
        [deployment("turnstile", server(readinessProbe=http(scheme="HTTPS")))],
    ),
    Scenario(
        "probe-needs-auth",
        "the health path wants a password",
        [pod("roster", container(listen(password=True), IDLE, readinessProbe=http()))],
    ),
    Scenario(
        "probe-command-broken",
        "liveness runs a program that the image lacks, so the pod stays Ready",
        [pod("beacon", server(livenessProbe=probe(exec={"command": ["/opt/tools/healthcheck"]})))],
    ),
    Scenario(
        "probe-timeout-too-tight",
        "the handler takes longer than the probe waits",
        [
            deployment(
                "loyalty",
                container(
                    listen(handler=f"sleep 1.5; {respond('200 OK')}"),
                    IDLE,
                    readinessProbe=http(HANDLER, timeoutSeconds=1),
                ),
            )
        ],
    ),
    Scenario(
        "app-reports-unready",
        "every backend answers 503, which empties the Service",
        [
            service("bookings"),
            deployment(
                "bookings",
                container(listen(handler=respond("503 Service Unavailable")), IDLE, readinessProbe=http(HANDLER)),
                replicas=2,
            ),
        ],
        ask="service",
    ),
    Scenario(
        "app-not-listening",
        "the app binds to loopback",
        [pod("depot", container(listen(host="127.0.0.1"), IDLE, readinessProbe=probe(tcpSocket={"port": PORT})))],
    ),
    Scenario(
        "readiness-gate-unmet",
        "nothing sets the readiness gate",
        [pod("platform", server(), readinessGates=[{"conditionType": "mesh.example.org/registered"}])],
    ),
    Scenario(
        "liveness-kills-running-app",
        "the app freezes after a time of health",
        [
            pod(
                "dispatch",
                container(
                    listen(),
                    pause(25),
                    "killall -STOP httpd",
                    IDLE,
                    readinessProbe=http(timeoutSeconds=2),
                    livenessProbe=http(initialDelaySeconds=4, timeoutSeconds=2),
                ),
            )
        ],
    ),
    Scenario(
        "cpu-limit-throttling",
        "a CPU limit stretches a short boot past liveness",
        [
            deployment(
                "isochrone",
                server(
                    say("compiling the street graph"),
                    burn(200),
                    resources={"limits": {"cpu": "40m", "memory": "48Mi"}},
                    livenessProbe=http(initialDelaySeconds=18, periodSeconds=4),
                ),
            )
        ],
        nearer=("liveness-kills-slow-start",),
    ),
]
