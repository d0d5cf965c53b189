"""Rules that write the layers of networks, in the spellings that the compiler looks for."""

import torch
from draws import CHANNELS, MEDIUM, SMALL
from holes import Holes
from operations import templates_in
from program import Unfit
from writer import is_fixed

MOST_WORK = 1_500_000  # Multiplications, each of which the reference interprets.
EPILOGUES = templates_in("""
    {x}.relu() | {x}.relu() | F.relu6({x}) | F.gelu({x}) | F.silu({x})
    {x} + {z} | ({x} + {same}).relu() | {x} * {z} | {x} * 0.5 | {x}.tanh()
""")


def floats(writer, *ranks):
    return writer.pick(lambda x: x.dtype.is_floating_point and x.rank in ranks)


def require_little_work(x, factor):
    if max(value.numel() for value in x.values) * factor > MOST_WORK:
        raise Unfit("too much work")


def parameter(writer, shape, dtype):
    """Mostly a constant, which may be stored in fewer bits."""
    shape = [size if isinstance(size, tuple) else writer.draws.fixed(size) for size in shape]
    if dtype != torch.float32 or len(shape) < 2 or writer.draws.chance(0.75):
        return writer.fresh(shape, dtype, constant=0.8).name
    stored = writer.draws.choice((torch.float16, torch.bfloat16, torch.int8))
    text = f"{writer.fresh(shape, stored, constant=0.9)}.to({dtype})"
    if stored != torch.int8:
        return text
    scales = [shape[0], *[writer.draws.fixed(1)] * (len(shape) - 1)]
    return f"({text} * {writer.fresh(scales, dtype, constant=0.9)})"


def bias(writer, size, dtype):
    return parameter(writer, [size], dtype) if writer.draws.chance(0.6) else None


def with_epilogue(writer, x):
    return writer.let(Holes(writer, x).pick(*EPILOGUES)) if writer.draws.chance(0.5) else x


def projection(writer, x, columns):
    require_little_work(x, max(columns))
    weight = parameter(writer, [columns, x.shape[-1]], x.dtype)
    return writer.let(f"F.linear({x}, {weight}, {bias(writer, columns, x.dtype)})")


def linear(writer):
    """Or several of one input, as in a gated unit."""
    x = floats(writer, 1, 2, 3, 4)
    columns = writer.draws.size(SMALL + MEDIUM + (100, 130), may_change=False)
    y = with_epilogue(writer, projection(writer, x, columns))
    if writer.draws.chance(0.25):
        writer.let(f"{y} * {projection(writer, x, columns)}")


def product(writer):
    x = writer.pick(lambda x: x.rank > 0 and x.dtype != torch.bool)
    holes, draws = Holes(writer, x), writer.draws
    *batch, depth = x.shape
    other = draws.choice((draws.size(SMALL + MEDIUM), depth))
    require_little_work(x, max(other))
    batch = [size if draws.chance(0.8) else draws.fixed(1) for size in batch[:-1]]
    batch = batch[draws.randint(0, len(batch)) :]
    spellings = (
        lambda: f"{x} @ {holes.like([*batch, depth, other], x.dtype)}",
        lambda: f"{x} @ {holes.like([*batch, other, depth], x.dtype)}.transpose(-1, -2)",
        lambda: f"{holes.like([*batch, other, x.shape[-2]], x.dtype)} @ {x}",
        lambda: f"{x} @ {holes.like([depth], x.dtype)}",
        lambda: f"{x} @ {parameter(writer, [depth, other], x.dtype)}",
        lambda: f'torch.einsum("...k,nk->n...", {x}, {holes.like([other, depth], x.dtype)})',
    )
    with_epilogue(writer, writer.let(draws.choice(spellings)()))


def batch_norm(writer, x):
    mean, variance, scale, shift = (parameter(writer, x.shape[1:2], x.dtype) for _ in range(4))
    return writer.let(f"F.batch_norm({x}, {mean}, {variance}.abs() + 1, {scale}, {shift})")


