"""The kernel refuses the app a file or a port.

## Evidence
The error that ends the log, or one that keeps coming, is "permission denied" or "read-only file system", or a server
refuses the mode of its files. The path is joined to the volume under it, and to the pod's `securityContext`.

## Remedy
Mount an emptyDir where a read-only root is written to, set `fsGroup` for a volume, or let the pod bind a low port.
"""

import posixpath
import re
from typing import Any

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import PodChange
from kubectl_probedoctor.diagnosis.remedies.patches import change_container, offer
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED, failure_link, stated
from kubectl_probedoctor.logs.faults import LoggedFault
from kubectl_probedoctor.logs.problems import PERMISSIONS, Problem
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.inputs import Mount

_BINDS = regex(
    r"\bbind|\blisten|TCPServer|make_sock|SocketException|Net\.bind|socket_?server|connect(?:ion)? to \('", re.I
)
# A host's name is taken only as what is bound, since `main.go:45` looks the same.
_HOST = r"\b(?:bind|listen)(?:ing)?(?: (?:to|on|address|tcp[46]?|udp[46]?))* \W?(?:\w+://)?[\w.-]{1,253}|localhost|\*"
_PORT = regex(rf"(?:(?:(?<!\d\d:\d)[\d\]]|\s|{_HOST}):|port\W{{1,3}}|', )(\d{{2,5}})\b(?![:.]\d)")
# The kernel's default for net.ipv4.ip_unprivileged_port_start.
_FIRST_OPEN_PORT = 1024
_CHANGES_OWNER = regex(r"chown|chmod|changing (?:ownership|permissions)|set[ug]id|setgroups", re.I)
_TEMPORARY = regex(r"temporary|TempFile|TempDirectory|mk[sd]temp")
_MAKES_A_FOLDER = regex(r"mkdir|makedirs|create (?:[\w-]+ )?dir|\bdir /", re.I)
_WRITES_DATA = regex(r"creat|writ|sav(?:e|ing)|append", re.I)
# An empty volume over one of these would hide the image's own files.
_HOLDS_THE_IMAGE = (
    "/",
    "/app",
    "/etc",
    "/usr",
    "/var",
    "/opt",
    "/srv",
    "/home",
    "/usr/src/app",
    "/var/lib",
    "/var/www",
)


def check_container(container: ContainerState) -> Answer:
    fault = container.fault
    if fault and fault.problem is Problem.NO_FILE:
        return _folder_never_made(container, fault)
    if fault is None or fault.problem not in PERMISSIONS:
        return None
    if fault.problem is Problem.RUNS_AS_ROOT:
        remedy = Remedy("set runAsUser in its securityContext to the user that owns its files")
        return _answer(container, "refuses to start", "it runs as root", _identity(container), remedy)
    path = next((each for each in map(container.inputs.absolute, fault.paths) if each), None)
    if not fault.paths and _BINDS.search("\n".join((fault.record.text, *fault.record.frames[:3]))):
        return _low_port(container, fault)
    if path is None and _WRITES_DATA.search(fault.words) and not _TEMPORARY.search(fault.words):
        path = container.inputs.data_folder
    mount = container.inputs.mount_at(path) if path else None
    if fault.problem is Problem.WRONG_FILE_MODE:
        return _wrong_mode(container, fault, path or "its files", mount)
    if mount and (fault.problem is Problem.READ_ONLY_FILES):
        return _read_only_volume(container, path or "", mount)
    if fault.problem is Problem.READ_ONLY_FILES:
        return _read_only_root(container, fault, path)
    return _not_its_own(container, fault, path, mount)


def _answer(container: ContainerState, what: str, why: str, spec: str, remedy: Remedy) -> Supported:
    links = [link(why, Evidence(spec, "pod spec")), failure_link(container, f"`{container.name}` {what}")]
    return stated(container, f"{container.title} {what}: {why}", links, remedy)


def _user(container: ContainerState) -> int | None:
    own = container.spec.security_context.run_as_user
    return container.pod.spec.security_context.run_as_user if own is None else own


