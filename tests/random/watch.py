"""Watches PyTorch run a program, to learn what a correct compiler is free to change.

A storage is *exact* while every correct implementation gives it the same bits: its elements come
from moving, selecting, integer or IEEE arithmetic, or sums in which no order of the terms rounds.
All else is *rounded*. A program is unfit if it feeds a rounded value to something discontinuous,
or does what PyTorch leaves undefined. On request, each rounded operation gets random errors a
little larger than a good implementation's, which shows how far each result can honestly move.
"""

import numpy as np
import torch
from layouts import Layouts
from program import Unfit
from torch.overrides import TorchFunctionMode

QUERIES = {"size", "shape", "stride", "dim", "numel", "dtype"}
IEEE = {"add", "sub", "rsub", "mul", "div", "square"}
# The error of these is bounded by the same operation on the magnitudes of the operands.
SUMS = {"sum", "cumsum", "matmul", "linear", "einsum", "index_add", "scatter_add"}
SUMS |= {"conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d"}
AVERAGES = {"mean", "avg_pool1d", "avg_pool2d", "adaptive_avg_pool2d", "interpolate"}
# Their errors are relative to the result...
FUNCTIONS = {"exp", "log", "log1p", "sqrt", "rsqrt", "reciprocal", "pow", "sin", "cos", "tanh"}
FUNCTIONS |= {"erf", "prod", "leaky_relu"}
# ...and these may cancel on the way, so theirs are also those of slightly other operands.
FORMULAS = {"sigmoid", "gelu", "silu", "softplus", "elu", "hardswish", "softmax", "log_softmax"}
FORMULAS |= {"logsumexp", "var", "std", "norm", "layer_norm", "rms_norm", "group_norm"}
FORMULAS |= {"batch_norm", "cross_entropy", "scaled_dot_product_attention", "addcmul"}
EXTREMES = {"amax", "amin", "max", "min", "argmax", "argmin"}
STEPS = {"floor", "ceil", "round", "trunc", "sign", "remainder", "fmod", "floordiv"}
# The operand of these must not be a rounded value near zero.
POLES = {"div": 1, "reciprocal": 0, "log": 0, "sqrt": 0, "rsqrt": 0}

HALVES = (torch.float16, torch.bfloat16)
LARGEST = 1e9  # Below this, no order of operations overflows.
LARGEST_HALF = 1e4
MOST_ELEMENTS = 1 << 18
# Of noise. Halves compute in float32, and long sums of float64 are not taken in blocks.
ULPS = {torch.float16: 1, torch.bfloat16: 1, torch.float32: 4, torch.float64: 4096}


def is_real_or_complex(x):
    return x.is_floating_point() or x.is_complex()


def tensors_in(values):
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, tuple | list):
            yield from tensors_in(value)


def on_floats(change, values):
    return [change(x) if torch.is_tensor(x) and is_real_or_complex(x) else x for x in values]


def magnitudes(x):
    """Of the finite elements; zero for the others."""
    return x.abs().nan_to_num(0, 0, 0)


def peak(x):
    return magnitudes(x).max().item() if x.numel() else 0


def quantum(x):
    """The largest power of two up to 1 that divides all finite elements, or 0 if that is tiny."""
    scaled = magnitudes(x).double().numpy() * 2**16
    whole = scaled.astype(np.int64)
    bits = int(np.bitwise_or.reduce(whole, axis=None)) | 2**16
    return (bits & -bits) / 2**16 if (whole == scaled).all() else 0


def addresses(x):
    count = x.untyped_storage().nbytes() // x.element_size()
    return torch.arange(count).as_strided(x.shape, x.stride(), x.storage_offset()).numpy()


def require_defined_write(target, sources, is_elementwise):
    if not target.is_contiguous() and len(np.unique(addresses(target))) < target.numel():
        raise Unfit("the target overlaps itself")
    for source in sources:
        if source.untyped_storage() is not target.untyped_storage():
            continue
        if source.dtype != target.dtype:
            raise Unfit("the source is the target under another dtype")
        read, written = addresses(source), addresses(target)
        if not (is_elementwise and np.array_equal(read, written)) and np.isin(read, written).any():
            raise Unfit("the source overlaps the target")


