"""What a cause declares about itself, in its own file."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.diagnosis.engine.answers import Answer

State = TypeVar("State")


class Tier(IntEnum):
    """Where several causes fit one object, the one of the first tier is the finding."""

    SHARED = auto()
    """One fault that hurts many objects."""
    REMOVED = auto()
    """The cluster ended it, so how it ended is only an effect."""
    CANNOT_START = auto()
    KILLED = auto()
    """The kernel, the runtime or the kubelet stopped it, and says why."""
    MISCONFIGURED_PROBE = auto()
    STATED_BY_APP = auto()
    """The app's log names what it lacks."""
    STATED_BY_CLUSTER = auto()
    """A status, a spec or a figure shows it."""
    FAILING_PROBE = auto()
    BARE_EXIT = auto()
    """The app ended, and nothing deeper shows."""
    UNKNOWN = auto()
    """Such an answer gives way to any cause further down, and is never the root of a chain."""


class Blame(Enum):
    WORKLOAD = auto()
    """Its spec, image or settings may be at fault, so undoing a rollout may help."""
    NODE = auto()
    CLUSTER = auto()
    """Something outside the workload, and not one node."""


class Rule(NamedTuple):
    state_type: type
    check: Callable[[Any], Answer]


def on(state_type: type[State], check: Callable[[State], Answer]) -> Rule:
    return Rule(state_type, check)


class Cause(Struct, frozen=True, eq=False, dict=True):
    module: str
    """The `__name__` of its file. The file's name is the cause's id, and its docstring the cause's page."""
    tier: Tier
    rules: tuple[Rule, ...]
    outranks: tuple[str, ...] = ()
    """Causes of the same tier that come after it, and so do those that they outrank."""
    explains: tuple[str, ...] = ()
    """Nearer causes of the same object. The first that fits becomes the next link of the chain."""
    blames: Blame = Blame.WORKLOAD
    compare_across_nodes: bool = True
    """False where the cause already names the node, or no node has a part in it."""
    qos_matters: bool = False
    """Requests and limits bear on it, so its report says what follows from them."""
    refines: tuple[str, ...] = ()
    """Older ids under which such a failure was once reported. `--ignore` of one of them mutes this cause too."""

    @cached_property
    def id(self) -> str:
        return self.module.rpartition(".")[2].replace("_", "-")
