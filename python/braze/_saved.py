"""The files of `braze.save`: a zip of a program's text, its tensors and its state.

Reading one runs no Python and imports nothing that the file names.
"""

import functools
import io
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any

import numpy

from braze import _native
from braze._crossing import BFloat16, is_tensor
from braze._errors import Error, UnsupportedError
from braze._program import Program
from braze._runner import Runner

_INDEX = "braze.json"
_EXTRA = "extra/"
_NAME_OFFSET = 30


def is_saved(contents: bytes) -> bool:
    """Whether it is a zip whose first file is the index."""
    return contents.startswith(b"PK") and contents.startswith(_INDEX.encode(), _NAME_OFFSET)


class _Writer:
    def __init__(self) -> None:
        self.blobs: list[Any] = []
        self._storages: dict[int, int] = {}

    def encoded(self, value: Any) -> Any:
        """As JSON, in which each object has one key, which names a type."""
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if type(value) is list:
            return [self.encoded(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encoded(list(value))}
        if type(value) is dict:
            return {"dict": [self.encoded(list(item)) for item in value.items()]}
        if isinstance(value, complex):
            return {"complex": [value.real, value.imag]}
        if isinstance(value, bytes):
            return {"bytes": self._add(value)}
        if is_tensor(value) or isinstance(value, BFloat16):
            return {"tensor": self._tensor(value)}
        raise UnsupportedError(
            f"saving a '{type(value).__name__}' is not supported yet; pickle can"
        )

    def _add(self, blob: Any) -> int:
        self.blobs.append(blob)
        return len(self.blobs) - 1

    def _tensor(self, x: Any) -> list[Any]:
        """Its blob, dtype, sizes, strides and offset, the last two in bytes."""
        if not hasattr(x, "untyped_storage"):
            array, name = (x.bits, "bfloat16") if isinstance(x, BFloat16) else (x, x.dtype.name)
            array = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
            return [self._add(array.tobytes()), name, array.shape, array.strides, 0]
        import torch

        x = x.detach().resolve_conj().resolve_neg()
        storage, size = x.untyped_storage(), x.element_size()
        # Views of one storage stay so.
        if storage.data_ptr() not in self._storages:
            whole = torch.empty(0, dtype=torch.uint8).set_(storage)
            self._storages[storage.data_ptr()] = self._add(numpy.from_dlpack(whole).data)
        name, strides = str(x.dtype).removeprefix("torch."), [size * each for each in x.stride()]
        return [
            self._storages[storage.data_ptr()],
            name,
            x.shape,
            strides,
            size * x.storage_offset(),
        ]


class LoadedArray(numpy.ndarray):  # type: ignore[misc]
    """Only its model holds it, so calls need not look for writes to it."""


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.blob = functools.cache(lambda number: bytearray(archive.read(f"data/{number}")))

    def decoded(self, tagged: dict[str, Any]) -> Any:
        ((tag, parts),) = tagged.items()
        if tag == "tensor":
            number, name, sizes, strides, offset = parts
            dtype = "int16" if name == "bfloat16" else _native.DType[name].name
            array = LoadedArray(sizes, dtype, self.blob(number), offset, strides)
            return BFloat16(array) if name == "bfloat16" else array
        if tag == "bytes":
            return bytes(self.blob(parts))
        return complex(*parts) if tag == "complex" else {"tuple": tuple, "dict": dict}[tag](parts)


def write(
    runner: Runner, f: str | os.PathLike[str] | IO[bytes], extra_files: Mapping[str, str | bytes]
) -> None:
    parts = runner.__getstate__()
    if runner.program.code is None:
        raise UnsupportedError("a model from a .py file needs that file, and cannot be saved")
    if runner.capture is not None:
        if runner.capture.walk.in_python:
            raise UnsupportedError("a model that calls an ignored function cannot be saved")
        parts["capture"] = vars(runner.capture.finished_recipe())
    writer = _Writer()
    index = json.dumps(writer.encoded(parts | {"program": vars(runner.program)}))

    def write_to(target: str | IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w") as archive:
            archive.writestr(_INDEX, index, zipfile.ZIP_DEFLATED)
            for number, blob in enumerate(writer.blobs):
                archive.writestr(f"data/{number}", blob)
            for name, contents in extra_files.items():
                archive.writestr(_EXTRA + name, contents)

    if not isinstance(f, (str, os.PathLike)):
        return write_to(f)
    # A failure leaves an earlier file alone.
    path = os.path.realpath(f)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
        write_to(os.path.join(folder, "model"))
        os.replace(os.path.join(folder, "model"), path)


def read(contents: bytes, name: str, threads: int) -> tuple[Runner, dict[str, bytes]]:
    """Also gives the extra files."""
    from braze._live.capture import Capture
    from braze._live.recipe import Recipe

    runner = Runner.__new__(Runner)
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            parts = json.loads(archive.read(_INDEX), object_hook=_Reader(archive).decoded)
            extras = [each for each in archive.namelist() if each.startswith(_EXTRA)]
            files = {each.removeprefix(_EXTRA): archive.read(each) for each in extras}
        parts["program"] = Program(**parts["program"] | {"threads": threads})
        if parts["program"].code is None:
            raise ValueError("it holds no code")
        if parts["capture"] is not None:
            parts["capture"] = Capture.from_recipe(Recipe(**parts["capture"]), is_trusted=False)
        runner.__setstate__(parts)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as cause:
        raise Error(f"{name} is damaged: {cause}") from cause
    runner.model()
    return runner, files
