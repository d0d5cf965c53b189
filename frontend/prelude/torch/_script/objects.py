"""The bases of an archive's classes. A module is no more than a class and attribute values."""

from typing import Any

from _braze import attributes_of, get_attribute, import_module, is_instance


class Module:
    def __getitem__(self, key: int | str) -> "Module":
        """A ModuleList or a ModuleDict, with a key that was not known when it was scripted."""
        members = children_of(self)
        return members[key] if is_instance(key, str) else tuple(members.values())[key]


class ScriptClass:
    def __init_subclass__(cls) -> None:
        # Leaving these has no effect, so a `with` of them needs no handler.
        if cls.__name__ in ("no_grad", "record_function"):
            cls._is_inert = True


class Constants:
    """Item N of the archive's constants is the attribute `cN`."""


CONSTANTS = Constants()


def children_of(module: Module) -> dict[str, Module]:
    members = attributes_of(module).items()
    return {name: member for name, member in members if is_instance(member, Module)}


def definition(module: str, variable: str) -> Any:
    """A class or a function of the archive."""
    names = attributes_of(import_module(module))
    if variable not in names:
        raise NameError(f"the archive does not define {module.replace('/', '.')}{variable}")
    return names[variable]


def member_at(module: Module, path: str) -> Any:
    """What a dotted path of attributes leads to."""
    for name in path.split("."):
        module = get_attribute(module, name)
    return module
