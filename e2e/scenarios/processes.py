"""Processes that end: by themselves, by the kernel's hand or by the kubelet's."""

from e2e.manifests import IDLE, PORT, container, deployment, listen, pause, pod, say, server, unless_killed
from e2e.scenarios.scenario import Scenario


def crash(*log, code=1):
    return container(say("version 4.2.0 is starting"), pause(2), f"{say(*log)} >&2", f"exit {code}")


SCENARIOS = [
    Scenario(
        "oom-container-limit",
        "its working set is larger than its memory limit",
        [
            deployment(
                "tiles",
                server(
                    pause(2),
                    unless_killed("dd if=/dev/zero of=/dev/null bs=60M count=1"),
                    resources={"requests": {"cpu": "8m"}, "limits": {"memory": "48Mi"}},
                ),
            )
        ],
    ),
    Scenario(
        "oom-heap",
        "the runtime's heap is full; the kernel killed nothing",
        [
            pod(
                "geocoder",
                crash("FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory", code=134),
            )
        ],
    ),
    Scenario(
        "app-crash",
        "a bug in the app",
        [pod("refunds", crash("panic: assignment to entry in nil map", "", "goroutine 1 [running]:", code=2))],
    ),
    Scenario(
        "dependency-unreachable",
        "its database refuses connections",
        [pod("tickets", crash("Error: connect ECONNREFUSED 192.0.2.44:5432", "    at TCPConnectWrap.afterConnect"))],
    ),
    Scenario(
        "port-conflict",
        "two containers want one port",
        [pod("concourse", server(), container(pause(4), f"exec httpd -f -p {PORT}", name="exporter", ports=[]))],
    ),
    Scenario(
        "killed-by-signal",
        "SIGKILL, with no OOM kill and no probe",
        [pod("telemetry", container("sleep inf &", "sleep 4", "kill -KILL $!", "wait $!"))],
        exit_code=137,
    ),
    Scenario(
        "start-command-broken",
        "the command is not in the image",
        [pod("shuttle", container(command=["/srv/bin/shuttle", "--serve"]))],
    ),
    Scenario(
        "exits-successfully",
        "a one-off script under a Deployment",
        [deployment("seeder", container(say("12 stations written"), pause(1)))],
        exit_code=0,
    ),
    Scenario(
        "init-container-failing",
        "an init container fails",
        [
            pod(
                "wagons",
                server(),
                initContainers=[{**crash("schema check: 2 tables differ", code=4), "name": "verify"}],
            )
        ],
    ),
    Scenario(
        "lifecycle-hook-failed",
        "the postStart hook fails",
        [pod("announcer", container(listen(), IDLE, lifecycle={"postStart": {"exec": {"command": ["false"]}}}))],
    ),
    Scenario(
        "deadline-exceeded",
        "it outlives activeDeadlineSeconds",
        [pod("reindex", container(IDLE), restartPolicy="Never", activeDeadlineSeconds=20)],
        active=None,
    ),
    Scenario(
        "evicted-storage-limit",
        "it writes past its own storage limit",
        [
            pod(
                "spooler",
                container(
                    "head -c 9000000 /dev/zero >/tmp/spool", IDLE, resources={"limits": {"ephemeral-storage": "4Mi"}}
                ),
            )
        ],
        active=None,
    ),
]
