"""A real Trino of one node, with Iceberg on local files."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.engines.engine import Engine
from tests.engines.processes import JAVA_OPTIONS, LOOPBACK, alone, free_port, running, server_cache

VERSION = 434
TRINO_OPTIONS = [
    *("-Xmx4g", "-Xss8m", "-Djdk.attach.allowAttachSelf=true"),
    *("-Djava.net.preferIPv4Stack=true", "-Duser.timezone=Asia/Kathmandu"),
]


@alone("micromamba")
def installed() -> Path:
    home = server_cache() / f"trino-{VERSION}"
    if not (home / "installed.txt").exists():
        if not shutil.which("micromamba"):
            raise RuntimeError(
                "Trino is installed from conda-forge with micromamba, which is not on the PATH. "
                "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html."
            )
        print(f"Installing Trino in {home}.", file=sys.stderr)
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(home), "--channel", "conda-forge"]
        subprocess.run([*create, f"trino-server={VERSION}"], check=True)
        (home / "installed.txt").touch()
    return home


def has_started(port: int) -> bool:
    with suppress(OSError, ValueError), urllib.request.urlopen(f"http://{LOOPBACK}:{port}/v1/info") as answer:
        return not json.load(answer)["starting"]
    return False


@contextmanager
def running_trino(scratch: Path, catalog: str, properties: dict[str, Any], **settings: Any) -> Iterator[int]:
    """With one Iceberg catalog. Gives the port."""
    home, port = installed(), free_port()
    trino = home / "opt" / "trino-server"
    files = {
        "config.properties": {
            "node.environment": "test",
            "node.bind-ip": LOOPBACK,
            "node.internal-address": LOOPBACK,
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://{LOOPBACK}:{port}",
            "web-ui.enabled": "false",
            "plugin.dir": scratch / "plugin",
            "query.max-history": 5,
            "query.min-expire-age": "10s",
            "task.concurrency": 1,
            **settings,
        },
        f"catalog/{catalog}.properties": {"connector.name": "iceberg", **properties},
    }
    for folder in ("etc/catalog", "plugin", "iceberg"):
        (scratch / folder).mkdir(parents=True)
    (scratch / "plugin" / "iceberg").symlink_to(trino / "plugin" / "iceberg")
    for name, lines in files.items():
        (scratch / "etc" / name).write_text("".join(f"{key}={value}\n" for key, value in lines.items()))
    places = [f"-Djava.io.tmpdir={scratch}", "-Dconfig=etc/config.properties", "-cp", f"{trino}/lib/*"]
    command = [str(home / "bin" / "java"), *JAVA_OPTIONS, *TRINO_OPTIONS, *places, "io.trino.server.TrinoServer"]
    with running(command, scratch, lambda: has_started(port)):
        yield port


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    on_files = {
        "iceberg.catalog.type": "TESTING_FILE_METASTORE",
        "hive.metastore.catalog.dir": f"file://{scratch}/iceberg",
    }
    limit = {"query.max-length": os.environ.get("DBT_ARTIFACTS_TEST_TRINO_MAX_LENGTH", 1_000_000)}
    with running_trino(scratch, "iceberg", on_files, **limit) as port:
        yield Engine("trino", {"method": "none", "user": "dbt", "host": LOOPBACK, "port": port, "database": "iceberg"})
