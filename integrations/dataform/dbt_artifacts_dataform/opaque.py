"""A JavaScript value passed through one of dbt's own macros, so that it comes out as a hole in the macro's SQL."""

from typing import Any

from .errors import Untranslatable
from .javascript import Code


class Opaque:
    """Can be printed and joined to text. A macro that looks inside it would fix its value, so that fails."""

    def __init__(self, code: Code, *, known_true: bool = False) -> None:
        self._code = code
        self._known_true = known_true

    def __str__(self) -> str:
        return self._code.as_sql()

    def __add__(self, other: Any) -> str:
        return f"{self}{other}" if isinstance(other, str) else self._inspect()

    def __radd__(self, other: Any) -> str:
        return f"{other}{self}" if isinstance(other, str) else self._inspect()

    def __bool__(self) -> bool:
        return self._known_true or self._inspect()

    def _inspect(self, *_: Any) -> Any:
        raise Untranslatable("a macro that dbt expands depends on the value")

    __getattr__ = __getitem__ = __iter__ = __len__ = __contains__ = __eq__ = __lt__ = __gt__ = __le__ = _inspect
    __repr__ = __ge__ = __int__ = __float__ = __index__ = __neg__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _inspect


def code_of(value: Opaque) -> Code:
    return value._code
