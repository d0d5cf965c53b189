"""The operators that stand for Python's syntax and for the methods of lists and dicts.

Each class is only a table of functions, named as the operators are.
"""

import builtins
from collections.abc import Callable
from typing import Any, NoReturn

from _braze import Number, as_operator, is_instance, is_static, known

import torch
from torch import Tensor
from torch._script import codes, counts

# Older files spell the open end of a slice so.
_OPEN_END = 2**62 - 1 + 2**62


def bound_of(position: int | None) -> int | None:
    return None if position is None or known(position == _OPEN_END) else position


def _arithmetic(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """Python's operator serves every type, unless there are further arguments."""

    def operator(a: Any, b: Any, *alpha: Number, **keywords: Any) -> Any:
        if alpha:
            keywords["alpha"] = alpha[0]
        result = getattr(torch, name)(a, b, **keywords) if keywords else plain(a, b)
        return counts.follow(name, (a, b), keywords, result) if counts.is_count(a) else result

    return operator


def _nothing(*args: Any, **keywords: Any) -> None:
    pass


def _never(*args: Any) -> bool:
    return False


class Anything:
    add = _arithmetic("add", lambda a, b: a + b)
    sub = _arithmetic("sub", lambda a, b: a - b)
    mul = _arithmetic("mul", lambda a, b: a * b)
    eq = _arithmetic("eq", lambda a, b: a == b)
    ne = _arithmetic("ne", lambda a, b: a != b)
    lt = _arithmetic("lt", lambda a, b: a < b)
    le = _arithmetic("le", lambda a, b: a <= b)
    gt = _arithmetic("gt", lambda a, b: a > b)
    ge = _arithmetic("ge", lambda a, b: a >= b)

    __and__ = lambda a, b: a & b
    __or__ = lambda a, b: a | b
    __xor__ = lambda a, b: a ^ b
    __lshift__ = lambda a, b: a << b
    __rshift__ = lambda a, b: a >> b
    __not__ = lambda a: not a
    __is__ = lambda a, b: a is b
    __isnot__ = lambda a, b: a is not b
    __contains__ = lambda container, item: item in container

    Size = list
    dict = lambda items=(): builtins.dict(items)
    device = lambda *names: torch.device("cpu")
    hash = hash
    wait = lambda future: future[0]
    Complex = lambda real, imaginary=0: complex(real, imaginary)

    warn = set_grad_enabled = _nothing
    is_grad_enabled = is_autocast_enabled = is_autocast_cpu_enabled = _never
    has_torch_function = _get_tracing_state = _never
    is_scripting = lambda: True

    def _set_item(container: Any, key: Any, value: Any) -> Any:
        container[key] = value
        return container

    def Delete(container: Any, key: Any) -> None:
        del container[key]

    def _unwrap_optional[T](value: T | None) -> T:
        if value is None:
            raise RuntimeError("Unwrapping null optional")
        return value


def _method(name: str) -> Callable[..., Any]:
    return lambda container, *args: getattr(container, name)(*args)


class Lists:
    clear, copy, count, extend, index, insert, pop, remove, reverse = map(
        _method, "clear copy count extend index insert pop remove reverse".split()
    )
    len, list, all, any, sum, sorted = len, list, all, any, sum, sorted
    select = lambda items, position: items[position]
    sort = lambda items, reverse=False: items.sort(reverse=reverse)
    slice = lambda items, start=None, end=None, step=1: items[
        bound_of(start) : bound_of(end) : step
    ]
    _infer_size = lambda a, b: builtins.list(torch.broadcast_shapes(a, b))

    def append[T](items: builtins.list[T], item: T) -> builtins.list[T]:
        items.append(item)
        return items

    def add_[T](items: builtins.list[T], more: builtins.list[T]) -> builtins.list[T]:
        items += more
        return items

    def mul_[T](items: builtins.list[T], count: int) -> builtins.list[T]:
        items *= count
        return items


class Dicts:
    clear, copy, get, pop, setdefault, update = map(
        _method, "clear copy get pop setdefault update".split()
    )
    len = len
    keys = list
    values = lambda table: list(table.values())
    items = lambda table: list(table.items())

    def popitem(table: dict[Any, Any]) -> tuple[Any, Any]:
        """Unlike Python's, it takes the oldest."""
        key = list(table)[0]
        return key, table.pop(key)


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    @as_operator
    def of_two(a: Any, b: Any) -> Any:
        is_mixed = is_instance(a, float) != is_instance(b, float)
        return pick(float(a), float(b)) if is_mixed else pick(a, b)

    return lambda a, b=None: pick(a) if b is None else of_two(a, b)


class Prim:
    NumToTensor = counts.to_tensor
    EnumName = lambda member: member.name
    EnumValue = lambda member: member.value
    abs, id, min, max = abs, id, _extreme(min), _extreme(max)
    rangelist = lambda count: list(range(count))
    unchecked_unwrap_optional = lambda value: value

    dtype = as_operator(lambda x: codes.code_of_dtype(x.dtype))
    data = Tensor.detach
    itemsize = lambda x: x.itemsize
    nbytes = lambda x: x.nbytes
    is_nested = lambda x: x.is_nested
    is_quantized = lambda x: x.is_quantized
    layout = lambda x: 0
    grad = name = _nothing
    requires_grad = is_sparse = is_sparse_csr = is_mkldnn = _never

    # Whichever device runs the code, it takes the paths that it has for the CPU.
    device = lambda x: torch.device("cpu")
    type = lambda device: "cpu"
    index = _nothing
    is_cpu = lambda x: True
    is_cuda = is_meta = is_mps = is_xpu = is_xla = is_vulkan = is_mtia = _never

    def RaiseException(message: str, class_name: str | None = None) -> NoReturn:
        if class_name is None:
            if is_static(message) and message.startswith("AssertionError: "):
                raise AssertionError(message.removeprefix("AssertionError: "))
            raise RuntimeError(message)
        name = class_name.rpartition(".")[2]
        raise (getattr(builtins, name, None) or builtins.type(name, (Exception,), {}))(message)