def _identity(container: ContainerState) -> str:
    user, capabilities = _user(container), container.spec.security_context.capabilities
    dropped = f"; capabilities.drop {', '.join(capabilities.drop)}" if capabilities and capabilities.drop else ""
    return ("no runAsUser, so it runs as the image's user" if user is None else f"runAsUser {user}") + dropped


def _low_port(container: ContainerState, fault: LoggedFault) -> Answer:
    logged = [int(each) for each in _PORT.findall(fault.record.text)]
    if min(logged, default=0) >= _FIRST_OPEN_PORT:
        return None
    ports = (*logged, *(each.container_port for each in container.spec.ports))
    port = next((each for each in ports if each < _FIRST_OPEN_PORT), None)
    sysctl = {"name": "net.ipv4.ip_unprivileged_port_start", "value": str(port or 0)}
    # NET_BIND_SERVICE does nothing for a user who is not root, and a list of sysctls is replaced as a whole.
    spec = container.pod.spec
    change = PodChange(container.pod_state, "sysctls", {"securityContext": {"sysctls": [sysctl]}}, "a safe sysctl")
    remedy = (
        Remedy(f"move the app to a port from {_FIRST_OPEN_PORT} up")
        if spec.host_network or spec.security_context.sysctls
        else offer(
            f"let the pod bind low ports by a sysctl, or move the app to a port from {_FIRST_OPEN_PORT} up", change
        )
    )
    why = f"a port below {_FIRST_OPEN_PORT} needs root with NET_BIND_SERVICE"
    return _answer(
        container, f"may not bind {f'port {port}' if port else 'its port'}", why, _identity(container), remedy
    )


def _wrong_mode(container: ContainerState, fault: LoggedFault, path: str, mount: Mount | None) -> Supported:
    group = container.pod.spec.security_context.fs_group
    spec = [f"{path} is on {mount}" if mount else "", _identity(container)]
    spec += (
        [f"fsGroup {group} makes the volume writable by its group at each mount"] if group is not None and mount else []
    )
    wanted = next((each for each in fault.record.messages if "should be" in each or "must be" in each), "")
    detail = container.log.quote_words(wanted) if container.log and wanted else None
    advice = (
        "set the volume's defaultMode"
        if mount and mount.sources
        else f"set the owner and mode of {path} before it starts"
    )
    links = [
        failure_link(
            container,
            f"`{container.name}` refuses the owner or mode of {path}",
            detail,
            Evidence("; ".join(filter(None, spec)), "pod spec"),
        )
    ]
    remedy = Remedy(
        f"{advice}, as the error asks" + ("" if mount and mount.sources else ": chown or chmod in an init container")
    )
    return stated(container, f"{container.title} refuses the owner or mode of {path}", links, remedy)


def _read_only_volume(container: ContainerState, path: str, mount: Mount) -> Supported:
    what = f"cannot write {path}"
    if mount.sources:
        remedy = Remedy(
            f"write to an emptyDir instead; copy the files of {mount.path} there first if the app needs them"
        )
        return _answer(
            container, what, f"{mount.sources[0][0]} is always mounted read-only", f"{mount.path} is {mount}", remedy
        )
    if not mount.spec.read_only:
        remedy = Remedy(
            "check the volume's readOnly field, and the node's kernel log: a disk with errors turns read-only"
        )
        return _answer(container, what, "its volume is read-only", f"{mount.path} is {mount}", remedy)
    fields = {"volumeMounts": [{"mountPath": mount.spec.mount_path, "readOnly": False}]}
    remedy = offer(
        f"mount {mount.path} writable", change_container(container, "readOnly", fields, "the app writes there")
    )
    return _answer(
        container, what, "its volume is mounted read-only", f"{mount.path} is {mount}, with readOnly: true", remedy
    )


def _read_only_root(container: ContainerState, fault: LoggedFault, path: str | None) -> Answer:
    path = path or ("/tmp" if _TEMPORARY.search(" ".join((fault.words, *fault.record.frames[:3]))) else None)
    what = f"cannot write {path or 'a file'}"
    if not container.spec.security_context.read_only_root_filesystem:
        remedy = Remedy("mount a volume there; if it was writable before, check the node's disk")
        return stated(
            container, f"{container.title} {what}", [failure_link(container, f"`{container.name}` {what}")], remedy
        )
    spec = "readOnlyRootFilesystem: true" + (f", and no volume is mounted over {path}" if path else "")
    return _answer(container, what, "its root file system is read-only", spec, _scratch_volume(container, fault, path))


