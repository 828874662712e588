"""An admission webhook cannot be called, so the API server refuses whatever the webhook must judge.

## Evidence
The newest refusal says `failed calling webhook`. It names the webhook, and the report adds its configuration and its
Service; where that Service is down, the chain goes on to its cause. A webhook that covers its own pods cannot come
back by itself. One with `failurePolicy: Ignore` refuses nothing, so `scan` does not raise it. A webhook that answers,
and denies the request, is `pod-creation-rejected`.

## Remedy
Restore its backend, and keep the webhook's own namespace out of its `namespaceSelector`. If the add-on was removed,
delete the configuration that it left behind.
"""

import msgspec

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.rules.admission._extension import Outage, outage_of
from kubectl_probedoctor.diagnosis.subjects.webhook import WebhookSubject
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.objects.service import Service, ServiceReference
from kubectl_probedoctor.kube.objects.webhook import CONFIGURATIONS, Webhook, WebhookConfiguration
from kubectl_probedoctor.kube.policy_evaluation import NAMESPACE_NAME_LABEL
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.workload import WorkloadState

# apiserver/pkg/util/webhook/error.go, and client.go for the address.
_FAILED_CALL = regex(r'failed calling (?:admission )?webhook "([^"]+)"')
_SERVICE_URL = regex(r"https://([\w-]+)\.([\w-]+)\.svc:(\d{1,5})")


def check_workload(workload: WorkloadState) -> Answer:
    refusal, facts = workload.refusal, workload.facts
    failed = _FAILED_CALL.search(refusal.text) if refusal else None
    if refusal is None or failed is None:
        return None
    # Few people may read the configurations, and the error has the Service too.
    url = _SERVICE_URL.search(refusal.text)
    called = ServiceReference(url[2], url[1], int(url[3])) if url else None
    configuration, webhook = _registered(facts, failed[1], called) or (None, None)
    backend = called or (webhook.client_config.service if webhook else None)
    outage = outage_of(workload.cluster, backend, refusal.text)
    registration = (
        (link(f"the API server must ask webhook {failed[1]}", _evidence(configuration, webhook)),)
        if configuration and webhook
        else ()
    )
    remedies = _remedies(facts, outage, configuration)
    headline = f"webhook {failed[1]} cannot be called: {outage.reason}"
    if is_deadlock := bool(outage.caused_by) and backend is not None and _serves(workload, backend):
        headline = f"webhook {failed[1]} blocks its own pods: {outage.reason}"
        remedies = (_exempt(configuration, webhook, workload.ref.namespace),)
    return Supported(
        headline,
        "confirmed",
        (*outage.links, *registration, refusal.link),
        remedies,
        proof=refusal.proof,
        about=configuration.ref if configuration else None,
        group_key=failed[1],
        caused_by=() if is_deadlock else outage.caused_by,
        may_clear=outage.is_back,
    )


def check_configuration(subject: WebhookSubject) -> Answer:
    """Before anything has been refused, only a Service or a port that is not there shows."""
    configuration = subject.object
    for webhook in sorted(configuration.webhooks, key=lambda each: not each.fails_closed):
        outage = outage_of(subject.cluster, webhook.client_config.service, "")
        if outage.links:
            effect = "every request that needs it is refused" if webhook.fails_closed else "requests pass unchecked"
            return Supported(
                f"webhook {webhook.name} cannot be called: {outage.reason}",
                "confirmed",
                (*outage.links, link(effect, _evidence(configuration, webhook))),
                _remedies(subject.facts, outage, configuration),
                about=configuration.ref,
                group_key=webhook.name,
                may_be_intended=not webhook.fails_closed,
            )
    return None


def _registered(
    facts: Facts, name: str, called: ServiceReference | None
) -> tuple[WebhookConfiguration, Webhook] | None:
    configurations = [each for shape in CONFIGURATIONS for each in facts.select(shape)]
    named = [(each, webhook) for each in configurations for webhook in each.webhooks if webhook.name == name]
    return min(
        named, key=lambda each: (each[1].client_config.service != called, not each[1].fails_closed), default=None
    )


def _evidence(configuration: WebhookConfiguration, webhook: Webhook) -> Evidence:
    return Evidence(f"{configuration.ref} has {webhook.summary}", "spec")


def _serves(workload: WorkloadState, backend: ServiceReference) -> bool:
    """The refused pods are those that the webhook's Service waits for."""
    service = workload.facts.get(Service, backend.namespace, backend.name)
    if service is None or workload.object is None or backend.namespace != workload.ref.namespace:
        return False
    return service.selects(workload.object.template.metadata.labels) and not workload.ready_pods


def _remedies(facts: Facts, outage: Outage, configuration: WebhookConfiguration | None) -> tuple[Remedy, ...]:
    if configuration is None or not outage.is_gone:
        return (outage.remedy,)
    delete = facts.origin.kubectl("delete", configuration.ref)
    return outage.remedy, Remedy("if the add-on was removed on purpose, delete its configuration", commands=(delete,))


def _exempt(configuration: WebhookConfiguration | None, webhook: Webhook | None, namespace: str) -> Remedy:
    summary = f"keep namespace {namespace} out of the webhook's namespaceSelector, so that its pods can start"
    if configuration is None or webhook is None:
        return Remedy(summary, stops_harm=True)
    # A patch replaces a selector whole.
    selector = msgspec.json.decode(msgspec.json.encode(webhook.namespace_selector))
    selector["matchExpressions"].append({"key": NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": [namespace]})
    body = {"webhooks": [{"name": webhook.name, "namespaceSelector": selector}]}
    basis = f"the webhook then judges nothing in {namespace}"
    return Remedy(summary, (ObjectChange(configuration, "namespaceSelector", body, basis),), stops_harm=True)


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (on(WorkloadState, check_workload), on(WebhookSubject, check_configuration)),
    outranks=("pod-creation-rejected",),
    blames=Blame.CLUSTER,
    refines=("pod-creation-rejected",),
)
