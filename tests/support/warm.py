"""Imported by the process that dbt runs are forked from, to do once what each would otherwise repeat."""

import gc
import tempfile
from pathlib import Path

from dbt.cli.main import dbtRunner
from dbt_common.clients.jinja import template_cache
from dbt_common.tests import enable_test_caching

from tests.engines.engine import REPOSITORY

FILES = {
    "dbt_project.yml": f"{{name: warm, profile: warm, macro-paths: ['{REPOSITORY}/macros']}}",
    "profiles.yml": "warm: {target: dev, outputs: {dev: {type: duckdb}}}",
    "models/a.sql": "select 1",
    "models/a.yml": "models: [{name: a, columns: [{name: id, data_tests: [unique]}]}]",
}

# dbt's own switch for keeping parsed Jinja, by its text.
enable_test_caching()
with tempfile.TemporaryDirectory() as folder:
    for name, text in FILES.items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")
    options = ["--project-dir", folder, "--profiles-dir", folder, "--no-send-anonymous-usage-stats", "--log-level=none"]
    # The static parser starts threads, and a forked process would wait for them for ever.
    options.append("--no-static-parser")
    for _ in ("full", "partial"):
        manifest = dbtRunner().invoke(["parse", *options]).result
    for macro in manifest.macros.values():
        template_cache.get_node_template(macro)
gc.freeze()
# Each process is short-lived, so collecting is mostly wasted.
gc.set_threshold(100_000)
