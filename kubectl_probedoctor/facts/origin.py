"""Where the facts came from, and commands that go back to the same place."""

import shlex

from msgspec import Struct

from kubectl_probedoctor.kube.kind import Ref


class Origin(Struct, frozen=True):
    context: str | None = None
    """The kubeconfig context that was read, or that a snapshot was taken from."""
    path: str | None = None
    """The value of `--from`."""
    flags: tuple[str, ...] = ()
    """The connection flags, without secrets, with which a pasted command hits the same cluster."""
    namespaces: tuple[str, ...] = ()
    """Those whose pods a file holds in full, if it does not hold the whole cluster's."""
    skipped: tuple[str, ...] = ()
    """Why each of the input's damaged files could not be read."""
    has_past: bool = False
    """There is a Prometheus to ask, or the snapshot holds what one answered."""
    past_flags: tuple[str, ...] = ()

    def kubectl(self, *words: str | Ref, namespace: str = "") -> str:
        return shlex.join(("kubectl", *self.flags, *_in(namespace), *map(_typed, words)))

    def probedoctor(self, *words: str | Ref, namespace: str = "") -> str:
        place = ("--from", self.path) if self.path else self.flags
        return shlex.join(("kubectl", "probedoctor", *map(_typed, words), *_in(namespace), *place, *self.past_flags))


def _typed(word: str | Ref) -> str:
    return word if isinstance(word, str) else word.typed


def _in(namespace: str) -> tuple[str, ...]:
    return ("-n", namespace) if namespace else ()
