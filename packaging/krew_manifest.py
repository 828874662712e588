"""Writes the version, and the archives that a folder really holds, into a krew manifest. The rest of it stays.

Usage: python packaging/krew_manifest.py MANIFEST FOLDER RELEASE_URL
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml
from krew_archive import PLATFORMS, archive_name

from kubectl_probedoctor import __version__

_HEADER = "# `make dist` writes `version` and `platforms`. In krew's index, this file is named probedoctor.yaml.\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def platforms(folder: Path, release_url: str) -> Iterator[dict[str, object]]:
    for system, architecture in PLATFORMS:
        archive = folder / archive_name(__version__, system, architecture)
        if archive.exists():
            yield {
                "selector": {"matchLabels": {"os": system, "arch": architecture}},
                "uri": f"{release_url.rstrip('/')}/v{__version__}/{archive.name}",
                "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
                "bin": "kubectl-probedoctor",
            }


def fill_in(path: Path, folder: Path, release_url: str) -> None:
    built = list(platforms(folder, release_url))
    if not built:
        raise SystemExit(f"{folder} holds no archive of version {__version__}; run `make dist`")
    manifest = yaml.safe_load(path.read_bytes())
    manifest["spec"] |= {"version": f"v{__version__}", "platforms": built}
    path.write_text(_HEADER + yaml.dump(manifest, Dumper=_Dumper, sort_keys=False, width=120), encoding="utf-8")


if __name__ == "__main__":
    fill_in(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
