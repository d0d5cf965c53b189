"""Classes, as they are once their decorators and metaclasses have run."""

import dataclasses
import enum
import inspect
import sys
import types
from typing import Any

from braze._live import libraries
from braze._live.walk import Walk, is_plain
from braze._markers import has_mark

_CONSTRUCTORS = "__init__", "__post_init__", "__new__"
# They have done their work, or serve only Python.
_DROPPED = set(
    """__init_subclass__ __set_name__ __getattribute__ __del__ __dir__ __sizeof__ __subclasshook__
    __reduce__ __reduce_ex__ __getstate__ __setstate__ __getnewargs__ __replace__ __new_member__
    __annotate__ __annotate_func__ __prepare_scriptable__ _abc_impl""".split()
)
_STORAGE = types.MemberDescriptorType, types.GetSetDescriptorType


def describe_class(walk: Walk, cls: type) -> str:
    name = cls.__module__, cls.__qualname__
    members = dict(vars(cls))
    first = {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
    bases = walk.refs(cls.__bases__)
    is_generated = False
    if issubclass(cls, enum.Enum):
        first |= {name: member.value for name, member in cls.__members__.items()}
        members = {
            name: each
            for name, each in members.items()
            if not name.startswith("_") or name.endswith("__") or name == "_missing_"
        }
        is_generated = True
    elif tuple in cls.__bases__ and "_fields" in members:
        defaults = walk.refs(members["_field_defaults"].values())
        bases = f"(named_tuple({cls.__name__!r}, {members['_fields']!r}, {defaults}),)"
        members = {name: each for name, each in members.items() if name not in members["_fields"]}
        is_generated = True
    initial = ", ".join(f"{name!r}: {walk.ref(value)}" for name, value in first.items())
    key = walk.make(cls, f"new_class({cls.__name__!r}, {bases}, {{{initial}}})", is_registered=True)
    walk.recipe.homes[key] = name

    if "__dataclass_fields__" in members:
        walk.later(lambda walk: _finish_dataclass(walk, cls, key))
        members = {
            name: each
            for name, each in members.items()
            if name not in members["__dataclass_fields__"] or name in _class_variables(cls)
        }
        is_generated = True
    for member_name, member in members.items():
        if member_name in first or member_name in _DROPPED or isinstance(member, _STORAGE):
            continue
        if not (is_generated and _is_generated(member)):
            _take_member(walk, cls, key, member_name, member)
    if issubclass(cls, enum.Enum):
        for each in cls:
            walk.later(lambda walk, each=each: walk.ref(each))  # type: ignore[misc]
    return key


def _is_generated(member: Any) -> bool:
    """By `dataclass`, `namedtuple` or `Enum`, whose likes in Braze make their own."""
    function = getattr(member, "__func__", member)
    if not inspect.isroutine(function):
        return False
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or code.co_qualname.startswith("__create_fn__"):
        return True
    home = libraries.home_of(inspect.unwrap(function))
    return home.startswith("namedtuple_") or libraries.is_library(home)


def _take_member(walk: Walk, cls: type, key: str, name: str, member: Any) -> None:
    is_special = name.startswith("__") and name.endswith("__")
    if is_plain(member) and (not is_special or member is None):
        walk.put("members", key, name, member)
    elif name in _CONSTRUCTORS and _is_module(cls):
        # Few calls make a module, and its constructor leads to much.
        walk.defer("members", key, name, member)
    elif is_special:
        if callable(member) or isinstance(member, (staticmethod, classmethod)):
            walk.offer("members", key, name, member, is_wanted=True)
        elif name in ("__match_args__", "__constants__"):
            walk.put("members", key, name, member)
    else:
        is_wanted = has_mark(member, "export") or _overrides_library(cls, name)
        walk.offer("members", key, name, member, is_wanted)


def _is_module(cls: type) -> bool:
    return "torch" in sys.modules and issubclass(cls, sys.modules["torch"].nn.Module)


def _overrides_library(cls: type, name: str) -> bool:
    """Then Braze's own code may call it."""
    torch = sys.modules.get("torch")
    if torch and hasattr(torch.nn.Module, name):
        return False
    return any(name in vars(base) for base in cls.__mro__ if libraries.is_library(base.__module__))


def _kind_of(field: Any) -> str:
    kinds = {"_FIELD_CLASSVAR": "ClassVar", "_FIELD_INITVAR": "InitVar"}
    return kinds.get(field._field_type.name, "Any")


def _class_variables(cls: Any) -> list[str]:
    return [name for name, each in cls.__dataclass_fields__.items() if _kind_of(each) == "ClassVar"]


def _finish_dataclass(walk: Walk, cls: Any, key: str) -> None:
    fields = []
    for name, field in cls.__dataclass_fields__.items():
        options = "default", "default_factory", "init", "repr", "compare", "kw_only"
        given = {each: getattr(field, each) for each in options}
        given = {each: value for each, value in given.items() if value is not dataclasses.MISSING}
        arguments = ", ".join(f"{each!r}: {walk.ref(value)}" for each, value in given.items())
        if _kind_of(field) != "ClassVar":
            fields.append(f"{name!r}: ({_kind_of(field)!r}, {{{arguments}}})")
    flags = "init", "repr", "eq", "order", "unsafe_hash", "frozen"
    settings = ", ".join(f"{flag}={getattr(cls.__dataclass_params__, flag)}" for flag in flags)
    walk.line("dataclasses", key, f"make_dataclass({key}, {{{', '.join(fields)}}}, {settings})")


def describe_enum_member(walk: Walk, member: enum.Enum) -> str:
    cls = walk.ref(type(member))
    key = walk.make(member, f"member({cls}, {member.name!r})", is_registered=True)
    walk.recipe.members[key] = cls, member.name
    for name, value in vars(member).items():
        if not (name.startswith("_") and name.endswith("_")):
            walk.offer("attributes", key, name, value)
    return key
