"""Keeps programs from depending on strides that are accidents of PyTorch's kernels."""

import math

from program import Unfit

# Given unusual strides, these choose a layout, as does whatever has several operands. Sizes of 0
# and 1 and repeated elements leave the choice open.
CHOOSERS = {"roll", "pad", "rms_norm", "scaled_dot_product_attention"}
VIEWS_OR_COPIES = {"reshape", "flatten", "contiguous"}


def has_usual_strides(x):
    return x.stride() == tuple(math.prod(x.shape[dim + 1 :]) for dim in range(x.dim()))


def layout_is_open(name, operands):
    if name == "nonzero" or (name == "einsum" and any(1 in x.shape for x in operands)):
        return True
    if (len(operands) == 1 and name not in CHOOSERS) or all(map(has_usual_strides, operands)):
        return False
    # The list that `stack` takes may have been made at run time.
    return name == "stack" or any(0 in x.stride() or min(x.shape, default=2) < 2 for x in operands)


class Layouts:
    def __init__(self):
        self.accidental = set()  # Storages.
        self.perhaps_shared = set()

    def check(self, name, operands, writes):
        if name == "view" and operands[0].untyped_storage() in self.accidental:
            raise Unfit("whether there is such a view is an accident")
        if writes and operands[0].untyped_storage() in self.perhaps_shared:
            raise Unfit("what else sees the write is an accident")

    def note(self, name, operands, results):
        sources = {x.untyped_storage() for x in operands}
        made = {x.untyped_storage() for x in results} - sources
        inherits = not sources.isdisjoint(self.accidental)
        if inherits and name in VIEWS_OR_COPIES:
            self.perhaps_shared |= sources | made
        if made and (inherits or layout_is_open(name, operands)):
            self.accidental |= made
