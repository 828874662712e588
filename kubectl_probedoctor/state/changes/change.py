"""The one notion of a change."""

from datetime import datetime
from enum import Enum, auto

from msgspec import Struct

from kubectl_probedoctor.kube.kind import Ref


class Sort(Enum):
    ROLLOUT = auto()
    RESTART = auto()
    """A rollout that left the pod's spec as it was."""
    IMAGE = auto()
    """The same tag, with a new digest."""
    EDIT = auto()
    CREATION = auto()
    SCALING = auto()
    BOOT = auto()


class Change(Struct, frozen=True):
    sort: Sort
    ref: Ref
    what: str
    """It goes on from the object's name: "was edited: key POOL_SIZE". It never holds a private value."""
    at: datetime
    source: str
    writer: str = ""
    terms: tuple[str, ...] = ()
    """The names and values that changed, as an error or a fix would mention them."""
    replicas: tuple[int, int] | None = None
    """Of a scaling: before and after."""

    def __str__(self) -> str:
        return f"{self.ref} {self.what}"
