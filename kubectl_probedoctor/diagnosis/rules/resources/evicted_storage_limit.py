"""The pod wrote more to local disk than its own limit allows, and was evicted.

## Evidence
The reason `Evicted`, with a message that names the pod's ephemeral storage limit or an `emptyDir`'s `sizeLimit`.
The node is fine.

## Remedy
Raise that limit, or write less: logs, caches and temporary files all count.
"""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.report.contract import RuledOut
from kubectl_probedoctor.state.pod import PodState

# kubernetes/kubernetes: pkg/kubelet/eviction/helpers.go
_OWN_LIMIT = regex(
    r"local ephemeral storage limit|ephemeral local storage usage exceeds|Usage of EmptyDir volume", re.I
)


def check_pod(state: PodState) -> Answer:
    quoted = state.eviction
    if quoted is None or not _OWN_LIMIT.search(quoted.text):
        return None
    setting = "the emptyDir's sizeLimit" if "emptydir" in quoted.text.lower() else "the ephemeral-storage limit"
    return Supported(
        f"{state.pod.ref} was evicted for passing its own storage limit",
        "confirmed",
        (link(f"it wrote more than {setting} allows", quoted),),
        (Remedy(f"raise {setting}, or make the app clean up what it writes"),),
        ruled_out=(RuledOut("evicted-node-pressure", "the message names the pod's own limit, not the node"),),
    )


CAUSE = Cause(__name__, Tier.REMOVED, (on(PodState, check_pod),), outranks=("evicted-node-pressure",))
