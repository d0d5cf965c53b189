"""Strs in serialised code, which are bytes, and values as it prints them."""

from collections.abc import Callable
from typing import Any

from _braze import is_instance, runtime, with_known_type

from torch._script.language import bound_of

_SPACES = " \n\t\f\v"


def _spread(value: Any) -> Any:
    """A str with a character for each byte. Those beyond ASCII are no letters, digits or spaces."""
    return runtime("str.spread_bytes", value) if is_instance(value, str) else value


def _gathered(value: Any) -> Any:
    if is_instance(value, list):
        return [runtime("str.gather_bytes", item) for item in value]
    if is_instance(value, tuple):
        return tuple([runtime("str.gather_bytes", item) for item in value])
    return runtime("str.gather_bytes", value) if is_instance(value, str) else value


def _on_bytes(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: _gathered(function(*[_spread(value) for value in args]))


def _method(name: str) -> Callable[..., Any]:
    return _on_bytes(getattr(str, name))


def _strip_method(name: str) -> Callable[..., str]:
    return _on_bytes(lambda text, characters=_SPACES: getattr(text, name)(characters))


def _search_method(name: str) -> Callable[..., Any]:
    def search(text: str, part: str, start: int = 0, end: int = -1) -> Any:
        return getattr(text, name)(part, start, max(len(text) + end + 1, 0) if end < 0 else end)

    return _on_bytes(search)


def _ascii_test(name: str) -> Callable[[str], bool]:
    return lambda text: text.isascii() and getattr(text, name)()


byte_at = _on_bytes(lambda text, position: text[position])


class Strs:
    capitalize, lower, upper, swapcase, title, islower, isupper, istitle = map(
        _method, "capitalize lower upper swapcase title islower isupper istitle".split()
    )
    center, ljust, rjust, zfill, expandtabs, replace = map(
        _method, "center ljust rjust zfill expandtabs replace".split()
    )
    split, splitlines, partition, rpartition = map(
        _method, "split splitlines partition rpartition".split()
    )
    isalnum, isalpha, isdecimal, isdigit, isidentifier, isnumeric, isprintable, isspace = map(
        _ascii_test,
        "isalnum isalpha isdecimal isdigit isidentifier isnumeric isprintable isspace".split(),
    )
    count, find, rfind, index, rindex, startswith, endswith = map(
        _search_method, "count find rfind index rindex startswith endswith".split()
    )
    strip, lstrip, rstrip = map(_strip_method, ("strip", "lstrip", "rstrip"))
    rsplit = _on_bytes(lambda text, separator=" ", most=-1: text.rsplit(separator, most))
    slice = _on_bytes(
        lambda text, start=None, end=None, step=1: text[bound_of(start) : bound_of(end) : step]
    )
    len, list = _on_bytes(len), _on_bytes(list)
    ord = lambda byte: ord(_spread(byte)) & 0xFF
    join = str.join
    percentFormat = lambda template, *values: template % (values[0] if len(values) == 1 else values)

    def format(template: str, *values: Any) -> str:
        """Only `{}` is a field, and values that are left over are dropped."""
        result = ""
        for value in values:
            before, field, template = template.partition("{}")
            result += before + (text_of(value) if field else "")
        return result + template


def text_of(value: Any) -> str:
    return with_known_type(value, _text_of)


def _text_of(value: Any) -> str:
    if is_instance(value, float):
        return f"{value:.0f}." if abs(value) < 1e10 and value % 1 == 0 else f"{value:.17g}"
    if is_instance(value, list):
        return "[" + ", ".join([text_of(item) for item in value]) + "]"
    if is_instance(value, tuple):
        items = ", ".join([text_of(item) for item in value])
        return f"({items},)" if len(value) == 1 else f"({items})"
    if is_instance(value, dict):
        return "{" + ", ".join([f"{text_of(key)}: {text_of(value[key])}" for key in value]) + "}"
    return str(value)
