"""What a template may read of dbt's context. The lists are closed: whatever is not on them is left to do."""

import datetime
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

# These give the same in every run, or are replaced by what does.
SAME_IN_EVERY_RUN = {
    *("ref", "source", "function", "metric", "this", "config", "var", "env_var", "target", "flags", "modules"),
    *("adapter", "api", "builtins", "context", "column", "database", "schema", "model", "execute", "project_name"),
    *("dbt_version", "exceptions", "log", "print", "debug", "return", "render", "validation", "try_or_compiler_error"),
    *("fromjson", "tojson", "fromyaml", "toyaml", "set", "set_strict", "zip", "zip_strict", "local_md5"),
    *("diff_of_two_dicts", "load_result", "store_result", "store_raw_result", "_sql_results", "write", "adapter_macro"),
    *("pre_hooks", "post_hooks", "sql", "compiled_code", "graph", "invocation_args_dict", "load_agate_table"),
}
ONLY_IN_HOOKS = ("results", "schemas", "database_schemas")
TARGET_FOLLOWED = ("name", "database", "project", "schema", "dataset")
TARGET_FIXED = ("type", "location")
COMMANDS = {"test": "test", "snapshot": "snapshot", "seed": "seed", "analysis": "compile"}


@dataclass(frozen=True)
class Run:
    """The dbt command that a template is rendered for. Dataform tells only an incremental run from any other."""

    is_incremental: bool = False
    is_full_refresh: bool = False
    is_build: bool = False

    def flags(self, resource_type: str) -> dict[str, Any]:
        which = "build" if self.is_build else COMMANDS.get(resource_type, "run")
        return {"which": which, "full_refresh": self.is_full_refresh, "empty": False, "sample": None}


class RunTimeValue:
    """Stands for a value that changes from run to run. Written into the SQL once, it would be wrong ever after."""

    def __init__(self, refuse: Callable[[], NoReturn]) -> None:
        self._refuse = refuse

    def _use(self, *_: Any, **__: Any) -> Any:
        self._refuse()

    __getattr__ = __getitem__ = __call__ = __iter__ = __len__ = __bool__ = __eq__ = __contains__ = _use
    __str__ = __repr__ = __add__ = __radd__ = __sub__ = __rsub__ = __lt__ = __gt__ = _use


class Watched(Mapping[str, Any]):
    """A mapping whose every read goes through `read`."""

    def __init__(self, keys: Any, read: Callable[[str], Any]) -> None:
        self._keys, self._read = list(keys), read

    def __getitem__(self, key: str) -> Any:
        return self._read(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Calendar:
    """`datetime.date` or `datetime.datetime`, without the methods that read the clock."""

    def __init__(self, real: type, clock: RunTimeValue) -> None:
        self._real = real
        self.now = self.utcnow = self.today = clock

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._real(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def without_a_clock(modules: Mapping[str, Any], clock: RunTimeValue) -> dict[str, Any]:
    calendars = {name: Calendar(getattr(datetime, name), clock) for name in ("date", "datetime")}
    return {**modules, "datetime": {**modules["datetime"], **calendars}}
