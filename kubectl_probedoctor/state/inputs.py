"""What a container is given: its variables and files, and the ConfigMap, Secret or volume that each comes from."""

import posixpath
from collections.abc import Collection, Iterator

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import SECRET
from kubectl_probedoctor.kube.objects.config_map import ConfigMap
from kubectl_probedoctor.kube.objects.pod import Container, EnvVar, KeyFiles, PodSpec, Volume, VolumeMount
from kubectl_probedoctor.kube.values import addresses_in, memory_flags_in, names_a_secret, port_in
from kubectl_probedoctor.report.contract import Evidence

# Admission gives every pod this volume, with its token and the cluster's certificate.
_API_ACCESS = "kube-api-access-"
# The files of a ConfigMap are links into such a folder, and some runtimes print where a link leads.
_VERSION_FOLDER = regex(r"/\.\.(?:data|\d{4}_[\d_.]+)(?=/)")
_DATA_FOLDER = regex(r"(?<!\S)--(?:data-?)?(?:dir|dbpath)[= ](/[\w./-]+)")
_HOST_ENDING = regex(r"(HOST(NAME)?|ADDR(ESS)?|SERVER)$")


class Setting(Struct, frozen=True):
    """A variable, or a file from a ConfigMap or a Secret."""

    name: str
    """A file's is its path."""
    value: str | None
    """None where it cannot be read. It is private: `kube/values.py` says which parts may be told."""
    source: Ref | None = None
    """None for a value in the pod's spec."""
    key: str = ""

    def __str__(self) -> str:
        """`DB_PASSWORD (key password of secret/db)`."""
        if self.source is None:
            return self.name
        key = "in" if self.key == posixpath.basename(self.name) else f"key {self.key} of"
        return f"{self.name} ({key} {self.source})"

    @property
    def is_file(self) -> bool:
        return self.name.startswith("/")

    @property
    def is_secret(self) -> bool:
        return self.source is not None and self.source.kind == SECRET

    def is_among(self, quoted: Collection[str]) -> bool:
        """To say which variable holds a text gives its value away, so a secret is never compared."""
        return self.value in quoted and not names_a_secret(self.key or self.name)

    def evidence(self, text: str) -> Evidence:
        """`text` goes on from its name: "holds db:5432"."""
        is_read = self.source is not None and self.value is not None
        return Evidence(f"{self} {text}", str(self.source) if is_read else "pod spec")


class Mount(Struct, frozen=True):
    spec: VolumeMount
    volume: Volume
    sources: tuple[tuple[Ref, KeyFiles], ...]
    """The ConfigMaps and Secrets whose keys are its files."""

    def __str__(self) -> str:
        volume = self.volume
        if self.sources:
            return str(self.sources[0][0])
        if volume.persistent_volume_claim:
            return f"the claim {volume.persistent_volume_claim.claim_name}"
        kind = "emptyDir" if volume.empty_dir else "hostPath volume" if volume.host_path else "volume"
        return f"the {kind} `{volume.name}`"

    @property
    def path(self) -> str:
        return posixpath.normpath(self.spec.mount_path)

    def holds(self, path: str) -> bool:
        return f"{posixpath.normpath(path)}/".startswith(f"{self.path.rstrip('/')}/")


