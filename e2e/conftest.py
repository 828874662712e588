"""Where the tests get their cluster: a lab of their own, or a disposable one that is named to them."""

import os
import shutil
from pathlib import Path

import pytest

from e2e.cluster import Cluster, lab
from e2e.nodes import NODE_COUNT, NODE_MEMORY_MI, reserve_nodes

GIVEN_KUBECONFIG = os.environ.get("PROBEDOCTOR_E2E_KUBECONFIG")


@pytest.fixture(scope="session")
def kubectl_path():
    """A real kubectl. Starts no cluster."""
    from_lab = Path(lab("bin"), "kubectl")
    if not from_lab.exists():
        if GIVEN_KUBECONFIG and (on_path := shutil.which("kubectl")):
            return Path(on_path)
        lab("install")
    return from_lab


@pytest.fixture(scope="session")
def cluster(kubectl_path):
    if GIVEN_KUBECONFIG:
        given = Cluster(Path(GIVEN_KUBECONFIG).resolve(), kubectl_path, is_lab=False)
        given.kubectl("get", "--raw", "/readyz")
        yield given
        return
    kubeconfig = Path(lab("kubeconfig"))
    if kubeconfig.parent.exists():
        pytest.fail(f"a lab is already up: run `e2e/lab down`, or set PROBEDOCTOR_E2E_KUBECONFIG={kubeconfig}")
    try:
        lab("up", NODE_COUNT, LAB_NODE_MEMORY_MI=NODE_MEMORY_MI)
        own = Cluster(kubeconfig, kubectl_path, is_lab=True)
        reserve_nodes(own)
        yield own
    finally:
        lab("down")


@pytest.fixture(scope="session")
def own_lab(cluster):
    if not cluster.is_lab:
        pytest.skip("needs control of the lab's nodes")
