"""The base of all layers and models.

Parameters, buffers and submodules are ordinary attributes, so reading one is a plain lookup, and
assigning one in `forward` changes nothing else. A table on the side says which is which.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

from _braze import (
    attributes_of,
    delete_attribute,
    get_attribute,
    has_key,
    is_instance,
    known,
    lookup,
    no_attribute,
    set_attribute,
    set_view,
)

import torch
from torch import Tensor
from torch.nn.modules import _support
from torch.nn.parameter import Buffer, Parameter

# The roles of an attribute. A transient is a buffer that the state_dict leaves out.
PARAMETER, BUFFER, TRANSIENT, MODULE = "parameter", "buffer", "non-persistent buffer", "submodule"


class Module:
    training: bool
    # Defaults, which are never written: an instance gets tables of its own.
    _roles: dict[str, str] = {}
    _derived: dict[str, Callable[["Module"], Tensor]] = {}
    _load_hooks: tuple[tuple[Callable[..., None], bool], ...] = ()

    def __init__(self) -> None:
        set_attribute(self, "training", True)
        set_attribute(self, "_roles", {})
        set_attribute(self, "_forward_pre_hooks", {})
        set_attribute(self, "_forward_hooks", {})

    # Calls

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"module '{type(self).__name__}' has no 'forward' method")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._forward_pre_hooks or self._forward_hooks:
            return _support.call_with_hooks(self, args, kwargs)
        return self.forward(*args, **kwargs)

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> Any:
        return _support.RemovableHandle(self._forward_pre_hooks, hook, prepend, with_kwargs)

    def register_forward_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> Any:
        return _support.RemovableHandle(self._forward_hooks, hook, prepend, with_kwargs)

    # Attributes

    def __setattr__(self, name: str, value: Any) -> None:
        role = self._roles.get(name)
        # A value whose class is known only at run time cannot give the name a new role.
        if known(is_instance(value, Parameter)):
            role = PARAMETER
        elif known(is_instance(value, Module)) and role != PARAMETER:
            role = MODULE
        elif known(is_instance(value, Buffer)) and role not in (PARAMETER, MODULE):
            role = BUFFER if value.persistent else TRANSIENT
        if role is None:
            set_attribute(self, name, value)
        else:
            self._assign(name, value, role)

    def __getattr__(self, name: str) -> Any:
        if name in self._derived:
            return self._derived[name](self)
        if name in self._roles:
            return get_attribute(self, name)
        no_attribute(self, name)

    def __delattr__(self, name: str) -> None:
        if name in self._roles:
            del self._roles[name]
        delete_attribute(self, name)

    def _assign(self, name: str, value: Any, role: str) -> None:
        kind = Parameter if role == PARAMETER else Module if role == MODULE else Tensor
        if value is not None and not isinstance(value, kind):
            raise TypeError(
                f"cannot assign a {type(value).__name__} as the {role} '{name}': "
                f"expected a {kind.__name__} or None"
            )
        if self._roles.get(name) != role:
            if self._roles is Module._roles:
                raise AttributeError(f"cannot assign the {role} '{name}' before Module.__init__()")
            self._roles.pop(name, None)
            self._roles[name] = role
        set_attribute(self, name, value)

    def _register_as(self, role: str, name: str, value: Any) -> None:
        if not isinstance(name, str):
            raise TypeError(f"the name of a {role} must be a str, not a {type(name).__name__}")
        if name == "" or "." in name:
            raise KeyError(f"'{name}' cannot be the name of a {role}")
        # Asking costs an exception, so first see whether there can be such an attribute.
        is_taken = has_key(attributes_of(self), name) or lookup(type(self), name) is not None
        if is_taken and name not in self._roles and hasattr(self, name):
            raise KeyError(f"attribute '{name}' already exists")
        self._assign(name, value, role)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register_as(PARAMETER, name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register_as(BUFFER if persistent else TRANSIENT, name, tensor)

    def add_module(self, name: str, module: "Module | None") -> None:
        self._register_as(MODULE, name, module)

    def register_module(self, name: str, module: "Module | None") -> None:
        self.add_module(name, module)

    def _derive(self, name: str, compute: Callable[["Module"], Tensor]) -> None:
        """Replaces an attribute with what `compute` makes of the module whenever it is read."""
        delattr(self, name)
        self._derived = {**self._derived, name: compute}

    def _underive(self, name: str, value: Tensor) -> None:
        self._derived = {other: how for other, how in self._derived.items() if other != name}
        setattr(self, name, value)

    def _names_as(self, *roles: str) -> list[str]:
        table = self._roles
        return [name for name in table if table[name] in roles]

    def _members_as(self, *roles: str) -> Iterator[tuple[str, Any]]:
        """Those that are not None, with their names."""
        names = self._names_as(*roles)
        return [(name, found) for name in names if (found := get_attribute(self, name)) is not None]

    @property
    def _parameters(self) -> Any:
        return _support.Members(self, PARAMETER)

    @property
    def _buffers(self) -> Any:
        return _support.Members(self, BUFFER, TRANSIENT)

    @property
    def _modules(self) -> Any:
        return _support.Members(self, MODULE)

    # The tree

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return _distinct(self._members_as(MODULE))

    def children(self) -> Iterator["Module"]:
        return (child for _, child in self.named_children())

    def named_modules(
        self, memo: set["Module"] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, "Module"]]:
        memo = set() if memo is None else memo
        if self in memo:
            return []
        if remove_duplicate:
            memo.add(self)
        found = [(prefix, self)]
        for name, child in self._members_as(MODULE):
            found.extend(child.named_modules(memo, _join(prefix, name), remove_duplicate))
        return found

    def modules(self) -> Iterator["Module"]:
        return (module for _, module in self.named_modules())

    def _named_tensors(
        self, roles: tuple[str, ...], prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Tensor]]:
        owners = self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]
        tensors = (
            (_join(path, name), tensor)
            for path, owner in owners
            for name, tensor in owner._members_as(*roles)
        )
        return _distinct(tensors) if remove_duplicate else tensors

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named_tensors((PARAMETER,), prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors((BUFFER, TRANSIENT), prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _member_at(self, path: str, *roles: str) -> Any:
        parent, _, name = path.rpartition(".")
        owner = self.get_submodule(parent)
        if owner._roles.get(name) not in roles:
            raise AttributeError(f"{type(owner).__name__} has no {roles[0]} '{name}'")
        return get_attribute(owner, name)

    def get_submodule(self, target: str) -> "Module":
        return self._member_at(target, MODULE) if target else self

    def get_parameter(self, target: str) -> Parameter:
        return self._member_at(target, PARAMETER)

    def get_buffer(self, target: str) -> Tensor:
        return self._member_at(target, BUFFER, TRANSIENT)

    def set_submodule(self, target: str, module: "Module") -> None:
        parent, _, name = target.rpartition(".")
        self.get_submodule(parent).add_module(name, module)

    def apply(self, fn: Callable[["Module"], Any]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # State

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        destination = {} if destination is None else destination
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._members_as(MODULE):
            child.state_dict(
                destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars
            )
        return destination

    def _own_state(self) -> list[tuple[str, Tensor]]:
        return [*self._members_as(PARAMETER), *self._members_as(BUFFER)]

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        for name, tensor in self._own_state():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()

    def load_state_dict(
        self, state_dict: dict[str, Tensor], strict: bool = True, assign: bool = False
    ) -> Any:
        return _support.load_tree(self, state_dict, strict, assign)

    def _register_load_state_dict_pre_hook(
        self, hook: Callable[..., None], with_module: bool = False
    ) -> None:
        self._load_hooks = (*self._load_hooks, (hook, with_module))

    def register_load_state_dict_pre_hook(self, hook: Callable[..., None]) -> None:
        self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Tensor],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        faults = missing_keys, unexpected_keys, error_msgs
        for hook, with_module in self._load_hooks:
            owner = [self] if with_module else []
            hook(*owner, state_dict, prefix, local_metadata, strict, *faults)
        assign = local_metadata.get("assign_to_params_buffers", False)
        _support.load_own(self, state_dict, prefix, assign, *faults)

    # Modes

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(f"train: the mode must be a bool, not a {type(mode).__name__}")
        self.training = mode
        for _, child in self._members_as(MODULE):
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """There are no gradients to clear."""

    # Conversions. All tensors live on the one device that the program is compiled for.

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        for child in self.children() if recurse else ():
            child._apply(fn)
        for name, tensor in self._members_as(PARAMETER, BUFFER, TRANSIENT):
            converted = fn(tensor)
            if converted is tensor:
                continue
            if isinstance(tensor, Parameter):
                set_view(tensor, converted)  # Keeps the object, and so its ties.
            else:
                set_attribute(self, name, converted)
        return self

    def _cast_floats(self, dtype: torch.dtype) -> Self:
        return self._apply(lambda x: x.to(dtype) if x.is_floating_point() else x)

    def to(
        self,
        *args: Any,
        device: Any = None,
        dtype: torch.dtype | None = None,
        non_blocking: bool = False,
        memory_format: torch.memory_format | None = None,
    ) -> Self:
        for argument in args:
            if isinstance(argument, Tensor):
                dtype = argument.dtype
            elif isinstance(argument, torch.dtype):
                dtype = argument
        if dtype is None and memory_format is None:
            return self
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"Module.to: expected a floating-point or complex dtype, not {dtype}")

        def converted(x: Tensor) -> Tensor:
            kind = dtype if x.is_floating_point() or x.is_complex() else None
            return x.to(dtype=kind, memory_format=memory_format if x.dim() in (4, 5) else None)

        return self._apply(converted)

    def type(self, dst_type: torch.dtype | str) -> Self:
        return self._apply(lambda x: x.type(dst_type))

    def float(self) -> Self:
        return self._cast_floats(torch.float32)

    def double(self) -> Self:
        return self._cast_floats(torch.float64)

    def half(self) -> Self:
        return self._cast_floats(torch.float16)

    def bfloat16(self) -> Self:
        return self._cast_floats(torch.bfloat16)

    def cpu(self) -> Self:
        return self

    def cuda(self, device: Any = None) -> Self:
        return self

    # Text

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {get_attribute(self, name)!r}" for name in self._names_as(MODULE)]

    def __repr__(self) -> str:
        extra, children = self.extra_repr(), self._child_lines()
        if not children and "\n" not in extra:
            return f"{self._get_name()}({extra})"
        body = "\n".join([extra, *children] if extra else children).replace("\n", "\n  ")
        return f"{self._get_name()}(\n  {body}\n)"


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _distinct[T](named: Iterator[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Each object under the first of its names."""
    first: dict[int, tuple[str, T]] = {}
    for name, member in named:
        first.setdefault(id(member), (name, member))
    return first.values()
