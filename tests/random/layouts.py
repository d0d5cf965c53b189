"""Keeps programs from depending on strides that are accidents of PyTorch's kernels."""

import math

from program import Unfit

# Given unusual strides, these choose a layout, as does whatever has several operands.
CHOOSERS = {"roll", "pad", "rms_norm", "scaled_dot_product_attention"}
VIEWS_OR_COPIES = {"reshape", "flatten", "contiguous"}


def has_usual_strides(x):
    return x.stride() == tuple(math.prod(x.shape[dim + 1 :]) for dim in range(x.dim()))


def chooses_layout(name, operands):
    if name == "nonzero" or (name == "einsum" and any(1 in x.shape for x in operands)):
        return True
    return (len(operands) > 1 or name in CHOOSERS) and not all(map(has_usual_strides, operands))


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
        if made and (inherits or chooses_layout(name, operands)):
            self.accidental |= made
