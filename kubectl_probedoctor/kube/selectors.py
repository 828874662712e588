"""Label selectors, as typed after `-l` and as written in a workload."""

from collections.abc import Mapping
from functools import lru_cache

from kubectl_probedoctor.common.errors import BadUsage
from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.objects.placement import LabelSelector, Requirement
from kubectl_probedoctor.kube.quantities import parse_quantity

_COMMA_OUTSIDE_PARENTHESES = regex(r",(?![^()]*\))")
_KEY = r"(?P<key>[\w./-]+)"
_EQUALITY = regex(rf"{_KEY}\s*(?P<operator>==|=|!=)\s*(?P<values>[\w.-]*)")
_MEMBERSHIP = regex(rf"{_KEY}\s+(?P<operator>in|notin)\s*\((?P<values>[\w.,\s-]*)\)")
_EXISTENCE = regex(rf"(?P<operator>!?)\s*{_KEY}(?P<values>)")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", "": "Exists", "!": "DoesNotExist"}


@lru_cache(maxsize=1024)
def parse_selector(text: str) -> LabelSelector:
    requirements = []
    for term in _COMMA_OUTSIDE_PARENTHESES.split(text) if text.strip() else ():
        term = term.strip()
        match = _EQUALITY.fullmatch(term) or _MEMBERSHIP.fullmatch(term) or _EXISTENCE.fullmatch(term)
        if match is None:
            raise BadUsage(f"`{text}` is not a label selector; write it as `app=web,tier in (a,b),!canary`")
        values = tuple(value.strip() for value in match["values"].split(","))
        requirements.append(Requirement(match["key"], _OPERATORS[match["operator"]], values))
    return LabelSelector(match_expressions=tuple(requirements))


def matches(selector: LabelSelector, labels: Mapping[str, str]) -> bool:
    return selector.match_labels.items() <= labels.items() and all(
        _meets(requirement, labels) for requirement in selector.match_expressions
    )


def _meets(requirement: Requirement, labels: Mapping[str, str]) -> bool:
    if requirement.operator in ("In", "NotIn"):
        return (labels.get(requirement.key) in requirement.values) == (requirement.operator == "In")
    if requirement.operator in ("Gt", "Lt"):
        has, bound = (parse_quantity(each) for each in (labels.get(requirement.key), "".join(requirement.values)))
        return has is not None and bound is not None and (has > bound if requirement.operator == "Gt" else has < bound)
    return (requirement.key in labels) == (requirement.operator == "Exists")


def describe_selector(selector: LabelSelector) -> str:
    """Empty for one that selects everything."""
    expressions = (
        f"{each.key} {each.operator}" + (f" ({','.join(each.values)})" if each.values else "")
        for each in selector.match_expressions
    )
    return ",".join(filter(None, (selector_text(selector.match_labels), *expressions)))


def selector_text(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))


def describe_requirement(requirement: Requirement) -> str:
    """`disk=ssd`, `zone in (a, b)`, `!spot`."""
    key, operator, values = requirement.key, requirement.operator, requirement.values
    if operator in ("Exists", "DoesNotExist"):
        return key if operator == "Exists" else f"!{key}"
    return (
        f"{key}={values[0]}"
        if operator == "In" and len(values) == 1
        else f"{key} {operator.lower()} ({', '.join(values)})"
    )
