"""The source of a live function, and the names that it uses."""

import __future__

import ast
import bisect
import contextlib
import dis
import inspect
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class NoSource(Exception):
    """Says why."""


@dataclass
class Uses:
    variables: set[str] = field(default_factory=set)
    """Those that are not the function's own."""
    attributes: set[str] = field(default_factory=set)
    """With the strs that could name one."""
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)


@dataclass
class Excerpt:
    """A file with nothing but one function, at its own line, inside what gives it its cells."""

    head: str
    blank_lines: int
    body: str
    depth: int
    uses: Uses


class SourceFile:
    def __init__(self, name: str, lines: list[str]) -> None:
        self.name, self.lines = name, lines
        with warnings.catch_warnings(action="ignore"):
            try:
                self._tree = ast.parse("".join(lines), name)
            except (SyntaxError, ValueError) as error:
                raise NoSource(f"{name} cannot be parsed: {error}") from error
        self._definitions: dict[int, list[tuple[Definition, str]]] = {}
        self._codes: list[CodeType] | None = None
        self._index(self._tree, "", with_lambdas=False)
        self._has_lambdas = False

    def _index(self, node: ast.AST, owner: str, with_lambdas: bool) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(
                child, ast.Lambda if with_lambdas else (ast.FunctionDef, ast.AsyncFunctionDef)
            ):
                line = min(each.lineno for each in (child, *getattr(child, "decorator_list", ())))
                self._definitions.setdefault(line, []).append((child, owner))
            if with_lambdas or not isinstance(child, ast.expr):
                inner = child.name if isinstance(child, ast.ClassDef) else owner
                self._index(child, inner, with_lambdas)

    def excerpt_of(self, code: CodeType) -> Excerpt:
        node, owner = self._find(code)
        if "site-packages" not in self.name and not self._is_source_of(code):
            raise NoSource(f"{self.name} has changed since Python ran it")
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        is_lambda = isinstance(node, ast.Lambda)
        if is_lambda:
            lines[-1] = lines[-1].encode()[: node.end_col_offset].decode() + "\n)"
            before = lines[0].encode()[: node.col_offset].decode()
            lines[0] = " " * len(before) + lines[0][len(before) :]
        indent = "  " if is_lambda else lines[0][: len(lines[0]) - len(lines[0].lstrip())]

        free = [name for name in code.co_freevars if name.isidentifier() and name != "__class__"]
        heads = []
        if free or (indent and not owner):
            heads.append(f"def __around__({', '.join(free)}):\n")
        if owner:
            # Private names are mangled without a class's leading underscores.
            heads.append(f"{indent[: len(heads)]}class ____{owner}:\n")
        depth = len(heads) + 1
        if is_lambda:
            heads.append(f"{indent}(")
        head = "".join(heads)
        blank_lines = node.lineno - 1 - head.count("\n")
        return Excerpt(head, blank_lines, "".join(lines), depth, _uses_of(node, code))

    def _find(self, code: CodeType) -> tuple[Definition, str]:
        is_lambda = code.co_name == "<lambda>"
        if is_lambda and not self._has_lambdas:
            self._index(self._tree, "", with_lambdas=True)
            self._has_lambdas = True
        found = [
            (node, owner)
            for node, owner in self._definitions.get(code.co_firstlineno, ())
            if isinstance(node, ast.Lambda) == is_lambda
        ]
        if len(found) > 1:
            found = [each for each in found if _lies_in(code, each[0])]
        if not found:
            raise NoSource(f"{self.name} has no such function in line {code.co_firstlineno}")
        return found[-1]

    def _is_source_of(self, code: CodeType) -> bool:
        if any(name.startswith("@py") for each in _codes_in(code) for name in each.co_names):
            return True  # pytest has rewritten its assertions.
        if self._codes is None:
            self._codes = []
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError):
                flags = (
                    ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
                    | code.co_flags & __future__.annotations.compiler_flag
                )
                whole = compile(self._tree, self.name, "exec", flags, dont_inherit=True)
                self._codes = list(_codes_in(whole))
        near = [each for each in self._codes if each.co_firstlineno == code.co_firstlineno]
        return code in near or _essence_of(code) in map(_essence_of, near)


def lines_of(code: CodeType, variables: dict[str, object]) -> list[str]:
    linecache.checkcache(code.co_filename)
    if lines := linecache.getlines(code.co_filename, variables):
        return lines
    try:
        return inspect.findsource(code)[0]
    except (OSError, TypeError, IndexError):
        raise NoSource(f"Python has not kept the text of {code.co_filename}") from None


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _essence_of(code: CodeType) -> list[object]:
    """What two compilations of one function agree on, as those of a cell and of its statements."""
    instructions = list(dis.get_instructions(code))
    kept = [each for each in instructions if each.opname not in ("PUSH_NULL", "EXTENDED_ARG")]
    offsets = [each.offset for each in kept]
    essence: list[object] = [code.co_varnames]
    for each in kept:
        if isinstance(each.argval, CodeType):
            essence.append(_essence_of(each.argval))
        elif each.opcode in dis.hasjrel:
            essence.append((each.opname, bisect.bisect_left(offsets, each.argval)))
        elif each.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            essence.append(each.argval)
        else:
            value = each.argval if isinstance(each.argval, frozenset) else repr(each.argval)
            essence.append((each.opname, value))
    return essence


def _lies_in(code: CodeType, node: Definition) -> bool:
    """Whether the lambda's body spans all that the code does. Outer lambdas come first."""
    body = node.body
    assert isinstance(body, ast.expr)
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((at.lineno, at.col_offset), (at.end_lineno, at.end_col_offset))
        for each in dis.get_instructions(code)
        if (at := each.positions) and at.end_col_offset and each.opname != "RETURN_VALUE"
    ]
    return bool(spans) and all(start <= first and last <= end for first, last in spans)


def _uses_of(definition: Definition, code: CodeType) -> Uses:
    uses = Uses()
    body = definition.body if isinstance(definition.body, list) else [definition.body]
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Name):
            uses.variables.add(node.id)
        elif isinstance(node, ast.Attribute):
            uses.attributes.add(node.attr)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str) and node.value.isidentifier():
                uses.attributes.add(node.value)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            uses.imports.append(node)
            uses.attributes.update(part for alias in node.names for part in alias.name.split("."))

    compiled = {name for each in _codes_in(code) for name in each.co_names}
    mangled = {name for name in compiled if "__" in name[1:-2] and name.startswith("_")}
    uses.variables = uses.variables & compiled | mangled
    uses.attributes |= mangled
    return uses
