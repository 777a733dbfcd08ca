"""A real Postgres server."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.engines.engine import Engine
from tests.engines.processes import LOOPBACK, free_port, install_debian_package, running

SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "200",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    # Far from UTC and not a whole hour, so that a time stored in the server's zone shows.
    "timezone": "Asia/Kathmandu",
}


def installed_programs() -> Path | None:
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    debian = [initdb.parent for initdb in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return max(debian, key=lambda programs: float(programs.parent.name), default=None)


def hand_over(scratch: Path) -> dict[str, Any]:
    """Postgres refuses to run as root: give the folder to `nobody`, and return the options that run as that user."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(scratch, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    if not installed_programs():
        install_debian_package("postgresql")
    programs = installed_programs()
    assert programs, "Postgres was installed, but its initdb cannot be found."
    as_owner = hand_over(scratch)
    port, password = free_port(), secrets.token_hex(12)
    password_file = scratch / "password"
    password_file.write_text(password, encoding="utf-8")
    password_file.chmod(0o644)
    cluster = ["--username=postgres", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--locale=C"]
    subprocess.run(
        [programs / "initdb", "--no-sync", *cluster, "data"],
        cwd=scratch,
        check=True,
        stdout=subprocess.DEVNULL,
        **as_owner,
    )

    def is_ready() -> bool:
        probe = [str(programs / "pg_isready"), "--quiet", f"--host={LOOPBACK}", f"--port={port}"]
        return subprocess.run(probe, check=False).returncode == 0

    settings = [f"--{key}={value}" for key, value in {**SETTINGS, "port": port}.items()]
    command = [str(programs / "postgres"), "-D", "data", *settings]
    # SIGQUIT is Postgres's immediate shutdown, which still frees its shared memory.
    with running(command, scratch, is_ready, stop_signal=signal.SIGQUIT, **as_owner):
        yield Engine(
            "postgres", {"host": LOOPBACK, "port": port, "user": "postgres", "password": password, "dbname": "postgres"}
        )
