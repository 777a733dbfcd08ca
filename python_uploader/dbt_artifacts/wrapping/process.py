"""Runs dbt as if nothing stood between it and its caller."""

import atexit
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

PASSED_ON = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


def run(command: Sequence[str]) -> int:
    """The exit status, or minus the signal that ended it. After that, a signal only cuts the recording short."""
    child = subprocess.Popen(command, close_fds=False)

    def pass_on(number: int, _: object) -> None:
        if child.returncode is not None:
            os._exit(exit_status(child.returncode))
        # A terminal sends its keys to dbt too, and a second Ctrl-C would cut dbt's clean-up short.
        if number in (signal.SIGTERM, getattr(signal, "SIGHUP", None)) or not _is_in_foreground():
            child.send_signal(number)

    for number in PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)
    if child.wait() < 0:
        atexit.register(_die_of, -child.returncode)
    return child.returncode


def exit_status(status: int) -> int:
    """As a shell gives it. It serves where a process outlives its own signal, as a container's first does."""
    return status if status >= 0 else 128 - status


def _die_of(number: int) -> None:
    sys.stdout.flush()
    # SIGKILL has no handler to reset.
    with suppress(OSError):
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def describe(status: int) -> str:
    return f"dbt exited with status {status}." if status >= 0 else f"dbt was ended by {signal.Signals(-status).name}."


def commit_of(folder: Path) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        found = subprocess.run(["git", "-C", folder, "rev-parse", "HEAD"], capture_output=True, check=True, timeout=10)
        return found.stdout.decode().strip()
    return None


def _is_in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
