"""The forms of an operator that write their result: `x.add_(y)` and `torch.add(x, y, out=z)`."""

from collections.abc import Callable
from typing import Any

from _braze import (
    Sizes,
    capacity_of,
    class_of,
    copy,
    dtype_of,
    is_instance,
    known,
    make_tuple,
    offset_of,
    parameters_of,
    set_view,
    sizes_of,
    store,
)

from torch._support.common import (
    Tensor,
    can_cast,
    dense,
    is_complex,
    numel_of,
    operator,
    product,
    reshaped,
    same_sizes,
)

_KEYWORD_ONLY = 3  # As `inspect` numbers the kinds of parameters.


def in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        write_back(input, function(input, *args, **kwargs))
        return input

    return operator(method)  # So that `autocast` leaves it alone.


def view_in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        set_view(input, function(input, *args, **kwargs))
        return input

    return method


def on_a_copy(method: Callable[..., Tensor], keeps_layout: bool = False) -> Callable[..., Tensor]:
    """The converse of `in_place`, for operators that write only a part."""

    def function(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return method(input.clone() if keeps_layout else dense(input), *args, **kwargs)

    return operator(function)


@operator
def write_back(target: Tensor, result: Tensor) -> Tensor:
    require_castable(result, target)
    if not same_sizes(sizes_of(target), sizes_of(result)):
        raise RuntimeError(
            f"output with shape {list(sizes_of(target))} doesn't match "
            f"the broadcast shape {list(sizes_of(result))}"
        )
    store(target, result)
    return target


def call_with_out(function: Callable[..., Any], out: Any, args: Any, kwargs: Any) -> Any:
    """Factories, sums and products work in the dtype of `out`, as if it had been named."""
    if is_instance(out, Tensor) and kwargs.get("dtype") is None:
        has_complex = any([is_instance(x, Tensor) and is_complex(dtype_of(x)) for x in args])
        takes_dtype = ("dtype", _KEYWORD_ONLY) in [each[:2] for each in parameters_of(function)]
        if takes_dtype and (is_complex(dtype_of(out)) or not has_complex):
            kwargs = {**kwargs, "dtype": dtype_of(out)}
    return write_out(out, function(*args, **kwargs))


def has_room(x: Tensor, sizes: Sizes) -> bool:
    """Whether x is known to take these sizes within its storage, where its other views see it."""
    return known(offset_of(x) + product(sizes) <= capacity_of(x))


def write_out(out: Any, result: Any) -> Any:
    """Unlike the target of an in-place method, `out` is resized to fit."""
    if out is None:
        return result
    if not is_instance(result, Tensor):
        pairs = zip(out, result, strict=True)
        return make_tuple(class_of(result), [write_out(target, item) for target, item in pairs])
    require_castable(result, out)
    if not same_sizes(out.shape, result.shape):
        if has_room(out, result.shape):
            set_view(out, reshaped(out, result.shape))
        elif known(numel_of(out) == 0) or numel_of(result) > numel_of(out):
            set_view(out, copy(result, out.dtype))
            return out
        else:
            set_view(out, out.view(-1)[: numel_of(result)].view(result.shape))
    store(out, result)
    return out


def require_castable(result: Tensor, target: Tensor) -> None:
    if not can_cast(dtype_of(result), dtype_of(target)):
        raise RuntimeError(
            f"result type {dtype_of(result)} can't be cast to "
            f"the desired output type {dtype_of(target)}"
        )
