"""Python's `contextvars`. A program has one context."""

from builtins import _ABSENT


class Token:
    MISSING = _ABSENT

    def __init__(self, var: "ContextVar", old_value: Any) -> None:
        self.var = var
        self.old_value = old_value


class ContextVar:
    def __init__(self, name: str, *, default: Any = _ABSENT) -> None:
        self.name = name
        self._default = default
        self._is_set = False
        self._value = None

    def __class_getitem__(cls, key: Any) -> type:
        return cls

    def get(self, default: Any = _ABSENT) -> Any:
        if self._is_set:
            return self._value
        if default is _ABSENT and self._default is _ABSENT:
            raise LookupError(self.name)
        return self._default if default is _ABSENT else default

    def set(self, value: Any) -> Token:
        token = Token(self, self.get(None) if self._is_set else _ABSENT)
        self._is_set, self._value = True, value
        return token

    def reset(self, token: Token) -> None:
        self._is_set = token.old_value is not _ABSENT
        self._value = token.old_value if self._is_set else None
