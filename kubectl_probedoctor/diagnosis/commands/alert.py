"""`alert`: asks the question that each alert calls for. Alerts with one root become one finding."""

from msgspec.structs import replace

from kubectl_probedoctor.common.errors import BadUsage, NotFound
from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.diagnosis.commands.alert_routes import ALWAYS_FIRING, AlertRoute, route_of
from kubectl_probedoctor.diagnosis.commands.base import Outcome, unknown
from kubectl_probedoctor.diagnosis.commands.rollout import rollout
from kubectl_probedoctor.diagnosis.commands.scan import scan
from kubectl_probedoctor.diagnosis.commands.why import why
from kubectl_probedoctor.diagnosis.engine.subject import Overview
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Alert, Question
from kubectl_probedoctor.report.contract import Note, Table, Target

_COMMANDS = {"why": why, "rollout": rollout, "scan": scan}


def alert(question: Question, walk: Walk) -> Outcome:
    firing = [each for each in question.alerts if each.name not in ALWAYS_FIRING]
    if not firing:
        return Outcome(target=Target("Cluster"), overview=Overview(all_well="no alert is firing; nothing was checked"))
    by_question = group_by(firing, lambda each: _asked_by(each, question))
    answers = [
        (listed(dict.fromkeys(each.name for each in alerts)), _answer(*asked, walk, is_alone=len(by_question) == 1))
        for asked, alerts in by_question.items()
    ]
    if len(answers) == 1:
        names, outcome = answers[0]
        note = Note("alert", f"{names}, about {outcome.scope}" if outcome.scope else names)
        return replace(outcome, overview=replace(outcome.overview, notes=(note, *outcome.overview.notes)))
    outcomes = [outcome for _, outcome in answers]
    namespaces = {each.target.namespace for each in outcomes}
    namespace = namespaces.pop() if len(namespaces) == 1 else None
    rows = tuple((names, outcome.scope or "-", _in_a_line(outcome)) for names, outcome in answers)
    return Outcome(
        target=Target("Namespace", namespace, namespace) if namespace else Target("Cluster"),
        scope=count(len(firing), "alert"),
        diagnoses=[found for each in outcomes for found in each.diagnoses],
        overview=Overview(
            all_well=f"nothing is failing now in what the {len(firing)} alerts name",
            starting=next(filter(None, (each.overview.starting for each in outcomes)), ""),
            unknown=next(filter(None, (each.overview.unknown for each in outcomes)), ""),
            tables=(Table("alerts", ("alert", "about", "answer"), rows),),
        ),
    )


def _asked_by(alert: Alert, question: Question) -> tuple[AlertRoute, Question]:
    route, labels = route_of(alert)
    # The alerts about a whole cluster bear the namespace of their exporter, or none.
    namespace = None if route.causes else labels.get("namespace") or question.namespace
    name = f"{route.type}/{labels[route.label]}" if route.label else ""
    return route, replace(question, command=route.command or "alert", namespace=namespace, name=name, alerts=())


def _answer(route: AlertRoute, question: Question, walk: Walk, *, is_alone: bool) -> Outcome:
    blind = f"this plugin cannot see {route.unseen}"
    if route.command is None:
        return unknown(Target("Cluster"), f"the alert names no object to look at, and {blind}")
    try:
        outcome = _COMMANDS[route.command](question, walk)
    except (NotFound, BadUsage) as error:
        if is_alone:
            raise
        return replace(unknown(Target("Cluster", question.namespace), str(error)), scope=question.name)
    found = [each for each in outcome.diagnoses if not route.causes or each.cause.id in route.causes]
    overview = outcome.overview
    if route.unseen and not overview.unknown and not any(each.active for each in found):
        seen = (
            "no failure that would follow from it shows"
            if route.causes or found
            else overview.starting or overview.all_well
        )
        overview = replace(overview, unknown=f"{seen}, but {blind}")
    return replace(outcome, diagnoses=found, overview=overview)


def _in_a_line(outcome: Outcome) -> str:
    overview = outcome.overview
    if active := listed(dict.fromkeys(each.cause.id for each in outcome.diagnoses if each.active)):
        return active
    return overview.unknown or overview.starting or ("it has recovered" if outcome.diagnoses else overview.all_well)