class Inputs(Struct, frozen=True, eq=False, dict=True):
    """Of a pod's container, or of a template's. `variables` and `files` ask for the ConfigMaps that they need."""

    facts: Facts
    namespace: str
    pod_spec: PodSpec
    container: Container

    @cached_property
    def sources(self) -> list[Ref]:
        """Every ConfigMap and Secret that it takes a variable or a file from."""
        of_variables = (self._key_of(each) for each in self.container.env)
        refs = [ref for ref, _ in (*self.whole_sources, *filter(None, of_variables))]
        return list(dict.fromkeys((*refs, *(ref for mount in self.mounts for ref, _ in mount.sources))))

    @cached_property
    def variables(self) -> dict[str, Setting]:
        """A later one replaces an earlier one, as in the kubelet. Those of the image are not known."""
        whole = (
            Setting(prefix + key, value, ref, key)
            for ref, prefix in self.whole_sources
            for key, value in (self._data(ref) or {}).items()
        )
        return {each.name: each for each in (*whole, *map(self._variable, self.container.env))}

    @property
    def unread_sources(self) -> list[Ref]:
        """Those of `envFrom` whose keys are not known, so that they may hold any variable."""
        return [ref for ref, _ in self.whole_sources if self._data(ref) is None]

    @cached_property
    def mounts(self) -> list[Mount]:
        volumes = {each.name: each for each in self.pod_spec.volumes if not each.name.startswith(_API_ACCESS)}
        mounted = ((each, volumes[each.name]) for each in self.container.volume_mounts if each.name in volumes)
        return [Mount(spec, volume, tuple(self._sources_of(volume))) for spec, volume in mounted]

    def absolute(self, path: str) -> str | None:
        """None for a relative path where only the image knows the working directory."""
        joined = _VERSION_FOLDER.sub("", posixpath.join(self.container.working_dir, path))
        return posixpath.normpath(joined) if joined.startswith("/") else None

    @cached_property
    def data_folder(self) -> str | None:
        """Where it writes, if an error does not say: the folder on its command line, or its only lasting volume."""
        given = _DATA_FOLDER.search(" ".join(each for each in self.arguments if "\n" not in each))
        writable = [each.path for each in self.mounts if not each.sources and not each.volume.empty_dir]
        return given[1] if given else writable[0] if len(writable) == 1 else None

    @property
    def arguments(self) -> list[str]:
        return [*self.container.command, *self.container.args]

    def mount_at(self, path: str) -> Mount | None:
        """The volume under a path. None means the image's own file system."""
        return max((each for each in self.mounts if each.holds(path)), key=lambda each: len(each.path), default=None)

    @cached_property
    def files(self) -> dict[str, Setting]:
        """By path. A Secret's are known only where the volume lists them."""
        return {each.name: each for mount in self.mounts for each in self.files_of(mount)}

    def files_of(self, mount: Mount) -> Iterator[Setting]:
        for ref, chosen in mount.sources:
            data = self._data(ref) or {}
            for key, name in [(each.key, each.path) for each in chosen.items] or [(key, key) for key in data]:
                within = posixpath.relpath(f"/{name}", f"/{mount.spec.sub_path}")
                if not within.startswith("../"):
                    yield Setting(posixpath.normpath(f"{mount.path}/{within}"), data.get(key), ref, key)

    @cached_property
    def addresses(self) -> list[tuple[Setting, Address]]:
        """Those that its variables hold, then those in its files."""
        return [
            (setting, address if address.port else address._replace(port=self._port_beside(setting)))
            for setting in (*self.variables.values(), *self.files.values())
            for address in addresses_in(setting.key or setting.name, setting.value or "")
        ]

    @cached_property
    def memory_flags(self) -> list[tuple[str, Setting | None]]:
        """The last one wins, so those of the command line, which have no setting, come last."""
        settings = (*self.files.values(), *self.variables.values())
        given = [(flag, each) for each in settings for flag in memory_flags_in(each.key or each.name, each.value or "")]
        return [
            *given,
            *((flag, None) for flag in memory_flags_in("", " ".join(self.arguments))),
        ]

    def port_variable(self, host: Setting) -> Setting | None:
        """`DB_PORT` beside `DB_HOST`."""
        stem = _HOST_ENDING.sub("", host.name)
        return self.variables.get(f"{stem}PORT") or self.variables.get(f"{stem}PORT_NUMBER")

    def _port_beside(self, host: Setting) -> int | None:
        port = self.port_variable(host)
        return port_in(port.key or port.name, port.value or "") if port else None

    @cached_property
    def whole_sources(self) -> list[tuple[Ref, str]]:
        """Those of `envFrom`, each with its prefix."""
        return [
            (Ref(kind, self.namespace, named.name), each.prefix)
            for each in self.container.env_from
            for kind, named in ((ConfigMap.kind, each.config_map_ref), (SECRET, each.secret_ref))
            if named
        ]

    def _key_of(self, variable: EnvVar) -> tuple[Ref, str] | None:
        origin = variable.value_from
        selector = (origin.config_map_key_ref or origin.secret_key_ref) if origin else None
        if origin is None or selector is None:
            return None
        return Ref(SECRET if origin.secret_key_ref else ConfigMap.kind, self.namespace, selector.name), selector.key

    def _variable(self, variable: EnvVar) -> Setting:
        if origin := self._key_of(variable):
            return Setting(variable.name, (self._data(origin[0]) or {}).get(origin[1]), *origin)
        return Setting(variable.name, None if variable.value_from else variable.value)

    def _sources_of(self, volume: Volume) -> Iterator[tuple[Ref, KeyFiles]]:
        for each in (volume, *(volume.projected.sources if volume.projected else ())):
            for kind, chosen in ((ConfigMap.kind, each.config_map), (SECRET, each.secret)):
                if chosen:
                    yield Ref(kind, self.namespace, chosen.name or chosen.secret_name), chosen

    def _data(self, ref: Ref) -> dict[str, str] | None:
        found = self.facts.find(ref)
        if isinstance(found, ConfigMap):
            return dict.fromkeys(found.binary_data, "") | found.data
        return {} if self.facts.is_absent(ref) else None
