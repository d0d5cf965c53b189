"""Turns a regular expression into instructions for the backtracking matcher.

An instruction is a tuple, and jumps are relative, so fragments can be joined and repeated:

    ("take", accepts)                 consumes a character that `accepts`
    ("check", holds)                  requires `holds(text, position)`
    ("fork", first, second)           goes on at `first`, and at `second` if that fails
    ("jump", distance)
    ("mark", key)                     notes the position: 2n and 2n + 1 enclose group n
    ("again", key, distance)          jumps if anything was consumed since the mark
    ("look", code, width, expected)   tries `code` here, or `width` characters back
    ("recall", group)                 consumes what the group did
"""

import _braze

IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE, ASCII = 2, 8, 16, 32, 64, 256

_FLAGS = {"i": IGNORECASE, "m": MULTILINE, "s": DOTALL, "u": UNICODE, "x": VERBOSE, "a": ASCII}
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_CLASSES = {"d": str.isdecimal, "s": str.isspace, "w": lambda c: c.isalnum() or c == "_"}
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

type Code = list[tuple[Any, ...]]


class error(Exception): ...


def unescaped(letter: str) -> str:
    """The character that a backslash and this one stand for."""
    if letter in _CONTROLS:
        return _CONTROLS[letter]
    if letter.isascii() and letter.isalnum():
        if letter in "xuUN0123456789":
            _braze.unsupported(f"the escape \\{letter} in a regular expression")
        raise error(f"bad escape \\{letter}")
    return letter


def _width(code: Code) -> int:
    if any([step[0] in ("fork", "recall") for step in code]):
        _braze.unsupported("a look-behind with alternatives")
    return [step[0] for step in code].count("take")


def _optional(code: Code, greedy: bool) -> Code:
    return [("fork", 1, len(code) + 1) if greedy else ("fork", len(code) + 1, 1), *code]


