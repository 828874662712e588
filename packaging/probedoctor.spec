"""A one-directory build of the installed package: unlike one file, it unpacks nothing when it starts."""

import pkgutil
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

PACKAGE = "kubectl_probedoctor"
NAME = "kubectl-probedoctor"


def unused_generated_client():
    """Most of the kubernetes package, of which we use only the kubeconfig loader. It is loaded on demand."""
    from kubernetes.client import api, models

    modules = (each for part in (api, models) for each in pkgutil.iter_modules(part.__path__, f"{part.__name__}."))
    return [module.name for module in modules if module.name not in sys.modules]


analysis = Analysis(
    [find_spec(f"{PACKAGE}.__main__").origin],
    # The rules are found at run time, so no import names them.
    hiddenimports=collect_submodules(PACKAGE, on_error="raise"),
    datas=collect_data_files(PACKAGE),
    excludes=[
        *unused_generated_client(),
        # typer draws help with these, which we turn off.
        "rich",
        "pygments",
        # It would bring in a library under the GPL.
        "readline",
        "setuptools",
        "tkinter",
    ],
    # Docstrings are the help and the pages of `explain`.
    optimize=0,
)
program = EXE(PYZ(analysis.pure), analysis.scripts, name=NAME, exclude_binaries=True, upx=False)
COLLECT(program, analysis.binaries, analysis.datas, name=NAME, upx=False)

bundled = [source for _, source, _ in (*analysis.scripts, *analysis.pure, *analysis.binaries, *analysis.datas)]
runpy.run_path(str(Path(SPECPATH, "licenses.py")))["copy_licenses"](bundled, Path(DISTPATH, NAME, "licenses"))
