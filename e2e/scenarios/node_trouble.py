"""Faults of a node, or of a pod's place on it. Each needs one of the lab's reserved nodes."""

from functools import partial

from e2e.cluster import lab
from e2e.manifests import container, deployment, pause, pod, say, server, unless_killed
from e2e.nodes import CROWDED, FAULTY, LOST, SHORT_OF_MEMORY, allowed_on, pinned_to
from e2e.scenarios.scenario import Scenario, wait_until_ready

OnTheLab = partial(Scenario, needs_lab=True)

MOST_OF_A_NODE = {"requests": {"cpu": "600m"}}
# The kubelet never evicts a pod of this class, and the scheduler makes room for it.
CRITICAL = {"priorityClassName": "system-cluster-critical"}
TRUST_STORE = "/var/lib/trust"


def hold_memory(mebibytes):
    """dd keeps its block in memory for as long as nothing reads the pipe."""
    return f"dd if=/dev/zero bs={mebibytes}M count=1 | sleep inf &"


def preempt(cluster, namespace, name):
    wait_until_ready(cluster, namespace, name)
    cluster.apply(namespace, [pod("signals", server(resources=MOST_OF_A_NODE), **CRITICAL, **pinned_to(CROWDED))])


def kill_sandbox(cluster, namespace, name):
    wait_until_ready(cluster, namespace, name)
    found = cluster.get("pod", name, "-n", namespace)
    ctr = partial(lab, "exec", found["spec"]["nodeName"], "ctr", "-n", "k8s.io")
    match = f'labels."io.kubernetes.pod.uid"=={found["metadata"]["uid"]},labels."io.cri-containerd.kind"==sandbox'
    ctr("tasks", "kill", "--signal", "KILL", ctr("containers", "list", "--quiet", match))


def lose_node(cluster, namespace, name):
    wait_until_ready(cluster, namespace, name)
    lab("stop-node", LOST)


def damage_one_node_then_scale_up(cluster, namespace, name):
    lab("exec", FAULTY, "sh", "-c", f"mkdir -p {TRUST_STORE} && touch {TRUST_STORE}/damaged")
    cluster.kubectl("scale", "-n", namespace, f"deployment/{name}", "--replicas=12")


def spread_evenly(name):
    rule = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule"}
    return [{**rule, "nodeTaintsPolicy": "Honor", "labelSelector": {"matchLabels": {"app": name}}}]


SCENARIOS = [
    OnTheLab(
        "preempted",
        "a pod of higher priority takes its place",
        [pod("survey", server(resources=MOST_OF_A_NODE), **pinned_to(CROWDED))],
        then=preempt,
        active=None,
    ),
    OnTheLab("sandbox-restarted", "its sandbox dies", [pod("lockers", server())], then=kill_sandbox, active=False),
    OnTheLab(
        "oom-node",
        "with no limit of its own, it uses up the node's memory",
        [
            pod(
                "heatmap",
                container(pause(2), unless_killed("tail /dev/zero"), resources={}),
                restartPolicy="Never",
                **CRITICAL,
                **pinned_to(CROWDED),
            )
        ],
        active=None,
    ),
    OnTheLab(
        "node-local-fault",
        "the same pods crash on one node only",
        [
            deployment(
                "validator",
                server(
                    f"[ ! -e /trust/damaged ] || {{ {say('cannot parse /trust/roots.pem: bad PEM block')}; exit 1; }}",
                    volumeMounts=[{"name": "trust", "mountPath": "/trust"}],
                ),
                replicas=0,
                volumes=[{"name": "trust", "hostPath": {"path": TRUST_STORE, "type": "DirectoryOrCreate"}}],
                topologySpreadConstraints=spread_evenly("validator"),
                **allowed_on(FAULTY),
            )
        ],
        ask="node-skew",
        then=damage_one_node_then_scale_up,
        nearer=("app-crash",),
    ),
    OnTheLab(
        "evicted-node-pressure",
        "it grows slowly, until the kubelet evicts it",
        [
            pod(
                "journeys",
                container(
                    hold_memory("$((ALLOCATABLE_MI - 150))"),
                    f"while :; do {pause(3)}; {hold_memory(20)} done",
                    # For a container with no limit, this field gives the node's allocatable memory.
                    env=[
                        {
                            "name": "ALLOCATABLE_MI",
                            "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}},
                        }
                    ],
                ),
                **pinned_to(SHORT_OF_MEMORY),
            )
        ],
        active=None,
    ),
    OnTheLab("node-down", "its node is lost", [pod("outpost", server(), **pinned_to(LOST))], then=lose_node),
]
