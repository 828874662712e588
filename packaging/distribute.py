"""Builds the sdist, the wheel and this platform's krew archive into a folder.

Usage: python packaging/distribute.py FOLDER
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from krew_archive import archive_name, pack, this_platform

from kubectl_probedoctor import __version__

HERE = Path(__file__).resolve().parent


def uv(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)


def build_wheel(folder: Path) -> Path:
    """By way of the sdist, so that no file of an earlier build gets in."""
    uv("build", "--python", sys.executable, "--out-dir", folder, HERE.parent)
    return folder / f"kubectl_probedoctor-{__version__}-py3-none-any.whl"


def freeze(wheel: Path, scratch: Path) -> Path:
    """In an environment of its own, since PyInstaller bundles every optional import that it can find."""
    venv = scratch / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, f"{wheel}[freeze]")
    command: list[str | Path] = [venv / "bin/pyinstaller", "--log-level", "WARN", HERE / "probedoctor.spec"]
    subprocess.run(command, cwd=scratch, check=True)
    return scratch / "dist/kubectl-probedoctor"


def main(folder: Path) -> None:
    wheel = build_wheel(folder)
    archive = folder / archive_name(__version__, *this_platform())
    with tempfile.TemporaryDirectory(prefix="probedoctor-dist-") as scratch:
        frozen = freeze(wheel, Path(scratch))
        shutil.copy(HERE.parent / "LICENSE", frozen)
        # A build that lost its rules or its data must not become a release.
        subprocess.run([frozen / "kubectl-probedoctor", "demo"], stdout=subprocess.DEVNULL, check=True)
        pack(frozen, archive)
    print(wheel, archive, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
