"""PyTorch's operators, by topic. The signature is the schema, and the body is the formula.

This index lets a program load only the topics that it uses.
"""

from collections.abc import Callable
from typing import Any

from _braze import get_attribute, import_module, unsupported

CONTENTS = {
    "arithmetic": """
        abs absolute add addcdiv addcmul div divide float_power floor_divide fmod lerp mul multiply
        neg negative positive pow remainder rsub square sub subtract true_divide""",
    "comparison": """
        allclose clamp clamp_max clamp_min clip eq equal fmax fmin ge greater greater_equal gt
        heaviside isclose isfinite isinf isnan isneginf isposinf isreal le less less_equal lt
        masked_fill maximum minimum nan_to_num ne not_equal relu sgn sign signbit where""",
    "logic": """
        bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor gcd
        lcm logical_and logical_not logical_or logical_xor""",
    "elementary": """
        acos acosh angle arccos arccosh arcsin arcsinh arctan arctan2 arctanh asin asinh atan atan2
        atanh ceil copysign cos cosh deg2rad erf erfc exp exp2 expm1 fix floor frac hypot ldexp
        lgamma log log10 log1p log2 logaddexp logaddexp2 logit rad2deg reciprocal round rsqrt
        sigmoid sin sinc sinh sqrt tan tanh trunc xlogy""",
    "special": "digamma erfinv i0",
    "views": """
        adjoint as_strided broadcast_to conj conj_physical detach diagonal expand expand_as moveaxis
        movedim narrow permute real resolve_conj resolve_neg select squeeze swapaxes swapdims t
        transpose unfold unsqueeze""",
    "reshaping": "flatten ravel reshape reshape_as unflatten view_as",
    "splitting": "chunk dsplit hsplit split split_with_sizes tensor_split unbind vsplit",
    "rearranging": """
        diag diag_embed diagflat flip fliplr flipud repeat repeat_interleave roll rot90 tile tril
        triu""",
    "indexing": """
        argwhere diagonal_scatter gather index_add index_add_ index_copy index_copy_ index_fill
        index_fill_ index_put index_put_ index_select masked_scatter masked_select nonzero put put_
        scatter scatter_ scatter_add scatter_add_ scatter_reduce scatter_reduce_ select_scatter
        slice_scatter take take_along_dim""",
    "conversion": """
        clone contiguous copy_ cpu cuda element_size fill fill_ fill_diagonal_ is_complex
        is_contiguous is_floating_point is_nonzero is_signed item nelement numel storage_offset to
        tolist type type_as zero_""",
    "reductions": """
        all amax amin aminmax any argmax argmin count_nonzero log_softmax logsumexp max mean min
        nanmean nansum prod softmax sum sum_to_size trace""",
    "statistics": "bincount cdist corrcoef cov dist histc norm renorm std std_mean var var_mean",
    "scans": """
        cummax cummin cumprod cumsum cumulative_trapezoid diff logcumsumexp trapezoid trapz""",
    "sorting": """
        argsort bucketize isin kthvalue median mode msort nanmedian quantile searchsorted sort topk
        unique unique_consecutive""",
    "products": """
        addbmm addmm addmv addr baddbmm bmm cross dot ger inner kron matmul mm mv outer tensordot
        vdot""",
    "random": """
        bernoulli bernoulli_ exponential_ multinomial normal normal_ rand rand_like randint
        randint_like randn randn_like random_ randperm uniform_""",
    "contraction": "einsum",
    "joining": """
        atleast_1d atleast_2d atleast_3d block_diag broadcast_shapes broadcast_tensors
        cartesian_prod cat column_stack concat concatenate constant_pad_nd dstack hstack meshgrid
        row_stack stack vstack""",
    "creation": """
        arange as_tensor bartlett_window blackman_window empty empty_like eye from_numpy full
        full_like hamming_window hann_window linspace logspace ones ones_like promote_types
        result_type scalar_tensor tensor tril_indices triu_indices zeros zeros_like
        BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor
        IntTensor LongTensor ShortTensor""",
    "modes": """
        compile enable_grad inference_mode is_autocast_enabled is_grad_enabled no_grad
        set_grad_enabled""",
}
TOPIC_OF = {name: topic for topic, names in CONTENTS.items() for name in names.split()}

# What these define takes no tensor first, so none of it is a method.
FUNCTION_TOPICS = ("contraction", "joining", "creation", "modes")


def function_named(name: str) -> Callable[..., Any] | None:
    """What `torch.<name>` is. A trailing underscore derives the form that works in place."""
    topic = TOPIC_OF.get(name)
    if topic is not None:
        return get_attribute(import_module("torch._ops." + topic), name)
    if not name.endswith("_") or name[:-1] not in TOPIC_OF:
        return None
    derived, function = import_module("torch._ops.derived"), function_named(name[:-1])
    is_view = TOPIC_OF[name[:-1]] == "views"
    return derived.view_in_place(function) if is_view else derived.in_place(function)


def method_named(name: str) -> Callable[..., Any]:
    function = None if TOPIC_OF.get(name) in FUNCTION_TOPICS else function_named(name)
    if function is None:
        unsupported(f"Tensor.{name}", "AttributeError", TOPIC_OF)
    return function
