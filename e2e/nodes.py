"""The parts that the lab's nodes play. Odd nodes share one core and even nodes the other."""

NODE_COUNT = 5
ORDINARY = ("node-2", "node-4")
CROWDED = "node-1"
SHORT_OF_MEMORY = "node-3"
FAULTY = "node-5"

RESERVED_TAINT = "example.com/reserved"
TOLERATE_RESERVED = [{"key": RESERVED_TAINT, "operator": "Exists"}]


def reserve_nodes(cluster):
    """Keeps ordinary pods off the nodes that the tests starve or break."""
    cluster.kubectl("taint", "nodes", CROWDED, SHORT_OF_MEMORY, FAULTY, f"{RESERVED_TAINT}:NoSchedule", "--overwrite")


def on_node(name):
    """The pod spec fields that send a pod to one node."""
    return {"nodeSelector": {"kubernetes.io/hostname": name}, "tolerations": TOLERATE_RESERVED}
