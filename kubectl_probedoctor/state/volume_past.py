"""How full a claim's volume has been."""

from collections.abc import Sequence

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.sizes import format_size
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.past import VOLUME_FREE, VOLUME_SIZE, Sample
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolumeClaim
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.curves import Climb, graph, latest_climb, told_once

# A backup or a compaction writes for less than this, and then gives the space back.
_LONGEST_BURST = 2400
# The kubelet measures a volume every minute or two. After this long it is no longer mounted.
_STALE = 900
# Of its size. A write fails while the last few blocks are still free.
_FULL = 0.995


class VolumePast(Struct, frozen=True, dict=True):
    size: float
    used: Sequence[Sample]
    """All that is not available, so the blocks that the file system keeps for itself count too."""

    @property
    def free(self) -> float:
        return self.size - self.used[-1][1]

    @property
    def is_full(self) -> bool:
        return self.used[-1][1] >= _FULL * self.size

    @property
    def filled_at(self) -> float | None:
        """None unless it is full, and was seen to have room."""
        return (
            next((at for at, used in reversed(self.used) if used < _FULL * self.size), None) if self.is_full else None
        )

    @property
    def evidence(self) -> Evidence:
        text, filled_at = f"{format_size(self.free)} of {format_size(self.size)} is free", self.filled_at
        if filled_at:
            climb = latest_climb([each for each in self.used if each[0] <= filled_at], _LONGEST_BURST)
            text += f"; it has been full for {format_duration(self.used[-1][0] - filled_at)}"
            text += f", after filling by {climb.pace}" if climb else ""
        return Evidence(text, "Prometheus", graph("space used", "bytes", self.used, self.size))

    @cached_property
    def climb(self) -> Climb | None:
        return latest_climb(self.used, _LONGEST_BURST)


def claims_of(pod: Pod) -> list[Ref]:
    sources = (volume.persistent_volume_claim for volume in pod.spec.volumes)
    return [Ref(PersistentVolumeClaim.kind, pod.namespace, each.claim_name) for each in sources if each]


def volume_past(facts: Facts, claim: Ref) -> VolumePast | None:
    history = facts.history("volume", claim.namespace, claim.name)
    if history is None:
        return None
    sizes, free = (
        [sample for each in told_once(history.of(metric)) for sample in each.samples]
        for metric in (VOLUME_SIZE, VOLUME_FREE)
    )
    if not sizes or not free or sizes[-1][1] <= 0 or facts.now.timestamp() - free[-1][0] > _STALE:
        return None
    size_at, size = dict(sizes), sizes[-1][1]
    return VolumePast(size, [(at, size_at.get(at, size) - left) for at, left in free])
