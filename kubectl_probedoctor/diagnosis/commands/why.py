"""`why`: what is wrong with this object? `service` and `node` are the same question, with the type given."""

from collections.abc import Sequence

from msgspec.structs import replace

from kubectl_probedoctor.common.errors import BadUsage
from kubectl_probedoctor.diagnosis.commands.base import Lookup, Outcome, not_found, outcome_for, typed_name, unknown
from kubectl_probedoctor.diagnosis.commands.pod import pod
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.facts.needs import Discovery, Listing
from kubectl_probedoctor.kube.kind import Kind, Ref
from kubectl_probedoctor.kube.kinds import SECRET, built_in_named, kinds_named, shape_of
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.report.contract import Target
from kubectl_probedoctor.state.node import NodeState


def why(question: Question, walk: Walk) -> Outcome:
    facts, (word, _, name) = walk.cluster.facts, question.name.rpartition("/")
    if SECRET.answers_to(word):
        raise BadUsage("Secrets are never read; ask about the pod or the workload that uses this one")
    built_in = built_in_named(word)
    if built_in in (Pod.kind, Node.kind):
        return (pod if built_in == Pod.kind else node)(question, walk)
    if kinds := [built_in] if built_in else kinds_named(word, facts.served_kinds()):
        return about_one(question, walk, kinds, name)
    unread = facts.unread(Discovery())
    if unread or facts.origin.path:
        reason = unread.why if unread else "not in the file"
        return unknown(Target(word, question.namespace, name), f"could not read the type `{word}`: {reason}")
    raise not_found("type of object", word, (kind.name.lower() for kind in facts.served_kinds()), "this cluster")


def service(question: Question, walk: Walk) -> Outcome:
    return about_one(question, walk, *typed_name(question, [Service.kind]))


def node(question: Question, walk: Walk) -> Outcome:
    """Many people may read pods and not nodes, so it goes on without the node itself."""
    facts, (kinds, name) = walk.cluster.facts, typed_name(question, [Node.kind])
    lookup, state = Lookup(question, facts, kinds, name), NodeState(facts, name)
    if lookup.found is None and not lookup.why_unread:
        raise lookup.not_found("node")
    if facts.unread(state.pods_listing):
        facts.ask(Listing(Pod.kind, question.home_namespace, node=name))
    outcome = outcome_for(walk.subject(state))
    why_unread = "" if lookup.found else lookup.why_unread
    return replace(outcome, overview=replace(outcome.overview, unknown=why_unread or outcome.overview.unknown))


def about_one(question: Question, walk: Walk, kinds: Sequence[Kind], name: str) -> Outcome:
    facts = walk.cluster.facts
    lookup = Lookup(question, facts, kinds, name)
    for listing in lookup.listings:
        facts.ask(*walk.subject_type(shape_of(listing.kind)).prefetch(Ref(listing.kind, listing.namespace or "", name)))
    if found := lookup.found:
        return outcome_for(walk.subject(found))
    if lookup.why_unread:
        return unknown(lookup.target, lookup.why_unread)
    raise lookup.not_found(kinds[0].name)
