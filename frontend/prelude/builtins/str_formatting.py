"""Values as text: `repr`, `format`, `print`, and templates whose arguments are objects.

The runtime fills templates with numbers and strs. Any other argument has methods of its own to
call, so those templates are taken apart here.
"""

import _braze


def repr(value: Any, /) -> str:
    return _braze.class_of(value).__repr__(value)


def ascii(value: Any, /) -> str:
    return "".join([c if ord(c) < 128 else _braze.runtime("ascii", c)[1:-1] for c in repr(value)])


def format(value: Any, spec: str = "", /) -> str:
    return _braze.class_of(value).__format__(value, spec)


def print(
    *values: Any,
    sep: str | None = " ",
    end: str | None = "\n",
    file: Any = None,
    flush: Any = False,
) -> None:
    text = (" " if sep is None else sep).join([str(value) for value in values])
    text += "\n" if end is None else end
    if file is None:
        _braze.runtime("print", text)
    else:
        file.write(text)


class _BraceFormatter:
    """`str.format`."""

    def __init__(self, args: tuple[Any, ...], named: Any) -> None:
        self.args = args
        self.named = named
        self.used = 0

    def fill(self, template: str) -> str:
        text = ""
        at = 0
        while at < len(template):
            character = template[at]
            end = at
            if character not in "{}":
                text += character
            elif template[at + 1 : at + 2] == character:
                text += character
                end += 1
            else:
                end = self.closing_brace(template, at)
                text += self.field(template[at + 1 : end])
            at = end + 1
        return text

    def closing_brace(self, template: str, start: int) -> int:
        depth = 0
        for at in range(start, len(template)):
            depth += (template[at] == "{") - (template[at] == "}")
            if depth == 0 and template[at] == "}":
                return at
        raise ValueError(f"Single '{template[start]}' encountered in format string")

    def field(self, text: str) -> str:
        head, _, spec = text.partition(":")
        path, _, conversion = head.partition("!")
        value = self.follow(path)
        if conversion:
            value = _convert(value, conversion)
        return format(value, self.fill(spec))

    def follow(self, path: str) -> Any:
        """The value of a path such as `0.shape[1]`."""
        name, *steps = path.replace("[", ".[").split(".")
        if not name:
            value = self.args[self.used]
            self.used += 1
        else:
            value = self.args[int(name)] if name.isdigit() else self.named[name]
        for step in steps:
            if step.startswith("["):
                key = step[1:-1]
                value = value[int(key) if key.isdigit() else key]
            else:
                value = getattr(value, step)
        return value


def _convert(value: Any, conversion: str) -> str:
    if conversion not in ("s", "r", "a"):
        raise ValueError(f"Unknown conversion specifier {conversion}")
    return {"s": str, "r": repr, "a": ascii}[conversion](value)


def _fill_percent(template: str, operand: Any) -> str:
    """`template % operand`."""
    pending = list(operand) if isinstance(operand, tuple) else [operand]
    text, percent, rest = template.partition("%")
    while percent:
        if rest.startswith("("):
            key, _, rest = rest[1:].partition(")")
            pending = [operand[key]]
        tail = rest.lstrip("#0- +.123456789")
        if not tail:
            raise ValueError("incomplete format")
        if tail[0] == "%":
            text += "%"
        elif not pending:
            raise TypeError("not enough arguments for format string")
        else:
            text += _percent_field(rest[: len(rest) - len(tail)], tail[0], pending.pop(0))
        literal, percent, rest = tail[1:].partition("%")
        text += literal
    if pending and not isinstance(operand, dict):
        raise TypeError("not all arguments converted during string formatting")
    return text


def _percent_field(flags: str, conversion: str, value: Any) -> str:
    if conversion == "*":
        _braze.unsupported("a width of '*' among arguments that are objects")
    if conversion in "sra":
        return f"%{flags}s" % _convert(value, conversion)
    if not isinstance(value, str):
        value = float(value) if conversion in "eEfFgG" else int(value)
    return f"%{flags}{conversion}" % value
