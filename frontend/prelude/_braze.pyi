"""What the specialiser gives the prelude, as the module `_braze`. All arguments are positional.

The prelude runs while a program is specialised, so its loops, lists and calls cost nothing at run
time. An int may be symbolic. An `if` that cannot be decided stays in the program: as a cheap guard
if one side only raises, else as a branch, which ends fusion.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from torch import Tensor, dtype

type Number = bool | int | float | complex
type Sizes = Sequence[int]

# A class may also tell the specialiser about its instances by these attributes:
#   _is_inert                 a `with` of it needs no handler
#   _is_constant              its `repr` never changes
#   _equals_its_value         as a key, it is its `_value_`
#   _stands_for               its name in the error, if an entry returns it or an operator gets it

is_for_gpu: bool

# Staging

def known(condition: bool) -> bool:
    """Whether the condition is certain to hold. Never a run-time value."""

def static[T](value: T) -> T:
    """The value as a constant. If it is not one, the operator is specialised for each value."""

def is_static(value: Any) -> bool:
    """Whether a number or a str is a constant, or a list or dict has a known structure."""

def select[T: Number](condition: bool, a: T, b: T) -> T:
    """`a if condition else b` for two numbers of one type, without a branch."""

def unsupported(what: str, exception: str = "", names: dict[str, Any] = ...) -> NoReturn:
    """Ends in "`what` is not supported yet". Only the prelude can catch it, as `exception`.

    If one of `names` is close to the last part of `what`, the message suggests it.
    """

def as_operator[F: Callable[..., Any]](function: F) -> F:
    """Marks a function of tensors that changes no Python state.

    Its arguments always have one known type each. Parameters annotated `Tensor`, `int` or `float`
    (also with `| None`) are checked, and a tensor of one element given for a number is read.
    A keyword `out` that it does not declare goes to `torch._call_with_out(function, out, args,
    kwargs)`. It sees lists of known length only: asking for the length of any other has it
    specialised for each length.
    """

def construct(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls the function: as a constructor would, if it and its arguments are older than the call.

    What it then changes is no run-time state, and its tensors are constants.
    """

def casting() -> str:
    """What `set_casting` last got on this path."""

def set_casting(blocks: str) -> None:
    """Unless the text is empty, each call of an operator goes through `torch._support.casting`."""

def with_known_type(value: Any, function: Callable[..., Any], *rest: Any) -> Any:
    """`function(value, *rest)`, specialised as a whole for each type that the value may have."""

def runtime(name: str, *arguments: Any) -> Any:
    """Calls a builtin of the runtime that only reads: now if it can, else at run time."""

# Views

def sizes_of(x: Tensor) -> tuple[int, ...]: ...
def strides_of(x: Tensor) -> tuple[int, ...]: ...
def offset_of(x: Tensor) -> int: ...
def place_of(x: Tensor) -> int:
    """`offset_of`, for a result that depends on where x's storage starts. A library notes that."""

def capacity_of(x: Tensor) -> int:
    """How many elements of x's dtype its storage has room for."""

def dtype_of(x: Tensor) -> dtype: ...
def strided(x: Tensor, sizes: Sizes, strides: Sizes, offset: int) -> Tensor:
    """Another view of x's storage, with x's dtype and signs. The caller keeps it inside."""

def signs_of(x: Tensor) -> tuple[bool, bool]:
    """Whether it is a conjugate view, and whether a negative one. Primitives heed both."""

def with_signs(x: Tensor, is_conjugate: bool, is_negative: bool) -> Tensor: ...
def reinterpret(x: Tensor, kind: dtype, sizes: Sizes, strides: Sizes, offset: int) -> Tensor:
    """As `strided`, with the storage's bytes taken as another dtype, and no signs."""

