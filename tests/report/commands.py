"""Runs the command, and reads what it wrote."""

import json
import os
import re

from click.testing import CliRunner

from dbt_artifacts.cli import main
from dbt_artifacts.reporting import loading
from tests.engines.engine import quiet_environment
from tests.support import isolated


def run(folder, *arguments, status=0, env=None, max_results=loading.MAX_RESULTS):
    """Standard output and error of `dbt-artifacts` in a process of its own, as a terminal would get them."""
    environment = isolated.environment(env or quiet_environment())
    actual, stdout, stderr = isolated.call(_run, environment, folder, list(map(str, arguments)), max_results)
    assert actual == status, stdout + stderr
    return stdout, stderr


def _run(folder, arguments, max_results):
    os.chdir(folder)
    loading.MAX_RESULTS = max_results
    result = CliRunner().invoke(main, arguments, color=True, catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def embedded_data(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"), re.S)[1])
