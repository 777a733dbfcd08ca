"""A macro as a JavaScript function, and what an expression needs of the library of them."""

from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass
class Function:
    module: str
    name: str
    parameters: list[str] = field(default_factory=list)
    source: str = ""
    needs_context: bool = False
    calls: set[str] = field(default_factory=set)

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def file(self) -> str:
        return f"includes/{self.module}.js"


class Library(Protocol):
    package: str
    names: set[str]
    # By macro, why some call of it was left to dbt.
    expanded: dict[str, str]

    def function(self, macro: Any, caller: Any) -> Function: ...