def known_contiguous(x: Tensor) -> bool: ...
def broadcast(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Views of one size, or PyTorch's error."""

def may_stand_for_view(copy: Tensor, x: Tensor) -> bool:
    """Whether a copy will do where some sizes would give a view: nothing writes to either."""

def same_storage(a: Tensor, b: Tensor) -> bool:
    """Whether they are known to view one storage."""

# Primitives. ir/builder.h describes them. The caller checks sizes; equal ones may be spelled apart.
# On complex numbers they mean what torch/_support/complex_primitives.py says, or else raise.

def dtype_named(name: str) -> dtype: ...
def result_type(*operands: Tensor | Number) -> dtype:
    """PyTorch's promotion, in which dimensions outrank 0-d tensors and those outrank numbers."""

def pointwise(op: str, *operands: Tensor | Number) -> Tensor:
    """A scalar operation of ir/expr.h, by name.

    Promotes and broadcasts, takes integers to float32 for operations on floats, and computes
    halves as float32. "div" and "rem" stay integer operations on integers.
    """

def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    """A fresh complex tensor. The parts are both float32 or both float64, and are broadcast."""

def full(kind: dtype, sizes: Sizes, value: Number) -> Tensor: ...
def iota(size: int) -> Tensor: ...
def constant(kind: dtype, sizes: Sizes, values: Sequence[Number]) -> Tensor:
    """A fresh tensor of these numbers, in row-major order. They need not be static."""

def copy(x: Tensor, kind: dtype, order: Sizes | None = None) -> Tensor:
    """Dense: with `order` listing the dimensions from the outermost, else in x's own order.

    It refuses to drop an imaginary part.
    """

def laid_out_as(x: Tensor, operands: Sequence[Tensor]) -> Tensor:
    """x or a copy, with the strides of an elementwise result. All are real, and have x's sizes."""

def reduce(op: str, x: Tensor, count: int) -> Tensor:
    """Over the last `count` dimensions, by "sum", "prod", "max", "min", "argmax" or "argmin".

    Keeps the dtype, and computes halves as float32.
    """

def cat(parts: Sequence[Tensor], dim: int) -> Tensor: ...
def pad(x: Tensor, before: Sizes, after: Sizes, value: Number) -> Tensor: ...
def gather(x: Tensor, indices: Sequence[Tensor], wrap: bool) -> Tensor:
    """Broadcasts the int64 indices."""

def matmul(a: Tensor, b: Tensor) -> Tensor: ...
def convolution(
    x: Tensor, weight: Tensor, stride: Sizes, padding: Sizes, dilation: Sizes, groups: int
) -> Tensor: ...
def batch_norm(
    x: Tensor, mean: Tensor, variance: Tensor, weight: Tensor, bias: Tensor, epsilon: float
) -> Tensor: ...
def log_softmax(x: Tensor, dim: int) -> Tensor: ...
def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, ignore_index: int
) -> Tensor: ...
def store(target: Tensor, source: Tensor) -> None:
    """Converts and broadcasts the source. Refuses a target that has been expanded."""

def scatter(
    target: Tensor, indices: Sequence[Tensor], source: Tensor, wrap: bool, accumulate: bool
) -> None:
    """Broadcasts the int64 indices, and converts and broadcasts the source."""

def item(x: Tensor) -> Number:
    """The first element."""

def random_key() -> Tensor:
    """A fresh int64 without dimensions, for `pointwise("random_bits", key, counter)`."""

def routine(name: str, kind: dtype, sizes: Sequence[int | None], *arguments: Any) -> Tensor:
    """The contiguous result of a tensor routine of the runtime. A size of None depends on data."""

def join_list(name: str, parts: list[Tensor], dim: int) -> Tensor:
    """The routine "tensor.cat" or "tensor.stack", for a list that is not static."""

# Tensors as objects

def with_class(x: Tensor, cls: type) -> Tensor:
    """The same view as a new object of a subclass of Tensor. Tensors take attributes, too."""

def set_view(x: Tensor, other: Tensor) -> None:
    """Makes the object x view what `other` does, as `x.data = other` does."""