class Compiler:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self.flags = flags
        self.position = 0
        self.groups = 0
        self.names = {}
        self.code = self._alternatives()
        if self.position < len(pattern):
            raise error(f"unbalanced parenthesis at position {self.position}")

    def _peek(self) -> str:
        return self.pattern[self.position : self.position + 1]

    def _next(self) -> str:
        if not self._peek():
            raise error(f"unexpected end of pattern {self.pattern!r}")
        self.position += 1
        return self.pattern[self.position - 1]

    def _accept(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def _until(self, end: str) -> str:
        text = ""
        while not self._accept(end):
            text += self._next()
        return text

    def _skip_layout(self) -> None:
        while self.flags & VERBOSE and (self._peek().isspace() or self._peek() == "#"):
            if self._next() == "#":
                self.position += len(self.pattern[self.position :].partition("\n")[0])

    def _alternatives(self) -> Code:
        code = []
        self._skip_layout()
        while self._peek() not in ("", "|", ")"):
            code += self._repeated(self._atom())
            self._skip_layout()
        if not self._accept("|"):
            return code
        rest = self._alternatives()
        return _optional([*code, ("jump", len(rest) + 1)], True) + rest

    def _counts(self) -> tuple[int, int | None] | None:
        if self._peek() in _COUNTS:
            return _COUNTS[self._next()]
        if self._peek() != "{":
            return None
        inside, closed, _ = self.pattern[self.position + 1 :].partition("}")
        least, comma, most = inside.partition(",")
        if not (closed and inside and f"0{least}{most}".isdecimal()):
            return None
        self.position += len(inside) + 2
        most = most if comma else least
        return int(least or 0), int(most) if most else None

    def _repeated(self, code: Code) -> Code:
        self._skip_layout()
        counts = self._counts()
        if counts is None:
            return code
        if self._peek() == "+":
            _braze.unsupported("a possessive repetition")
        (least, most), greedy, key = counts, not self._accept("?"), -self.position
        if most is None:
            loop = [("mark", key), *code, ("again", key, -len(code) - 2)]
            return code * least + _optional(loop, greedy)
        tail = []
        for _ in range(least, most):
            tail = _optional(code + tail, greedy)
        return code * least + tail

    def _atom(self) -> Code:
        c, lines = self._next(), self.flags & MULTILINE
        if c in _COUNTS:
            raise error(f"nothing to repeat at position {self.position - 1}")
        if c == "(":
            return self._group()
        if c == "[":
            return self._set()
        if c == "\\":
            return self._escape(self._next())
        if c == ".":
            return [("take", lambda c: c != "\n" or self.flags & DOTALL)]
        if c == "^":
            return [("check", lambda text, i: i == 0 or (lines and text[i - 1] == "\n"))]
        if c == "$":
            return [("check", lambda text, i: text[i : i + (1 if lines else 2)] in ("", "\n"))]
        return [("take", self._between(c, c))]

    def _between(self, low: str, high: str) -> Callable[[str], bool]:
        if self.flags & IGNORECASE:
            return lambda c: low <= c.lower() <= high or low <= c.upper() <= high
        return lambda c: low <= c <= high

    def _class(self, letter: str) -> Callable[[str], bool]:
        test, narrow = _CLASSES[letter.lower()], self.flags & ASCII
        return lambda c: (test(c) and (c.isascii() or not narrow)) != letter.isupper()

    def _escape(self, letter: str) -> Code:
        if letter.lower() in _CLASSES:
            return [("take", self._class(letter))]
        if letter in "AZ":
            return [("check", lambda text, i: i == (0 if letter == "A" else len(text)))]
        if letter in "bB":
            word, edge = self._class("w"), letter == "b"
            return [("check", lambda s, i: (word(s[i - 1 : i]) != word(s[i : i + 1])) == edge)]
        if letter in "123456789" and not self._peek().isdecimal():
            return self._recall(int(letter))
        return [("take", self._between(unescaped(letter), unescaped(letter)))]

    def _recall(self, group: int | None) -> Code:
        if group is None or group > self.groups:
            raise error(f"invalid group reference before position {self.position}")
        if self.flags & IGNORECASE:
            _braze.unsupported("a group reference that ignores case")
        return [("recall", group)]

    def _set_character(self) -> str:
        if not self._accept("\\"):
            return self._next()
        return "\b" if self._accept("b") else unescaped(self._next())

    def _set(self) -> Code:
        negated, tests = self._accept("^"), []
        while not (tests and self._accept("]")):
            ahead = self.pattern[self.position : self.position + 2]
            if ahead[:1] == "\\" and ahead[1:].lower() in _CLASSES:
                self.position += 2
                tests.append(self._class(ahead[1]))
                continue
            low = high = self._set_character()
            if not self.pattern.startswith("-]", self.position) and self._accept("-"):
                high = self._set_character()
            if high < low:
                raise error(f"bad character range {low}-{high}")
            tests.append(self._between(low, high))
        return [("take", lambda c: any([test(c) for test in tests]) != negated)]

    def _closed(self) -> Code:
        code = self._alternatives()
        if not self._accept(")"):
            raise error("missing ), unterminated subpattern")
        return code

    def _group(self) -> Code:
        if self._accept("?P<"):
            self.names[self._until(">")] = self.groups + 1
        elif self._accept("?"):
            return self._extension()
        self.groups = number = self.groups + 1
        return [("mark", 2 * number), *self._closed(), ("mark", 2 * number + 1)]

    def _extension(self) -> Code:
        if self._accept(":"):
            return self._closed()
        if self._accept("P="):
            return self._recall(self.names.get(self._until(")")))
        for opening in ("=", "!", "<=", "<!"):
            if self._accept(opening):
                code = self._closed()
                return [("look", code, _width(code) if "<" in opening else 0, "=" in opening)]
        for letter in self._until(")"):
            if letter not in _FLAGS:
                _braze.unsupported(f"'(?{letter}' in a regular expression")
            self.flags |= _FLAGS[letter]
        return []
