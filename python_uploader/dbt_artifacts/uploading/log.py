"""The log tables, as the package's macros read and write them."""

import marshal
import os

from dbt_artifacts.connection import Connection
from dbt_artifacts.uploading import runs
from dbt_artifacts.uploading.files import Json
from dbt_artifacts.uploading.names import Names

# A shorter one may be a word, such as the password `postgres`, and masking that would spoil the history.
MIN_UNRELATED_SECRET_LENGTH = 16


class Log:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.run_operation
        self._settings = self._call("capture_settings_for_history")
        # The hook knows which variables its project read. Files do not say, so any of ours may be in them.
        environment = [{name: value} for name, value in os.environ.items() if len(value) >= MIN_UNRELATED_SECRET_LENGTH]
        self._settings["secrets"] += self._call("secrets_in", items=environment, rules=self._settings["rules"])
        self._unstable_keys = self._call("unstable_node_keys")
        self._store: Json | None = None
        self._described = b""
        self._project: Json = {}

    def recorded_ids(self, invocation_ids: list[str]) -> set[str]:
        return set(self._call("recorded_invocation_ids", invocation_ids=invocation_ids))

    def recorded_names(self) -> list[Names]:
        return [Names(*names) for names in self._call("recorded_projects_and_targets")]

    def open(self) -> None:
        """Creates the tables if need be."""
        self._call("check_log_format")
        self._store = self._call("open_log")

    def record(self, run: Json, manifest: Json | None) -> None:
        assert self._store
        project = self._describe(manifest, self._call("run_secrets", run=run, settings=self._settings))
        self._call("record_run", store=self._store, run=run, project=project, settings=self._settings)

    def _describe(self, manifest: Json | None, secrets: list[object]) -> Json:
        """Most runs have the project of the run before."""
        graph = runs.trim_graph(manifest, self._unstable_keys) if manifest else {}
        # Unlike ==, this sees the order of columns. Version 2 does not depend on which objects are shared.
        content = marshal.dumps([graph, repr(secrets)], 2)
        if content != self._described:
            self._project = self._call("capture_project", manifest=graph, secrets=secrets, settings=self._settings)
            self._described = content
        return self._project
