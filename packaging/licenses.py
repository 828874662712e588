"""The licences of all that a frozen build holds: Python, its packages, and the system's libraries."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_LICENSE_NAME = re.compile(r"LICEN[CS]E|COPYING|NOTICE", re.IGNORECASE)
_SYSTEM_LIBRARY = re.compile(r"(/usr)?/lib(64)?/.*\.so[.\d]*")


def copy_licenses(bundled: Iterable[str], folder: Path) -> None:
    """`bundled` are the paths that the build took its files from."""
    sources = set(bundled)
    found = {"python": [Path(sysconfig.get_path("stdlib"), "LICENSE.txt")]}
    for name, paths in (found | _of_packages(sources) | _of_libraries(sources)).items():
        if not paths:
            raise SystemExit(f"{name} would be bundled without its licence")
        (folder / name).mkdir(parents=True)
        for path in paths:
            # Appended, since a package and what it vendors may use one name.
            with (folder / name / path.name).open("ab") as copy:
                copy.write(path.read_bytes())


def _of_packages(sources: set[str]) -> dict[str, list[Path]]:
    real = {Path(source).resolve() for source in sources}
    found = {}
    for package in metadata.distributions():
        files = [Path(file.locate()).resolve() for file in package.files or ()]
        if not real.isdisjoint(files):
            found[f"{package.name}-{package.version}"] = [file for file in files if _LICENSE_NAME.match(file.name)]
    return found


def _of_libraries(sources: set[str]) -> dict[str, list[Path]]:
    """Only dpkg is asked, since Linux releases are built on Debian, and macOS's own libraries are not bundled."""
    libraries = [f"*/{Path(source).name}" for source in sources if _SYSTEM_LIBRARY.fullmatch(source)]
    if not libraries or not shutil.which("dpkg"):
        return {}
    lines = subprocess.run(["dpkg", "--search", *libraries], capture_output=True, text=True, check=True).stdout
    owners = re.findall(r"(?m)^([\w.+-]+):", lines)
    return {owner: [Path("/usr/share/doc", owner, "copyright")] for owner in owners}