def require_defined_cast(x, dtype):
    if is_real_or_complex(x) and not (dtype.is_floating_point or dtype.is_complex):
        fits = (x >= (-127 if dtype.is_signed else 0)) & (x <= 127)
        if dtype != torch.bool and not fits.all():
            raise Unfit("a float is out of the integer's range")


def must_be_finite(name, operands, kwargs):
    """The operands on whose infinities and NaNs PyTorch's own kernels disagree."""
    if any(x.is_complex() for x in operands):
        return operands
    if name.startswith(("conv", "batch_norm")):  # Padding may multiply, and a shift come first.
        return operands[1:]
    if name == "scaled_dot_product_attention":  # A mask may add or select, and skip values.
        return operands[: 3 if kwargs.get("is_causal") else 2]
    return []


def may_be_winograd(name, args):
    return name == "conv2d" and args[1].shape[2:] == (3, 3) and args[1].shape[1] >= 8


class Watch(TorchFunctionMode):
    def __init__(self, noise=None):
        """`noise` is a generator, for a program that is known to be fit."""
        super().__init__()
        self.noise = noise
        self.rounded = set()
        self.convolutions = {}  # For each one's storage, the magnitudes of its sums' terms.
        self.layouts = Layouts()

    def is_rounded(self, x):
        return x.untyped_storage() in self.rounded

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        spelling = (function.__self__ if function.__name__ == "__get__" else function).__name__
        name = spelling.strip("_")
        if name in QUERIES:
            return function(*args, **kwargs)
        writes = spelling == f"{name}_" or name == "setitem"
        operands = list(tensors_in([*args, *kwargs.values()]))
        is_rounded = any(map(self.is_rounded, operands))
        if not self.noise:
            self.require_fit_operands(name, args, kwargs, operands, writes)
            self.layouts.check(name, operands, writes)

        # A write has changed its operands by the time that its result is known.
        terms = self.terms_of(name, function, args, kwargs)
        if self.noise and name == "batch_norm":
            args = [self.as_if_folded(args[0]), *args[1:]]
        if self.noise and name in FORMULAS and not writes:
            args = on_floats(self.nudged, args)
        result = function(*args, **kwargs)
        if name.startswith("conv") and terms:
            self.convolutions[result.untyped_storage()] = terms[0]
        outputs = [args[0]] if writes else list(tensors_in([result]))
        self.layouts.note(name, operands, outputs)
        if is_rounded and (
            name in STEPS or not (outputs and all(map(is_real_or_complex, outputs)))
        ):
            raise Unfit("a discontinuous function of a rounded value")

        for x in outputs:
            if x.numel() > MOST_ELEMENTS:
                raise Unfit("too large")
            if not is_real_or_complex(x):
                continue
            rounds = self.rounds(name, args, kwargs, x, terms, is_rounded)
            if rounds or is_rounded:
                self.rounded.add(x.untyped_storage())
            if rounds and self.noise:
                self.add_noise(name, args, x, terms)
            elif rounds and peak(x) > (LARGEST_HALF if x.dtype in HALVES else LARGEST):
                raise Unfit("near an overflow")
        return result

    def require_fit_operands(self, name, args, kwargs, operands, writes):
        if writes:
            target, is_elementwise = args[0], name in IEEE or name == "copy"
            if name == "setitem" and not list(tensors_in([args[1]])):
                target, is_elementwise = target[args[1]], True
            require_defined_write(target, operands[1:], is_elementwise)
            if name in ("setitem", "copy") and torch.is_tensor(args[-1]):
                require_defined_cast(args[-1], target.dtype)
        if name == "to":
            require_defined_cast(args[0], args[1])
        divisor = args[POLES[name]] if name in POLES else None
        if torch.is_tensor(divisor) and self.is_rounded(divisor) and (divisor.abs() < 0.1).any():
            raise Unfit("a rounded value near a pole")
        if name in FORMULAS and any(peak(x) > LARGEST for x in operands if x.is_floating_point()):
            raise Unfit("near an overflow")
        is_checked = name in FORMULAS | AVERAGES or (name in EXTREMES and args[0].is_complex())
        if is_checked and not (args[0].numel() or args[0].is_floating_point()):
            raise Unfit("PyTorch does not check the dtype of an empty tensor")
        if name.startswith("conv") and args[0].size(1) == 0:
            raise Unfit("PyTorch drops the output channels if there are no input channels")
        if not all(x.isfinite().all() for x in must_be_finite(name, operands, kwargs)):
            raise Unfit("an infinity or a NaN where its effect is not defined")

    def terms_of(self, name, function, args, kwargs):
        """For a sum of floats: the sum of its terms' magnitudes, and what divides them all."""
        if name not in SUMS and name not in AVERAGES:
            return None
        floats = [x for x in tensors_in(args) if is_real_or_complex(x)]
        if not floats:
            return None
        total = function(*on_floats(lambda x: magnitudes(x).double(), args), **kwargs)
        may_be_exact = not any(x.is_complex() or self.is_rounded(x) for x in floats)
        return total, np.prod(list(map(quantum, floats))) if may_be_exact else 0

    @staticmethod
    def rounds(name, args, kwargs, result, terms, is_rounded):
        """Whether two correct implementations may differ, given the same operands."""
        if name == "interpolate" and kwargs.get("mode") == "nearest":
            return False
        if terms is not None:
            total, unit = terms
            fits = peak(total) * torch.finfo(result.dtype).eps < unit
            return not fits or name in AVERAGES or may_be_winograd(name, args)
        if name in IEEE:
            # A number, or a tensor without dimensions, need not be rounded to a half first.
            numbers = [torch.as_tensor(x) for x in args if not torch.is_tensor(x) or x.dim() == 0]
            is_mixed = result.dtype in HALVES and any(x.to(result.dtype) != x for x in numbers)
            return is_rounded or is_mixed or bool(kwargs) or result.is_complex()
        if name == "abs":
            return args[0].is_complex()
        return name in FUNCTIONS or name in FORMULAS

    def errors_like(self, x):
        """Relative ones. Real errors have much in common, and so do these."""
        dtype = torch.promote_types(x.dtype, torch.float32)
        own, common = (torch.randn(s, dtype=dtype, generator=self.noise) for s in (x.shape, ()))
        return (own + common) * (torch.finfo(x.dtype).eps * ULPS[x.dtype.to_real()] / 2)

    def nudged(self, x):
        return torch.empty_like(x).copy_(x * (1 + self.errors_like(x)))

    def as_if_folded(self, x):
        """A batch norm may move into the weights before it, which rounds even an exact sum."""
        total = self.convolutions.get(x.untyped_storage())
        if total is None or total.shape != x.shape:
            return x
        return torch.empty_like(x).copy_(x + total * self.errors_like(x))

    def add_noise(self, name, args, x, terms):
        scale = magnitudes(x).double() + torch.finfo(x.dtype).tiny / torch.finfo(x.dtype).eps
        if terms is not None:
            scale = scale + (peak(terms[0]) if may_be_winograd(name, args) else terms[0])
            if name in ("matmul", "linear", "einsum") and x.dtype not in HALVES:
                # A product sums its whole depth in one go.
                scale = scale * max(1, next(tensors_in(args)).size(-1) ** 0.5 / 8)
        elif name == "norm" and x.dtype not in HALVES:
            # PyTorch's own sum is long, and not taken in blocks.
            scale = (scale + 1) * max(1, (args[0].numel() / max(x.numel(), 1)) ** 0.5 / 32)
        elif name in FORMULAS:
            scale = scale + 1
        elif name in ("add", "sub", "rsub"):
            scale = scale + magnitudes(torch.as_tensor(args[1]) * 1.0)
        x.copy_(x + scale * self.errors_like(x))
