"""The manifest and the archive against krew's rules. krew ignores a key that it does not know, so a slip is silent."""

import hashlib
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from krew_archive import PLATFORMS, archive_name, pack, this_platform
from krew_manifest import fill_in

from kubectl_probedoctor import __version__

ROOT = Path(__file__).parents[2]
MANIFEST = ROOT / "krew-manifest.yaml"
RELEASES = "https://example.org/releases"


def read(path):
    return yaml.safe_load(path.read_bytes())


def assert_krew_takes(manifest):
    spec = manifest.pop("spec")
    assert manifest == {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "probedoctor"},
    }
    assert set(spec) - {"homepage"} == {"version", "shortDescription", "description", "caveats", "platforms"}
    assert re.fullmatch(r"v\d+\.\d+\.\d+(-[\w.]+)?", spec["version"])
    assert re.fullmatch(r".{1,50}", spec["shortDescription"])
    selected = []
    for platform in spec["platforms"]:
        assert set(platform) == {"selector", "uri", "sha256", "bin"}
        assert re.fullmatch(r"[0-9a-f]{64}", platform["sha256"])
        assert platform["bin"] == "kubectl-probedoctor"
        labels = platform["selector"]["matchLabels"]
        selected.append((labels["os"], labels["arch"]))
        assert platform["selector"] == {"matchLabels": {"os": labels["os"], "arch": labels["arch"]}}
        assert platform["uri"].endswith(f"/{spec['version']}/{archive_name(spec['version'][1:], *selected[-1])}")
    assert selected
    assert len(selected) == len(set(selected) & set(PLATFORMS))


@pytest.fixture
def manifest(tmp_path):
    return Path(shutil.copy(MANIFEST, tmp_path))


def test_krew_takes_the_manifest():
    assert_krew_takes(read(MANIFEST))


def test_the_caveats_give_the_same_completion_shim_as_the_manual():
    shim = re.search(r"#!/bin/sh\n.*", (ROOT / "docs/commands.md").read_text(encoding="utf-8"))[0]
    caveats = read(MANIFEST)["spec"]["caveats"]
    assert "kubectl_complete-probedoctor" in caveats
    assert "kubectl probedoctor __complete" in shim
    assert all(line in caveats for line in shim.splitlines())


@pytest.mark.parametrize("built", [PLATFORMS, PLATFORMS[-1:]], ids=["all", "one"])
def test_the_manifest_lists_just_the_archives_that_were_built(manifest, tmp_path, built):
    (tmp_path / archive_name("0.0.1", *PLATFORMS[0])).write_text("an earlier release")
    names = [archive_name(__version__, *platform) for platform in built]
    for name in names:
        (tmp_path / name).write_text(name)

    fill_in(manifest, tmp_path, f"{RELEASES}/")

    assert_krew_takes(read(manifest))
    spec = read(manifest)["spec"]
    assert {each["uri"]: each["sha256"] for each in spec["platforms"]} == {
        f"{RELEASES}/v{__version__}/{name}": hashlib.sha256(name.encode()).hexdigest() for name in names
    }
    assert spec == read(MANIFEST)["spec"] | {"version": f"v{__version__}", "platforms": spec["platforms"]}


def test_with_no_archive_the_manifest_is_left_alone(manifest, tmp_path):
    with pytest.raises(SystemExit, match="holds no archive"):
        fill_in(manifest, tmp_path, RELEASES)
    assert manifest.read_bytes() == MANIFEST.read_bytes()


def test_links_are_packed_as_copies_and_the_program_stays_executable(tmp_path):
    folder = tmp_path / "frozen"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/program").write_text("code")
    (folder / "lib/program").chmod(0o755)
    (folder / "soft").symlink_to("lib/program")
    (folder / "current").symlink_to("lib")
    (folder / "hard").hardlink_to(folder / "lib/program")

    pack(folder, tmp_path / "archive.tar.gz")

    with tarfile.open(tmp_path / "archive.tar.gz") as tar:
        files = {each.name: (each.type, each.size, each.mode) for each in tar if not each.isdir()}
    assert files == dict.fromkeys(["current/program", "hard", "lib/program", "soft"], (tarfile.REGTYPE, 4, 0o755))


@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [
        ("Linux", "x86_64", ("linux", "amd64")),
        ("Linux", "aarch64", ("linux", "arm64")),
        ("Darwin", "x86_64", ("darwin", "amd64")),
        ("Darwin", "arm64", ("darwin", "arm64")),
    ],
)
def test_a_platform_gets_the_name_that_krew_has_for_it(monkeypatch, system, machine, expected):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert this_platform() == expected


def test_windows_is_sent_to_the_wheel(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(SystemExit, match="install the wheel"):
        this_platform()
