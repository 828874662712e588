"""The tool that deploys an object, by the marks that it leaves. It puts back whatever is changed behind its back."""

from msgspec import Struct

from kubectl_probedoctor.kube.objects.base import KubeObject

_WRITERS = {
    "argocd-controller": "Argo CD",
    "argocd-application-controller": "Argo CD",
    "kustomize-controller": "Flux",
    "helm-controller": "Flux",
    "helm": "Helm",
}


class Manager(Struct, frozen=True):
    tool: str
    unit: str = ""
    name: str = ""
    """Empty where only its writes show the tool."""
    namespace: str = ""

    def __str__(self) -> str:
        return f"{self.tool} {self.unit} {self.name}" if self.name else self.tool

    def is_writer(self, writer: str) -> bool:
        return _WRITERS.get(writer) == self.tool


def manager_of(found: KubeObject) -> Manager | None:
    labels, annotations = found.metadata.labels, found.metadata.annotations
    argo = annotations.argo_tracking_id.partition(":")[0] or labels.get("argocd.argoproj.io/instance", "")
    by_label = (
        labels.get("app.kubernetes.io/instance", "") if labels.get("app.kubernetes.io/managed-by") == "Helm" else ""
    )
    flux = (
        Manager("Flux", unit, labels.get(f"{group}/name", ""), labels.get(f"{group}/namespace", ""))
        for unit, group in (("HelmRelease", "helm.toolkit.fluxcd.io"), ("Kustomization", "kustomize.toolkit.fluxcd.io"))
    )
    helm = Manager("Helm", "release", annotations.helm_release or by_label, annotations.helm_namespace)
    marked = [each for each in (Manager("Argo CD", "application", argo), *flux, helm) if each.name]
    tools = (_WRITERS.get(each.manager) for each in found.metadata.managed_fields if not each.subresource)
    # Argo CD renders charts too, and their labels then name a Helm release that does not exist.
    return min((*marked, *map(Manager, filter(None, tools))), key=lambda each: each.tool == "Helm", default=None)
