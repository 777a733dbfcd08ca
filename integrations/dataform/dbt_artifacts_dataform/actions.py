"""A Dataform action, and the report's entry for the node that it came from."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .relations import Table
from .translation import Sql


@dataclass
class Action:
    config: dict[str, Any]
    query: Sql | None = None
    pre: list[Sql] = field(default_factory=list)
    post: list[Sql] = field(default_factory=list)
    dependencies: set[Table] = field(default_factory=set)
    # The datasets that its SQL names in plain text, as dbt's did or as the report says.
    fixed_datasets: set[str] = field(default_factory=set)
    # What dbt's own macros send to write an incremental run's rows.
    dbt_write: str = ""
    # Other files that go with it, by path.
    files: dict[str, str | bytes] = field(default_factory=dict)


class Status(str, Enum):
    CONVERTED = "converted"
    DIFFERENT = "converted_with_difference"
    TO_DO = "to_do"
    LEFT_OUT = "left_out"


@dataclass
class Entry:
    unique_id: str
    resource_type: str
    source_file: str
    output_file: str | None = None
    notes: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    to_do: list[str] = field(default_factory=list)
    left_out: str | None = None
    verified: bool | None = None
    action: Action | None = None
    dbt_code: str = ""

    @property
    def status(self) -> Status:
        if self.left_out:
            return Status.LEFT_OUT
        return Status.TO_DO if self.to_do else Status.DIFFERENT if self.differences else Status.CONVERTED

    @property
    def reasons(self) -> list[str]:
        return [self.left_out] if self.left_out else list(dict.fromkeys([*self.to_do, *self.differences, *self.notes]))
