"""The compiler and its runtime. python/native/ defines them."""

import enum
from collections import abc
from typing import Any, TypeAlias

from braze._crossing import Helper
from braze._program import Program

_MakeHelper: TypeAlias = abc.Callable[[], Helper]
_Call: TypeAlias = tuple[str, tuple[Any, ...], dict[str, Any]]

version: str

class DType(enum.Enum):
    bool = 0
    uint8 = 1
    int8 = 2
    int16 = 3
    int32 = 4
    int64 = 5
    float16 = 6
    bfloat16 = 7
    float32 = 8
    float64 = 9
    complex64 = 10
    complex128 = 11

def are_alike(pairs: list[tuple[dict[str, Any], dict[str, Any]]], /) -> bool:
    """Whether the two dicts of each pair hold the very same keys and values."""

def secure_mark(storage: int, data: int, /) -> None:
    """Works round what PyTorch's copy-on-write mark would break. See python/native/marks.h."""

class Callable:
    """A base for objects with a `_runner` and a `_method`, which it calls."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

class Memory:
    def __init__(
        self,
        address: int,
        dtype: DType,
        sizes: abc.Sequence[int],
        strides: abc.Sequence[int],
        owner: object,
        is_read_only: bool,
        /,
    ) -> None: ...

class Model:
    def __init__(
        self,
        program: Program,
        make_helper: _MakeHelper,
        is_for_gpu: bool,
        callback: abc.Callable[..., Any] | None,
    ) -> None: ...
    def call(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any], helper: _MakeHelper, /
    ) -> Any: ...
    def access(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any], helper: _MakeHelper, /
    ) -> Any:
        """As `call`, even if weights require grad."""

    def foresee(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any], helper: _MakeHelper, /
    ) -> None:
        """Compiles just this call, so that `changed_paths` has what it will change."""

    def prepare(self, example: _Call, helper: _MakeHelper, /) -> None: ...
    def compile(
        self, examples: list[_Call], path: str, targets: list[str], helper: _MakeHelper, /
    ) -> None: ...
    def inspect(self, stage: int, example: _Call, helper: _MakeHelper, /) -> str: ...
    def start_watching(self) -> None: ...
    def is_current(self) -> bool:
        """Whether its constants and weights are as they were when it started watching."""

    def changed_paths(self) -> list[str]: ...
    def extra_files(self) -> dict[str, bytes]: ...

class Library:
    def __init__(self, path: str, threads: int, /) -> None: ...
    def clone(self) -> Library: ...
    def method_names(self) -> list[str]: ...
    def call(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any], helper: _MakeHelper, /
    ) -> Any: ...
