"""Runs the likeliest diagnoses against a recording, so that it also holds what they follow out of its scope."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.run import needs
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing, Need, NodeUsage, Reading
from kubectl_probedoctor.snapshot.recording import Recording
from kubectl_probedoctor.sources.files.coverage import ABSENT
from kubectl_probedoctor.sources.source import gather


def rehearse(recording: Recording, questions: Sequence[Question]) -> list[str]:
    """Returns the nodes whose usage was asked for, which is read later, for all their pods at once."""

    def needs_of_all(facts: Facts) -> Iterator[Need]:
        for question in questions:
            try:
                yield from needs(question, facts)
            except Exception as error:
                # A bug in a rule must not cost the evidence, which is also what would show the bug.
                recording.error = recording.error or error

    readings = gather(_Through(recording), needs_of_all).readings
    return [need.node for need in readings if isinstance(need, NodeUsage)]


class _Through:
    """A source that reads through the recording."""

    default_namespace = "default"

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.origin, self.now = recording.cluster.origin, recording.cluster.now

    def read(self, needs: Sequence[Need]) -> Mapping[Need, Reading]:
        self._recording.list(need for need in needs if isinstance(need, Listing))
        self._recording.ask([need for need in needs if not isinstance(need, Listing | NodeUsage)])
        return {need: self._answer(need) for need in needs}

    def _answer(self, need: Need) -> Reading:
        if not isinstance(need, Listing):
            return self._recording.evidence.get(need, ABSENT)
        objects, gap = self._recording.select(need), self._recording.gap(need)
        return replace(gap, partial=objects) if gap else objects
