"""A call that a container fails on: to which address, how it fails, and the setting that the address comes from."""

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.logs.calls import PROTOCOLS, CallFailure
from kubectl_probedoctor.logs.faults import LoggedFault
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.inputs import Setting

if TYPE_CHECKING:
    from kubectl_probedoctor.state.container import ContainerState


class FailedCall(Struct, frozen=True, eq=False, dict=True):
    container: "ContainerState"
    how: CallFailure
    evidence: Evidence
    """The log's words."""
    logged: Address | None
    """As the error gives it, which may be by IP, or with no port."""
    usual_port: int | None = None
    """Of the protocol that the error gives away."""
    words: str = ""
    """All of the error, which may name the server in passing."""

    @classmethod
    def of(cls, container: "ContainerState", fault: LoggedFault, how: CallFailure, evidence: Evidence) -> "FailedCall":
        return cls(
            container, how, evidence, fault.address, fault.usual_port, f"{fault.record.context} {fault.record.text}"
        )

    @cached_property
    def address(self) -> Address | None:
        """Where the error names none, the only one that the container's variables hold for that protocol."""
        if self._given is None:
            return self.logged
        return Address(self._given[1].host, (self.logged and self.logged.port) or self._given[1].port)

    @property
    def setting(self) -> Setting | None:
        """The variable or file that holds the address."""
        return self._given[0] if self._given else None

    @cached_property
    def service(self) -> Service | None:
        """The one that the address leads to, by its name or its cluster IP."""
        return self._service_at(self.address) if self.address else None

    @cached_property
    def candidates(self) -> list[tuple[Setting, Address]]:
        """The settings that the call may have been made by."""
        given, logged = self.container.inputs.addresses, self.logged
        if logged:
            found = [(setting, each) for setting, each in given if self._leads_to(each, logged)]
            return sorted(found, key=lambda each: each[1].port != logged.port)
        variables = [(setting, each) for setting, each in given if not setting.is_file and not each.is_local]
        fitting = [(setting, each) for setting, each in variables if self._speaks_the_protocol(setting, each)]
        for narrow in (self.names, self.leads_nowhere) if len(fitting) > 1 else ():
            fitting = [each for each in fitting if narrow(each[1])] or fitting
        return fitting

    def names(self, address: Address) -> bool:
        return not address.is_ip and address.host.partition(".")[0] in re.split(r"[^\w/-]+", self.words.lower())

    def leads_nowhere(self, address: Address) -> bool:
        """The cluster shows that a call to this address would fail as this one did."""
        services, service = self.container.pod_state.cluster.services, self._service_at(address)
        if self.how.was_answered:
            return False
        if service is None:
            named = address.service_name(self.container.pod.namespace)
            return self.how.is_about_a_name and named is not None and services.is_absent(*named)
        backends = services.backends(service) if service.spec.type != "ExternalName" else None
        is_closed = address.port is not None and service.port(address.port) is None
        return not self.how.is_about_a_name and backends is not None and (not backends.ready or is_closed)

    @property
    def _given(self) -> tuple[Setting, Address] | None:
        hosts = {address.host for _, address in self.candidates}
        return self.candidates[0] if self.candidates and (self.logged or len(hosts) == 1) else None

    def _service_at(self, address: Address) -> Service | None:
        return self.container.pod_state.cluster.services.at(address, self.container.pod.namespace)

    def _leads_to(self, given: Address, logged: Address) -> bool:
        namespace = self.container.pod.namespace
        if logged.is_local:
            return given.is_local and given.port in (logged.port, None)
        if logged.is_ip and given.service_name(namespace):
            service = self._service_at(given)
            return service is not None and service.spec.cluster_ip == logged.host
        return given.qualified(namespace) == logged.qualified(namespace)

    def _speaks_the_protocol(self, setting: Setting, address: Address) -> bool:
        """Unless the setting is known to be for another one."""
        named = (port for port, words in PROTOCOLS.items() if words.search(f"{setting.name} {address.host}"))
        its_own = address.port if address.port in (*PROTOCOLS, 80, 443) else next(named, None)
        return self.usual_port is None or its_own in (self.usual_port, None)
