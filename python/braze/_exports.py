"""Finds the tensors that have been exported by DLPack, and so can be written behind PyTorch.

An export holds its tensor from C++. Other things do too, and taking one for an export only costs
time.
"""

import collections
import functools
import gc
import weakref

import torch
from torch import Tensor, UntypedStorage

# Spares a search at each call for as long as an export lasts.
_known: weakref.WeakKeyDictionary[UntypedStorage, weakref.ref[Tensor]] = weakref.WeakKeyDictionary()


def has_other_tensors(storage: UntypedStorage) -> bool:
    """Whether more than one tensor views it."""
    one_tensor_and_this_reference = 2
    return bool(torch._C._storage_Use_Count(storage._cdata) > one_tensor_and_this_reference)


def _is_held(x: Tensor, views: int = 0) -> bool:
    """Autograd holds tensors that require grad, which `__dlpack__` refuses."""
    return not x.requires_grad and x._use_count() > 1 + views


class Exports:
    """Those of one moment. It looks through Python's objects at most once, and only if it must."""

    def include(self, weight: Tensor) -> bool:
        """Whether any tensor of the weight's storage may be one."""
        storage = weight.untyped_storage()
        if not has_other_tensors(storage) and not _is_held(weight):
            return False
        if storage in _known and (x := _known[storage]()) is not None and _is_held(x):
            return True
        if storage not in self._by_storage:
            return False
        _known[storage] = self._by_storage[storage]
        return True

    @functools.cached_property
    def _by_storage(self) -> dict[UntypedStorage, weakref.ref[Tensor]]:
        tensors = [
            x for x in gc.get_objects() if type(x) is Tensor or type(x) is torch.nn.Parameter
        ]
        views = collections.Counter(id(x._base) for x in tensors)
        return {
            x.untyped_storage(): weakref.ref(x)
            for x in tensors
            if _is_held(x, views[id(x)]) and torch._C._has_storage(x)
        }
