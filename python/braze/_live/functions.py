"""Functions, with their globals, cells and defaults, and the modules that hold globals."""

import ast
import importlib.util
import sys
import types
from collections.abc import Callable
from typing import Any

from braze._live import libraries
from braze._live.sources import Excerpt, NoSource, SourceFile, lines_of
from braze._live.walk import Walk, literal_of, missing
from braze._markers import has_mark

# Their decorators do nothing to a call without gradients.
_IDLE_DECORATORS = (
    "torch._compile",
    "torch._dynamo",
    "torch.autograd",
    "torch.jit",
    "torch.utils._contextlib",
    "typing_extensions",
    "warnings",
    "_py_warnings",
)
# Braze has parts of it, which import each other.
_NOT_IMPORTED = "torchvision"
# Two functions would make the types in each layer of transformers' models depend on data.
# Unless this says that a graph is being made, a mask is dropped if its elements allow it.
_IS_TRACING = "transformers.utils.import_utils", "is_tracing"
# This wrapper puts in a context variable which kernels of the Hub may stand in for a layer's own.
_KERNEL_ROUTER = "kernels._internals.layer.layer", "new_forward"


def describe_function(walk: Walk, function: types.FunctionType) -> str:
    home = libraries.home_of(function)
    if libraries.is_library(home):
        return _describe_wrapper(walk, function, home)
    code = function.__code__
    if (home, code.co_name) == _IS_TRACING:
        return walk.make(function, "always(True)")
    if (home, code.co_name) == _KERNEL_ROUTER and "__wrapped__" in vars(function):
        return walk.ref(vars(function)["__wrapped__"])
    if has_mark(function, "ignore"):
        walk.in_python.append(function)
        return walk.make(function, f"in_python({len(walk.in_python) - 1})")
    try:
        excerpt = _excerpt_of(walk, function)
    except NoSource as cause:
        return missing(f"'{function.__qualname__}' has no source to compile: {cause}")

    walk.functions += 1
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    named = function.__kwdefaults__ or {}
    defaults = [
        *(function.__defaults__ or ()),
        *(named[name] for name in keywords if name in named),
    ]
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    by_name = ", ".join(f"{name!r}: {_cell(walk, cell, function, name)}" for name, cell in cells)
    space = namespace(walk, function.__globals__)
    text = f"{excerpt.head!r} + '\\n' * {excerpt.blank_lines} + {excerpt.body!r}"
    parts = f"{excerpt.depth}, {space}, {walk.refs(defaults)}, {{{by_name}}}"
    key = walk.make(function, f"function_in({literal_of(code.co_filename)}, {text}, {parts})")
    _take_uses(walk, function, excerpt, space)
    if function.__name__ != code.co_name:
        walk.put("members", key, "__name__", function.__name__)
    for name, value in {"__code__": code, **vars(function)}.items():
        walk.offer("attributes", key, name, value, is_wanted=name == "__wrapped__")
    return key


def _excerpt_of(walk: Walk, function: types.FunctionType) -> Excerpt:
    code = function.__code__
    lines = lines_of(code, function.__globals__)
    place = code.co_filename, hash(tuple(lines))
    if place not in walk.files:
        walk.files[place] = SourceFile(code.co_filename, lines)
    file: SourceFile = walk.files[place]
    return file.excerpt_of(code)


def _describe_wrapper(walk: Walk, function: Any, home: str) -> str:
    """What one of a library's decorators has made of a function."""
    wrapped = getattr(function, "__wrapped__", None)
    if wrapped is not None and home.startswith(_IDLE_DECORATORS):
        return walk.ref(wrapped)
    if wrapped is not None and home == "contextlib" and function.__code__.co_name == "helper":
        return walk.make(function, f"made(contextlib.contextmanager, {walk.ref(wrapped)})")
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if wrapped is not None and "autocast_instance" in cells:
        mode = walk.ref(cells["autocast_instance"].cell_contents)
        return walk.make(function, f"made({mode}, {walk.ref(wrapped)})")
    return missing(f"{home}.{function.__code__.co_qualname} is not supported yet")


def _take_variable(
    walk: Walk, function: object, name: str, take: Callable[[Walk], bool], is_builtin: bool = False
) -> None:
    """One that is unbound may be defined further down, so the first call looks again."""

    def now_or_later(walk: Walk) -> None:
        if not take(walk) and not is_builtin:
            walk.unbound.append(take)

    if walk.own_name == (function, name):
        walk.unbound.append(take)
    else:
        walk.later(now_or_later)


def _cell(walk: Walk, cell: types.CellType, function: object, name: str) -> str:
    if id(cell) in walk.expressions:
        return walk.ref(cell)
    key = walk.make(cell, f"[{missing(f'the variable {name!r} had no value to take')}]")

    def take(walk: Walk) -> bool:
        try:
            contents = cell.cell_contents
        except ValueError:
            return False
        walk.line("members", key, f"{key}[0] = {walk.ref(contents)}")
        return True

    _take_variable(walk, function, name, take)
    return key


def _take_uses(walk: Walk, function: types.FunctionType, excerpt: Excerpt, space: str) -> None:
    uses, variables = excerpt.uses, function.__globals__
    walk.mention(sorted(uses.attributes))
    for name in sorted(uses.variables):

        def take(walk: Walk, name: str = name) -> bool:
            if name in variables:
                walk.offer("members", space, name, variables[name], is_wanted=True)
            return name in variables

        _take_variable(walk, function, name, take, hasattr(sys.modules["builtins"], name))
    for statement in uses.imports:
        for name in _imported_by(statement, variables.get("__package__")):
            if name in sys.modules and not libraries.is_library(name):
                walk.later(lambda walk, name=name: walk.ref(sys.modules[name]))  # type: ignore[misc]


def _imported_by(statement: ast.Import | ast.ImportFrom, package: str | None) -> list[str]:
    if isinstance(statement, ast.Import):
        names = [alias.name for alias in statement.names]
        return names + [name.partition(".")[0] for name in names]
    try:
        return [
            importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
        ]
    except ImportError:
        return []


def namespace(walk: Walk, variables: dict[str, Any]) -> str:
    """The module with these globals, of which it has only those that are asked for."""
    # Under another identity than the dict's own, which a program may use as a dict.
    if found := walk.expressions.get(-id(variables)):
        return found[1]
    name = str(variables.get("__name__"))
    is_imported = getattr(sys.modules.get(name), "__dict__", None) is variables
    can_be_imported = is_imported and not name.startswith(("torch.", _NOT_IMPORTED))
    key = walk.make(Globals(variables), f"make_module({name!r}, {can_be_imported})")
    walk.expressions[-id(variables)] = variables, key
    if is_imported:
        walk.recipe.homes[key] = name, ""
    walk.put("members", key, "__package__", variables.get("__package__") or "")
    return key


class Globals:
    """A module's globals as the attributes of an object."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.__dict__ = variables


def describe_module(walk: Walk, module: types.ModuleType) -> str:
    key = namespace(walk, vars(module))
    for name, value in list(vars(module).items()):
        if not name.startswith("__") or name == "__version__":
            walk.offer("members", key, name, value)
    return key
