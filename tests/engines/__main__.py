"""Keep one server running, so that many test runs can share it."""

import argparse
import os
import signal
import sys
from pathlib import Path

from tests.engines import NAMES, start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.engines", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("file", type=Path, help="holds the connection for as long as the server is ready")
    arguments = parser.parse_args()
    variable = f"DBT_ARTIFACTS_TEST_SERVER_{arguments.name.upper()}"
    # The shell may already have it set for the tests, and this process must not attach to itself.
    os.environ.pop(variable, None)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))
    with start(arguments.name) as engine:
        try:
            engine.save(arguments.file)
            print(f"export {variable}={arguments.file.resolve()}", flush=True)
            signal.pause()
        finally:
            arguments.file.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
