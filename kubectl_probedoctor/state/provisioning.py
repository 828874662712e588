"""What shows of a controller's work on an object that it should set up: a load balancer, an Ingress, a Gateway."""

from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.objects.base import Condition, Conditions, KubeObject
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.report.contract import Evidence

# A controller that runs writes an object's status or endpoints within seconds.
TIME_TO_ANSWER = 60
# A cloud takes a few minutes to make a load balancer.
TIME_TO_GET_AN_ADDRESS = 300


def age_of(found: KubeObject, facts: Facts) -> float:
    return seconds_between(found.metadata.creation_timestamp, facts.now) or 0


def own_events(found: KubeObject, facts: Facts) -> list[Event]:
    return [each for each in facts.events_about(found.ref) if each.about.uid in ("", found.metadata.uid)]


def current(found: KubeObject, status: Conditions, name: str) -> Condition | None:
    """None where the condition was written for an earlier spec."""
    condition = status.condition(name)
    return None if condition and 0 < condition.observed_generation < found.metadata.generation else condition


def denied(found: KubeObject, status: Conditions, *names: str) -> Condition | None:
    """The first of these conditions that is False for the present spec."""
    conditions = (current(found, status, name) for name in names)
    return next((each for each in conditions if each and each.status == "False"), None)


def quote_condition(found: KubeObject, condition: Condition) -> Evidence:
    text = f'{condition.type} is {condition.status}, {condition.reason}: "{condition.message}"'
    return Evidence(text, f"status of {found.ref}")
