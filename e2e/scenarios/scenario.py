"""A fault to stage, with its true cause."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

HEALTHY = "healthy"


@dataclass(frozen=True)
class Scenario:
    cause: str
    title: str
    manifests: list[dict]
    #: The command that is asked about the first manifest.
    ask: str = "pod"
    #: Runs once the manifests are applied, given the cluster, the namespace and the first manifest's name.
    then: Callable | None = None
    #: Nearer links of the true chain: a fair answer while the deeper evidence is not there yet.
    nearer: tuple[str, ...] = ()
    #: None where either answer is fair.
    active: bool | None = True
    exit_code: int | None = None
    needs_lab: bool = False

    @property
    def name(self):
        return self.manifests[0]["metadata"]["name"]

    @property
    def command(self):
        if self.ask == "node-skew":
            return [self.ask, "-l", f"app={self.name}"]
        return [self.ask, f"deployment/{self.name}" if self.ask == "rollout" else self.name]

    def __str__(self):
        return f"{self.cause}:{self.name}"


def stage(cluster, namespace, scenarios):
    """Stages side by side all the scenarios that this cluster can hold."""
    possible = [scenario for scenario in scenarios if cluster.is_lab or not scenario.needs_lab]
    cluster.apply(namespace, [manifest for scenario in possible for manifest in scenario.manifests])
    with ThreadPoolExecutor(len(possible)) as pool:
        actions = [pool.submit(each.then, cluster, namespace, each.name) for each in possible if each.then]
    for action in actions:
        action.result()


def wait_until_ready(cluster, namespace, name):
    cluster.kubectl("wait", "-n", namespace, "--for=condition=Ready", "--timeout=120s", f"pod/{name}")
