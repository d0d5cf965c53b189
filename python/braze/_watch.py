"""Notices every write that PyTorch makes to a weight, at a cost that does not grow with its size.

A tensor's version counter will not do: it misses `weight.data.mul_(2)`, and inference tensors have
none. So a watched storage is marked as copy-on-write. PyTorch clears that mark whenever it gives
out a pointer to write through, and copies nothing, since no other storage shares the memory.
"""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, UntypedStorage

from braze._exports import Exports, has_other_tensors
from braze._native import secure_mark


def _computed_address(x: Tensor) -> int:
    return int(torch._C._data_address(x) + x.storage_offset() * x.itemsize)


# `data_ptr` would clear the mark, and not every PyTorch has `const_data_ptr`.
address_of: Callable[[Tensor], int] = getattr(Tensor, "const_data_ptr", _computed_address)
is_marked: Callable[[Tensor], bool] = torch._C._is_cow_tensor
announce_write: Callable[[Tensor], object] = Tensor.data_ptr


class _Contents:
    """Stands for what a storage holds. It dies with the storage, or when a write is found."""


_contents: weakref.WeakKeyDictionary[UntypedStorage, _Contents] = weakref.WeakKeyDictionary()
# Memory that weights were moved from, which an earlier export by DLPack may still point to.
_former_memory: weakref.WeakKeyDictionary[UntypedStorage, UntypedStorage]
_former_memory = weakref.WeakKeyDictionary()
# Storages that something can write to behind PyTorch's back, for as long as they live.
_unwatchable: weakref.WeakSet[UntypedStorage] = weakref.WeakSet()
# Changes whenever a storage is marked, which hides from other snapshots that it was written.
_epoch = object()


def watch(weight: Tensor, exports: Exports) -> bool:
    """Starts or goes on watching. Fails if something may write to the memory behind PyTorch."""
    global _epoch
    storage = weight.untyped_storage()
    if storage in _contents and is_marked(weight):
        return True
    _contents.pop(storage, None)
    if weight.numel() == 0 or storage in _unwatchable:
        return False
    if storage.is_shared() or _may_have_numpy_view(storage) or exports.include(weight):
        return False
    _epoch = object()
    if not _mark(weight):
        if not _is_private_mapping(address_of(weight)):
            _unwatchable.add(storage)
            return False
        # Checkpoints are often mapped, and PyTorch marks only memory of its own.
        _move_to_own_memory(weight)
        _mark(weight)
    _contents[weight.untyped_storage()] = _Contents()
    return True


def contents_of(weight: Tensor, exports: Exports) -> weakref.ref[_Contents] | None:
    """Watches a weight if it can. It is unchanged while it `is_marked` and the referent lives."""
    return weakref.ref(_contents[weight.untyped_storage()]) if watch(weight, exports) else None


def leave_checkpoint(weight: Tensor, exports: Exports) -> None:
    """Has `watch` move a mapped weight now, rather than once its address is in use."""
    if weight.is_cpu and weight.layout == torch.strided:
        if not weight.untyped_storage().resizable():
            watch(weight, exports)


def give_up(tensor: Tensor) -> None:
    """For memory that is about to get a view of which PyTorch knows nothing."""
    _unwatchable.add(tensor.untyped_storage())
    announce_write(tensor)


def _move_to_own_memory(weight: Tensor) -> None:
    former = weight.untyped_storage()
    with torch.inference_mode(weight.is_inference()):
        layout = weight.storage_offset(), weight.shape, weight.stride()
        weight.data = weight.new_empty(0).set_(former.clone(), *layout)
    _former_memory[weight.untyped_storage()] = former


def _mark(weight: Tensor) -> bool:
    if not is_marked(weight):
        announce_write(weight)  # `resize_` leaves a part of the last mark behind.
    try:
        torch._lazy_clone(weight.detach())
    except RuntimeError:
        return False
    start = address_of(weight) - weight.storage_offset() * weight.itemsize
    secure_mark(weight.untyped_storage()._cdata, start)
    return True


def _may_have_numpy_view(storage: UntypedStorage) -> bool:
    """`numpy()` fixes a storage's size, as loading does too, but also keeps a tensor of it."""
    return not storage.resizable() and has_other_tensors(storage)


def _is_private_mapping(address: int) -> bool:
    """Whether the memory is this process's own view of a file."""
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        extent, permissions, _, _, inode = line.split()[:5]
        start, end = (int(bound, 16) for bound in extent.split(b"-"))
        if start <= address < end:
            return permissions.endswith(b"p") and inode != b"0"
    return False


def borrow(weight: Tensor) -> Tensor:
    """The same elements, in a tensor that neither clears the mark nor keeps the weight alive."""
    last = sum((size - 1) * step for size, step in zip(weight.shape, weight.stride(), strict=True))
    memory = (ctypes.c_byte * ((last + 1) * weight.itemsize)).from_address(address_of(weight))
    return torch.frombuffer(memory, dtype=weight.dtype).as_strided(weight.shape, weight.stride())


class Snapshot:
    """What some watched weights hold now. It calls `on_loss` when one is found to do so no more."""

    def __init__(self, weights: Sequence[Tensor], on_loss: Callable[[], None]) -> None:
        self._epoch = _epoch
        self._contents = [
            weakref.ref(_contents[weight.untyped_storage()], lambda _: on_loss())
            for weight in weights
        ]

    def losses(self) -> list[int]:
        """The indices of the weights that have died, or that `watch` has found written."""
        return [index for index, then in enumerate(self._contents) if then() is None]

    def matches(self, weights: Sequence[Tensor]) -> bool:
        """For weights at the addresses of the original ones."""
        if not all(map(is_marked, weights)):
            return False
        if self._epoch is not _epoch:
            epoch = _epoch
            for weight, then in zip(weights, self._contents, strict=True):
                if _contents.get(weight.untyped_storage(), False) is not then():
                    return False
            self._epoch = epoch
        return True
