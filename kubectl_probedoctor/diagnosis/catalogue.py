"""The causes. Each is a module of `rules`, named after its id, whose docstring is its page."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from kubectl_probedoctor.diagnosis import rules

if TYPE_CHECKING:
    from kubectl_probedoctor.diagnosis.answers import Answer

CAUSE_IDS = tuple(sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(rules.__path__)))
FAMILIES = (
    "Probe timing",
    "Probe target",
    "Readiness",
    "Resources",
    "Process",
    "Cannot start",
    "Removal",
    "Node",
    "Service",
    "None fits",
)
Scope = Literal["container", "pod", "workload", "service", "node", "suspect"]
Rule = Callable[[Any], "Answer"]


def page(cause: str) -> str:
    return inspect.getdoc(_module(cause)) or ""


def families() -> dict[str, list[str]]:
    return {family: [cause for cause in CAUSE_IDS if family == _module(cause).FAMILY] for family in FAMILIES}


@cache
def rules_for(scope: Scope) -> tuple[tuple[str, Rule], ...]:
    """Each module's `check_SCOPE` function, with its cause."""
    found = ((cause, getattr(_module(cause), f"check_{scope}", None)) for cause in CAUSE_IDS)
    return tuple((cause, rule) for cause, rule in found if rule)


def _module(cause: str) -> ModuleType:
    return importlib.import_module(f"{rules.__name__}.{cause.replace('-', '_')}")
