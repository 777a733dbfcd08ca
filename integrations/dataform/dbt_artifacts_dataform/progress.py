"""Progress on standard error: a bar on a terminal, and a line for each step anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console


class Progress:
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def step(self, description: str, total: int | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(description, total=total)
        if self._bar.disable:
            self._bar.console.print(f"{description} {total} nodes" if total else description, highlight=False)

    def advance(self) -> None:
        self._bar.advance(self._task)


@contextmanager
def show_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        yield Progress(bar)