def _folder_never_made(container: ContainerState, fault: LoggedFault) -> Answer:
    """It logs, with no reason, that it cannot make a folder, and then dies on a file in it."""
    log, path = container.log, next(filter(None, map(container.inputs.absolute, fault.paths)), None)
    if not (log and path and container.spec.security_context.read_only_root_filesystem):
        return None
    before = log.records[: log.records.index(fault.record)][-1:]
    has_tried = any(each.is_error and _MAKES_A_FOLDER.search(each.text) for each in before)
    return _read_only_root(container, fault, path) if has_tried and not container.inputs.mount_at(path) else None


def _not_its_own(container: ContainerState, fault: LoggedFault, path: str | None, mount: Mount | None) -> Supported:
    what, identity, user = (
        f"is denied {path or next(iter(fault.paths), 'a file or a system call')}",
        _identity(container),
        _user(container),
    )
    if _CHANGES_OWNER.search(fault.words):
        remedy = Remedy(
            "run it as the user that owns the files, so that it changes no owner; or add the capability that it lacks"
        )
        return _answer(container, what, "it may not change owners, modes or its user", identity, remedy)
    if mount is None:
        remedy = _scratch_volume(container, fault, path, otherwise=", or give that user the path in the image")
        return _answer(
            container,
            what,
            "its user has no right to it",
            identity + (f"; {path} is in the image" if path else ""),
            remedy,
        )
    group = container.pod.spec.security_context.fs_group
    modes = [f"defaultMode {each.default_mode:04o}" for _, each in mount.sources if each.default_mode is not None]
    spec = "; ".join(
        (identity, f"{mount.path} is {mount}", *modes, "no fsGroup" if group is None else f"fsGroup {group}")
    )
    remedy = Remedy(f"give the files on {mount} to that user, by chown in an init container")
    if group is None and not mount.volume.host_path:
        fields = {"securityContext": {"fsGroup": user or 1000}}
        change = PodChange(
            container.pod_state, "fsGroup", fields, "the kubelet gives volumes to this group, and adds the user to it"
        )
        remedy = offer(f"set fsGroup to {user or 1000}", change)
    return _answer(container, what, "the volume's files belong to another user", spec, remedy)


def _scratch_volume(container: ContainerState, fault: LoggedFault, path: str | None, otherwise: str = "") -> Remedy:
    if path is None:
        return Remedy(f"mount an emptyDir where the app writes{otherwise}")
    is_folder = path in ("/tmp", container.inputs.data_folder) or (
        _MAKES_A_FOLDER.search("\n".join((fault.words, *fault.record.frames[:1]))) is not None
    )
    folder = "/tmp" if path.startswith("/tmp/") else path if is_folder else posixpath.dirname(path)
    is_only_read = otherwise and not is_folder and not folder.startswith(("/var/", "/run", "/tmp"))
    if is_only_read or folder in (*_HOLDS_THE_IMAGE, container.spec.working_dir) or folder.startswith("/etc/"):
        return Remedy(f"move {path} to a volume{otherwise}")
    name = re.sub(r"[^a-z0-9]+", "-", f"writable{folder.lower()}")[:63].strip("-")
    mounted: dict[str, Any] = {"volumeMounts": [{"name": name, "mountPath": folder}]}
    spec = change_container(container, "", mounted, "").spec | {"volumes": [{"name": name, "emptyDir": {}}]}
    basis = f"it hides what the image has in {folder}, and is lost with the pod"
    return offer(
        f"mount an emptyDir at {folder}{otherwise}",
        PodChange(container.pod_state, "emptyDir", spec, basis, guessed=folder != "/tmp"),
    )


CAUSE = Cause(__name__, Tier.STATED_BY_APP, (on(ContainerState, check_container),), explains=EXPLAINED, refines=REFINED)
