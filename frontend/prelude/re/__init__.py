"""Python's `re`, with which models read their configurations and pick parameters by name."""

import _braze

from ._compiler import (
    ASCII,
    DOTALL,
    IGNORECASE,
    MULTILINE,
    UNICODE,
    VERBOSE,
    Compiler,
    error,
    unescaped,
)
from ._matcher import run

A, I, M, S, U, X, NOFLAG = ASCII, IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE, 0
PatternError = error


class Match:
    def __init__(self, pattern: Pattern, string: str, marks: dict[int, int]) -> None:
        self.re = pattern
        self.string = string
        self._marks = marks

    def __class_getitem__(cls, key: Any) -> type:
        return cls

    def __getitem__(self, group: int | str) -> str | None:
        return self._text(group, None)

    def _text(self, group: int | str, default: Any) -> Any:
        start, end = self.span(group)
        return default if start < 0 else self.string[start:end]

    def span(self, group: int | str = 0, /) -> tuple[int, int]:
        number = self.re.groupindex.get(group, -1) if isinstance(group, str) else group
        if not 0 <= number <= self.re.groups:
            raise IndexError("no such group")
        return self._marks.get(2 * number, -1), self._marks.get(2 * number + 1, -1)

    def start(self, group: int | str = 0, /) -> int:
        return self.span(group)[0]

    def end(self, group: int | str = 0, /) -> int:
        return self.span(group)[1]

    def group(self, first: int | str = 0, /, *rest: int | str) -> Any:
        return tuple([self[group] for group in (first, *rest)]) if rest else self[first]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple([self._text(i + 1, default) for i in range(self.re.groups)])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: self._text(name, default) for name in self.re.groupindex}

    def expand(self, template: str) -> str:
        result, escape, rest = template.partition("\\")
        while escape:
            if not rest:
                raise error("bad escape (end of pattern)")
            if rest.startswith("g<"):
                group, _, rest = rest[2:].partition(">")
                result += self._text(int(group) if group.isdecimal() else group, "")
            elif rest[0] in "123456789":
                digits = 2 if rest[1:2].isdecimal() else 1
                result, rest = result + self._text(int(rest[:digits]), ""), rest[digits:]
            else:
                kept = "" if rest[0].isalnum() or rest[0] == "\\" else "\\"
                result, rest = result + kept + unescaped(rest[0]), rest[1:]
            plain, escape, rest = rest.partition("\\")
            result += plain
        return result


class Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        compiled = Compiler(_braze.static(pattern), flags)
        self.pattern = pattern
        self.groups = compiled.groups
        self.groupindex = compiled.names
        self._code = compiled.code

    def __class_getitem__(cls, key: Any) -> type:
        return cls

    def _first(self, string: str, starts: range, least_end: int) -> Match | None:
        if not isinstance(string, str):
            raise TypeError(f"expected a string, but got '{type(string).__name__}'")
        if not _braze.is_static(string):
            _braze.unsupported("a regular expression on text that is known only at run time")
        for start in starts:
            marks = run(self._code, string, start, {0: start}, range(least_end, len(string) + 1))
            if marks is not None:
                return Match(self, string, marks)
        return None

    def match(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, pos + 1), 0)

    def fullmatch(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, pos + 1), len(string))

    def search(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, len(string) + 1), 0)

    def finditer(self, string: str, pos: int = 0) -> list[Match]:
        matches, found = [], self.search(string, pos)
        while found is not None:
            matches.append(found)
            start, end = found.span()
            found = self._first(string, range(end, len(string) + 1), end + (start == end))
        return matches

    def findall(self, string: str, pos: int = 0) -> list[Any]:
        matches = self.finditer(string, pos)
        return [m.groups("") if self.groups > 1 else m._text(self.groups, "") for m in matches]

    def split(self, string: str, maxsplit: int = 0) -> list[str | None]:
        parts, position = [], 0
        for found in self.finditer(string)[: maxsplit or None]:
            parts += [string[position : found.start()], *found.groups()]
            position = found.end()
        return [*parts, string[position:]]

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        result, position, matches = "", 0, self.finditer(string)[: count or None]
        for found in matches:
            result += string[position : found.start()]
            result += repl(found) if callable(repl) else found.expand(repl)
            position = found.end()
        return result + string[position:], len(matches)

    def sub(self, repl: Any, string: str, count: int = 0) -> str:
        return self.subn(repl, string, count)[0]


def compile(pattern: str | Pattern, flags: int = 0) -> Pattern:
    return pattern if isinstance(pattern, Pattern) else Pattern(pattern, flags)


def _scanning(method: Callable[[Pattern, str], Any]) -> Callable[..., Any]:
    return lambda pattern, string, flags=0: method(compile(pattern, flags), string)


match = _scanning(Pattern.match)
fullmatch = _scanning(Pattern.fullmatch)
search = _scanning(Pattern.search)
finditer = _scanning(Pattern.finditer)
findall = _scanning(Pattern.findall)


def split(pattern: str | Pattern, string: str, maxsplit: int = 0, flags: int = 0) -> list[Any]:
    return compile(pattern, flags).split(string, maxsplit)


def subn(pattern: str | Pattern, repl: Any, string: str, count: int = 0, flags: int = 0) -> Any:
    return compile(pattern, flags).subn(repl, string, count)


def sub(pattern: str | Pattern, repl: Any, string: str, count: int = 0, flags: int = 0) -> str:
    return subn(pattern, repl, string, count, flags)[0]


def escape(pattern: str) -> str:
    return "".join(["\\" + c if c in "()[]{}?*+-|^$\\.&~# \t\n\r\v\f" else c for c in pattern])