def convolve(writer, x, outputs, window, groups=1, **options):
    spatial, channels = x.rank - 2, x.shape[1][0]
    require_little_work(x, outputs // groups * window**spatial)
    weight = parameter(writer, [outputs, channels // groups, *[window] * spatial], x.dtype)
    words = [x.name, weight, str(bias(writer, outputs, x.dtype)), f"groups={groups}"]
    words += [f"{name}={value}" for name, value in options.items()]
    y = writer.let(f"F.conv{spatial}d({', '.join(words)})")
    return with_epilogue(writer, batch_norm(writer, y) if writer.draws.chance(0.25) else y)


def images(writer, *ranks):
    x = floats(writer, *ranks)
    if not is_fixed(x.shape[1]):
        raise Unfit("the channels change")
    return x


def convolution(writer):
    x, draws = images(writer, 3, 4, 5), writer.draws
    groups = draws.choice([1, 1, *(k for k in (2, 4, x.shape[1][0]) if x.shape[1][0] % k == 0)])
    convolve(
        writer,
        x,
        groups * draws.choice(SMALL if groups > 1 else CHANNELS),
        draws.choice((1, 2, 3, 3, 5)),
        groups,
        stride=draws.choice((1, 1, 2, 3)),
        padding=tuple(draws.choice((0, 1, 1, 2)) for _ in range(x.rank - 2)),
        dilation=draws.choice((1, 1, 1, 2)),
    )


def common_convolution(writer):
    outputs, padding = writer.draws.choice(CHANNELS[4:]), writer.draws.choice((1, 1, 0))
    convolve(writer, images(writer, 4), outputs, 3, padding=padding)


def separable_convolution(writer):
    x, draws = images(writer, 4), writer.draws
    if draws.chance(0.5):
        x = convolve(writer, x, draws.choice(CHANNELS[4:]), 1)
    channels, window = x.shape[1][0], draws.choice((3, 3, 5))
    stride = draws.choice((1, 1, 2))
    x = convolve(writer, x, channels, window, channels, stride=stride, padding=window // 2)
    convolve(writer, x, draws.choice(CHANNELS), 1)


def transposed_convolution(writer):
    x, draws = images(writer, 3, 4), writer.draws
    outputs, window = draws.choice(SMALL), draws.choice((2, 3, 4))
    require_little_work(x, 4 * outputs * window ** (x.rank - 2))
    weight = parameter(writer, [x.shape[1], outputs, *[window] * (x.rank - 2)], x.dtype)
    options = f"stride={draws.randint(1, 2)}, padding={draws.randint(0, 1)}"
    writer.let(f"F.conv_transpose{x.rank - 2}d({x}, {weight}, {options})")


IMAGE_OPERATIONS = templates_in("""
    F.max_pool2d({x}, 2) | F.max_pool2d({x}, 3, 2, 1) | F.max_pool2d({x}, 3, 2, ceil_mode=True)
    F.avg_pool2d({x}, 2) | F.avg_pool2d({x}, 3, 1, 1) | F.adaptive_avg_pool2d({x}, ({k}, 1))
    {x} * {x}.mean((2, 3), keepdim=True).sigmoid() | F.pixel_shuffle({x}, 2)
    F.pixel_unshuffle({x}, 2) | F.interpolate({x}, scale_factor=2, mode="nearest")
    F.interpolate({x}, scale_factor=2, mode="bilinear") | F.group_norm({x}, 1)
    torch.cat([{x}, {same}], 1) | {x}.contiguous(memory_format=torch.channels_last)
    {x}.flatten(2).transpose(1, 2) | F.group_norm({x}, 4)
""")


def image_operation(writer):
    writer.let(Holes(writer, floats(writer, 4)).pick(*IMAGE_OPERATIONS))


def normalisation(writer):
    x = floats(writer, 2, 3, 4)
    if writer.draws.chance(0.3):
        batch_norm(writer, x)
        return
    scale, shift = (parameter(writer, x.shape[-1:], x.dtype) for _ in range(2))
    spellings = (
        f"F.layer_norm({x}, {x}.shape[-1:], {scale}, {shift})",
        f"F.rms_norm({x}, {x}.shape[-1:], {scale}, 1e-5)",
        f"{x} * (({x} * {x}).mean(-1, keepdim=True) + 0.5).rsqrt() * {scale}",
    )
    writer.let(writer.draws.choice(spellings))


def loss(writer):
    x = floats(writer, 2, 3)
    holes = Holes(writer, x)
    holes.d = 1
    target = holes.positions([x.shape[0], *x.shape[2:]])
    reduction = writer.draws.choice(("none", "mean", "sum"))
    writer.let(f'F.cross_entropy({x}, {target}, ignore_index=1, reduction="{reduction}")')


def attend(writer, query, key, value, is_pure=True):
    draws = writer.draws
    require_little_work(query, 2 * max(key.shape[-2]))
    shape = [query.shape[-2] if draws.chance(0.7) else draws.fixed(1), key.shape[-2]]
    masking = draws.choice(("none", "causal", "bool", "float")) if is_pure else "none"
    mask = None
    if masking in ("bool", "float"):
        mask = writer.fresh(shape, torch.bool if masking == "bool" else query.dtype)
    if draws.chance(0.5):
        options = f"attn_mask={mask}, is_causal={masking == 'causal'}"
        call = f"F.scaled_dot_product_attention({query}, {key}, {value}, {options})"
        return writer.let(call, is_pure)
    scores = f"({query} @ {key}.transpose(-1, -2) * {draws.choice((0.125, 0.3))})"
    if masking == "causal":
        sizes = f"{query}.size(-2), {key}.size(-2)"
        mask = f"torch.ones({sizes}, dtype=torch.bool).triu(1)"
    if masking == "float":
        scores = f"({scores} + {mask})"
    elif mask:
        scores += f".masked_fill({mask}, {draws.choice(('-torch.inf', '-1000.0'))})"
    weights = writer.let(f"{scores}.softmax(-1)", is_pure)
    return writer.let(f"{weights} @ {value}", is_pure)


def attention(writer):
    query = floats(writer, 2, 3, 4)
    *batch, _, width = query.shape
    length = writer.draws.size(SMALL + MEDIUM + (130,))
    widths = (width, writer.draws.choice((width, writer.draws.size(may_change=False))))
    key, value = (writer.fresh([*batch, length, each], query.dtype) for each in widths)
    attend(writer, query, key, value)


def self_attention(writer):
    x, draws = floats(writer, 3), writer.draws
    heads, width = draws.randint(1, 3), draws.choice((4, 8, 16, 20, 32))
    columns = draws.fixed(heads * width)
    split = f".unflatten(-1, ({heads}, {width})).transpose(1, 2)"
    parts = [writer.let(f"{projection(writer, x, columns)}{split}") for _ in range(3)]
    writer.let(f"{attend(writer, *parts)}.transpose(1, 2).flatten(2)")
