"""Dataform's own compiler, installed from npm into the user's cache on first use."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .errors import ConversionError

CLI_VERSION = "3.0.69"
CORE_VERSION = "3.0.62"


def install_dataform() -> Path:
    """Returns the node_modules folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dbt-to-dataform")
    home = cache / f"cli-{CLI_VERSION}-core-{CORE_VERSION}"
    if not home.is_dir():
        npm = shutil.which("npm")
        if npm is None:
            raise ConversionError("--verify installs Dataform with npm, which is not on the PATH.")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            partial = Path(folder, "install")
            options = ["--prefix", str(partial), "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            packages = [f"@dataform/cli@{CLI_VERSION}", f"@dataform/core@{CORE_VERSION}"]
            result = subprocess.run([npm, "install", *options, *packages], capture_output=True, encoding="utf-8")
            if result.returncode:
                raise ConversionError(f"npm could not install Dataform.\n{result.stderr.strip()}")
            # Renamed when whole, so that an interrupted install is not taken for a finished one.
            if not home.is_dir():
                partial.rename(home)
    return home / "node_modules"


def compile_project(project: Path, *arguments: str) -> dict[str, Any]:
    """What `dataform compile --json` prints, run on a copy so that the project gets no node_modules."""
    modules = install_dataform()
    with tempfile.TemporaryDirectory(prefix="dbt-to-dataform-") as folder:
        copy, printed = Path(folder, "project"), Path(folder, "graph.json")
        shutil.copytree(project, copy)
        shutil.copytree(modules / "@dataform" / "core", copy / "node_modules" / "@dataform" / "core")
        command = ["node", str(modules / "@dataform" / "cli" / "bundle.js"), "compile", str(copy), "--json"]
        # Into a file, because Node.js exits before it has written a long text to a pipe.
        with printed.open("wb") as output:
            result = subprocess.run([*command, "--timeout=1h", *arguments], stdout=output, stderr=subprocess.PIPE)
        try:
            graph: dict[str, Any] = json.loads(printed.read_bytes())
        except ValueError as error:
            raise ConversionError(f"dataform compile failed.\n{result.stderr.decode(errors='replace')}") from error
        return graph
