"""The name and the form of an archive that krew will install."""

import platform
import tarfile
from pathlib import Path

# In Go's words, which krew's selectors use.
PLATFORMS = (("linux", "amd64"), ("linux", "arm64"), ("darwin", "amd64"), ("darwin", "arm64"))
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def this_platform() -> tuple[str, str]:
    here = platform.system().lower(), _ARCHITECTURES.get(platform.machine(), platform.machine())
    if here not in PLATFORMS:
        raise SystemExit(f"no krew archive is built on {'/'.join(here)}; install the wheel there")
    return here


def archive_name(version: str, system: str, architecture: str) -> str:
    return f"kubectl-probedoctor_v{version}_{system}_{architecture}.tar.gz"


def pack(folder: Path, archive: Path) -> None:
    """krew refuses a tar with a link in it, so each link becomes a copy."""
    with tarfile.open(archive, "w:gz", compresslevel=6, dereference=True) as tar:
        for entry in sorted(folder.iterdir()):
            tar.add(entry, entry.name, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
