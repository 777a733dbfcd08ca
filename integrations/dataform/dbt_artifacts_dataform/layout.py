"""Where each node's file goes: under definitions/, in the folders that it had in dbt."""

import re
from pathlib import PurePosixPath
from typing import Any

from .parsing import ParsedProject

FOLDERS = {
    "model": "",
    "seed": "seeds",
    "snapshot": "snapshots",
    "test": "assertions",
    "analysis": "analyses",
    "operation": "operations",
    "source": "sources",
}
LONGEST_STEM = 120


class Layout:
    def __init__(self, project: ParsedProject) -> None:
        self._project = project
        self._taken: set[str] = set()

    def place(self, node: Any, name: str, suffix: str = "sqlx") -> str:
        package = [] if node.package_name == self._project.name else ["packages", node.package_name]
        inner = [node.source_name] if node.resource_type == "source" else self._folders(node)
        folder = PurePosixPath("definitions", *package, FOLDERS[node.resource_type], *map(_plain, inner))
        stem = _plain(name)[:LONGEST_STEM].replace(".", "_")
        path, attempt = folder / f"{stem}.{suffix}", 1
        # Names that differ only in case are one file on macOS and Windows.
        while str(path).casefold() in self._taken:
            attempt += 1
            path = folder / f"{stem}_{attempt}.{suffix}"
        self._taken.add(str(path).casefold())
        return str(path)

    def _folders(self, node: Any) -> tuple[str, ...]:
        folder = PurePosixPath(node.original_file_path.replace("\\", "/")).parent
        owner = self._project.adapter.config.load_dependencies()[node.package_name]
        roots = [PurePosixPath(root) for root in (*owner.all_source_paths, *owner.test_paths)]
        return next((folder.relative_to(root).parts for root in roots if folder.is_relative_to(root)), ())


def _plain(name: str) -> str:
    # Dataform skips whatever starts with a dot.
    return re.sub(r"^\.|[^\w. -]", "_", name)
