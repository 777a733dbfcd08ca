"""Runs generated JavaScript in one long-lived Node.js process, so that each translation is checked as it is made."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .errors import ConversionError, Untranslatable


class Evaluator:
    def __init__(self, requests: IO[str], answers: IO[str]) -> None:
        self._requests = requests
        self._answers = answers

    def ask(self, request: str, **details: Any) -> Any:
        """Call a handler of evaluator.js."""
        print(json.dumps({"request": request, **details}), file=self._requests, flush=True)
        line = self._answers.readline()
        if not line:
            raise ConversionError("Node.js stopped while checking a translation. Version 18 or later is needed.")
        answer = json.loads(line)
        if "error" in answer:
            raise Untranslatable(f"its JavaScript fails: {answer['error']}")
        return answer["value"]


@contextmanager
def start_evaluator() -> Iterator[Evaluator]:
    node = shutil.which("node")
    if node is None:
        raise ConversionError("Node.js is needed to check the JavaScript that is written. Install version 18 or later.")
    command = [node, str(Path(__file__).with_name("evaluator.js"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdin and process.stdout
        yield Evaluator(process.stdin, process.stdout)