def adopt(x: Tensor, loaded: Tensor) -> None:
    """As `store`, but x's storage takes over the loaded memory where it can."""

# Objects

def allocate[T](cls: type[T]) -> T:
    """An empty instance: a list or a dict, if the class derives from one."""

def make_tuple(cls: type, items: Sequence[Any]) -> tuple[Any, ...]:
    """A tuple of the class, which is `tuple` or derives from it. `_fields` names its items."""

def make_class(name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type: ...
def make_method(function: Any, receiver: Any) -> Any: ...
def make_super(cls: type, receiver: Any) -> Any: ...
def class_of(value: Any) -> type: ...
def is_instance(value: Any, cls: type) -> bool: ...
def lookup(cls: type, name: str) -> Any:
    """What the class or its nearest ancestor defines under the name, unbound, or None."""

def identity_of(value: Any) -> int: ...
def attributes_of(value: Any) -> dict[str, Any]: ...
def get_attribute(value: Any, name: str) -> Any: ...
def plain_attribute(value: Any, name: str) -> Any:
    """As `object.__getattribute__`, and then `__getattr__`."""

def set_attribute(value: Any, name: str, new: Any) -> None:
    """As `object.__setattr__`."""

def no_attribute(value: Any, name: str) -> NoReturn:
    """Raises the AttributeError, with a suggestion."""

def delete_attribute(value: Any, name: str) -> None: ...
def import_module(name: str) -> Any: ...
def home_of(package: str, name: str) -> str | None:
    """The module of a package of the prelude that defines this public name, if any does."""

def exports_of(package: str) -> dict[str, str]:
    """The same for all the public names."""

def is_imported(name: str) -> bool: ...
def caller_globals() -> dict[str, Any]:
    """Of the innermost frame outside the prelude."""

def caller_locals() -> dict[str, Any]: ...
def subclasses_of(cls: type) -> list[type]: ...
def parameters_of(function: Any) -> tuple[tuple[str, int, tuple[Any, ...]], ...]:
    """For each, its name, its kind as `inspect` numbers them, and its default if it has one."""

def resume(body: Any, point: int | None, variables: Any, sent: Any, thrown: Any) -> tuple[Any, ...]:
    """Runs a generator from its start or a yield. Gives the next point or 0, variables, an item."""

# Rebuilding the objects of a running Python

def make_module(name: str, can_be_imported: bool) -> Any: ...
def function_in(
    file: str, text: str, depth: int, home: Any, defaults: Any, cells: dict[str, list[Any]]
) -> Any:
    """The last function in the text, `depth` definitions deep. None of the text runs.

    Its globals are those of the module `home`, or of the program. A cell is a list of one value.
    """

def deferred(why: str, fetch: Callable[[Any], None], subject: Any) -> Any:
    """As `missing`, but when read as an attribute it constructs `fetch(subject)` to replace it."""

def missing(why: str) -> Any:
    """What may be passed about, but is unsupported once it is used."""

def is_missing(value: Any) -> bool: ...
def or_missing(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of the call, which is `missing` if the call is unsupported."""

# Lists, tuples, dicts and strs, whatever their class overrides

def length(container: Any) -> int: ...
def get_item(container: Any, key: Any) -> Any: ...
def set_item(container: Any, key: Any, value: Any) -> None: ...
def delete_item(container: Any, key: Any) -> None: ...
def append(items: list[Any], value: Any) -> None: ...
def insert(items: list[Any], position: int, value: Any) -> None: ...
def has_key(table: dict[Any, Any], key: Any) -> bool: ...
def keys_of(table: dict[Any, Any]) -> list[Any]: ...
def zipped(columns: tuple[Any, ...]) -> list[tuple[Any, ...]] | None:
    """What `zip` gives for tuples and lists of one length that is known now; else None."""

# Ints

def int_min(a: int, b: int) -> int: ...
def int_max(a: int, b: int) -> int: ...
