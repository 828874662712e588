"""The overcommit incident, in short: one change lowers many CPU requests, and one node gets most of the new pods."""

from e2e.manifests import burn, deployment, http, manifest, say, server
from e2e.nodes import CROWDED, ORDINARY, allowed_on

CROWD = [f"line-{number}" for number in range(1, 13)]
QUIET = [f"tram-{number}" for number in range(1, 5)]
POOL_LABEL = "example.com/pool"
# One boot fits the liveness budget several times over; twelve on one core are well past it.
BOOT_CENTISECONDS = 200
LIVENESS = http(initialDelaySeconds=8)


def workload(name, cpu):
    app = server(
        say("loading timetables"),
        burn("$BOOT_CENTISECONDS"),
        envFrom=[{"configMapRef": {"name": "boot"}}],
        resources={"requests": {"cpu": cpu, "memory": "12Mi"}},
        livenessProbe=LIVENESS,
    )
    return deployment(name, app, nodeSelector={POOL_LABEL: "lines"}, **allowed_on(CROWDED))


def boot_cost(centiseconds):
    return manifest("v1", "ConfigMap", "boot", data={"BOOT_CENTISECONDS": str(centiseconds)})


def set_pool(cluster, nodes):
    """Steers the scheduler, so that no pod's spec names a node."""
    cluster.kubectl("label", "nodes", "--all", f"{POOL_LABEL}-")
    cluster.kubectl("label", "nodes", *nodes, f"{POOL_LABEL}=lines")


def lower_requests(cluster, namespace, names, nodes):
    set_pool(cluster, nodes)
    cluster.apply(namespace, [workload(name, "15m") for name in names])
    chosen = ("-n", namespace, "-l", f"app in ({','.join(names)})")
    cluster.kubectl("wait", *chosen, "deployments", "--for=jsonpath={.status.replicas}=2", "--timeout=60s")
    cluster.kubectl("wait", *chosen, "pods", "--for=condition=PodScheduled", "--timeout=60s")


def stage_healthy_revision(cluster, namespace):
    """Its boots are free, so that it can roll out all at once."""
    set_pool(cluster, [CROWDED, *ORDINARY])
    cluster.apply(namespace, [boot_cost(0), *(workload(name, "60m") for name in CROWD + QUIET)])
    cluster.kubectl("wait", "-n", namespace, "deployments", "--all", "--for=condition=Available", "--timeout=120s")


def stage_incident(cluster, namespace):
    cluster.apply(namespace, [boot_cost(BOOT_CENTISECONDS)])
    lower_requests(cluster, namespace, CROWD, [CROWDED])
    set_pool(cluster, ORDINARY)
    cluster.apply(namespace, [workload(name, "15m") for name in QUIET])
    for name in QUIET:
        cluster.kubectl("rollout", "status", "-n", namespace, f"deployment/{name}", "--timeout=120s")
    set_pool(cluster, [CROWDED, *ORDINARY])
