"""`str`. The runtime does the work."""

import _braze

from .scalar_types import _is_scalar, _Scalar
from .sequence_types import _items
from .str_formatting import _BraceFormatter, _fill_percent


def _plain_method(name: str) -> Callable[[str], Any]:
    return lambda self: _braze.runtime(name, self)


def _strip_method(name: str) -> Callable[..., str]:
    return lambda self, characters=None, /: _braze.runtime(name, self, characters)


def _pad_method(name: str) -> Callable[..., str]:
    return lambda self, width, fill=" ", /: _braze.runtime(name, self, width, fill)


def _search_method(name: str) -> Callable[..., Any]:
    return lambda self, part, start=None, end=None, /: _braze.runtime(name, self, part, start, end)


class str(_Scalar):
    __len__ = _braze.length
    __getitem__ = _braze.get_item
    __iter__ = _items
    __mod__ = _fill_percent

    capitalize = _plain_method("str.capitalize")
    casefold = _plain_method("str.casefold")
    lower = _plain_method("str.lower")
    swapcase = _plain_method("str.swapcase")
    title = _plain_method("str.title")
    upper = _plain_method("str.upper")

    isalnum = _plain_method("str.isalnum")
    isalpha = _plain_method("str.isalpha")
    isascii = _plain_method("str.isascii")
    isdecimal = _plain_method("str.isdecimal")
    isdigit = _plain_method("str.isdigit")
    isidentifier = _plain_method("str.isidentifier")
    islower = _plain_method("str.islower")
    isnumeric = _plain_method("str.isnumeric")
    isprintable = _plain_method("str.isprintable")
    isspace = _plain_method("str.isspace")
    istitle = _plain_method("str.istitle")
    isupper = _plain_method("str.isupper")

    strip = _strip_method("str.strip")
    lstrip = _strip_method("str.lstrip")
    rstrip = _strip_method("str.rstrip")

    center = _pad_method("str.center")
    ljust = _pad_method("str.ljust")
    rjust = _pad_method("str.rjust")

    count = _search_method("str.count")
    find = _search_method("str.find")
    rfind = _search_method("str.rfind")
    index = _search_method("str.index")
    rindex = _search_method("str.rindex")
    startswith = _search_method("str.startswith")
    endswith = _search_method("str.endswith")

    def __new__(cls, object: Any = "") -> str:
        if cls is not str:
            _braze.unsupported("a subclass of str")
        return _braze.class_of(object).__str__(object)

    def __str__(self) -> str:
        return self

    def __contains__(self, part: str) -> bool:
        if _braze.class_of(part) is not str:
            raise TypeError(f"'in <string>' requires a string, not {type(part).__name__}")
        return self.find(part) >= 0

    def join(self, parts: Iterable[str], /) -> str:
        listed = parts if _braze.class_of(parts) is list else _items(parts)
        return _braze.runtime("str.join", self, listed)

    def split(self, sep: str | None = None, maxsplit: int = -1) -> list[str]:
        return _braze.runtime("str.split", self, sep, maxsplit)

    def rsplit(self, sep: str | None = None, maxsplit: int = -1) -> list[str]:
        return _braze.runtime("str.rsplit", self, sep, maxsplit)

    def splitlines(self, keepends: bool = False) -> list[str]:
        return _braze.runtime("str.splitlines", self, keepends)

    def partition(self, sep: str, /) -> tuple[str, str, str]:
        return _braze.runtime("str.partition", self, sep)

    def rpartition(self, sep: str, /) -> tuple[str, str, str]:
        return _braze.runtime("str.rpartition", self, sep)

    def replace(self, old: str, new: str, /, count: int = -1) -> str:
        return _braze.runtime("str.replace", self, old, new, count)

    def removeprefix(self, prefix: str, /) -> str:
        return _braze.runtime("str.removeprefix", self, prefix)

    def removesuffix(self, suffix: str, /) -> str:
        return _braze.runtime("str.removesuffix", self, suffix)

    def zfill(self, width: int, /) -> str:
        return _braze.runtime("str.zfill", self, width)

    def expandtabs(self, tabsize: int = 8) -> str:
        return _braze.runtime("str.expandtabs", self, tabsize)

    def format(self, /, *args: Any, **named: Any) -> str:
        if all([_is_scalar(value) for value in (*args, *named.values())]):
            return _braze.runtime("str.format", self, args, named)
        return _BraceFormatter(args, named).fill(self)

    def format_map(self, named: Any, /) -> str:
        return _BraceFormatter((), named).fill(self)

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> NoReturn:
        _braze.unsupported("the type 'bytes'")
