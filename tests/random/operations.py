"""Rules that write a statement or a few on any tensor. holes.py explains the templates."""

from holes import Holes
from program import Unfit

# A divisor has `+ 0`, since the sign of a zero that a maximum or a sum gives is open.
ARITHMETIC = """
    {x} + {y} | {x} + {y} | {x} - {y} | {y} - {x} | {x} * {y} | {x} * {y} | {x} * {c} | {x} + {c}
    {c} - {x} | {x} * {x} | {x} * {y} + {y} | -{x} | {x}.abs() | {x}.relu() | {x}.relu()
    {x} / ({y} + 0) | {x} / ({y}.abs() + 1) | {x} / 4 | torch.add({x}, {y}, alpha=2)
    torch.maximum({x}, {y}) | torch.minimum({x}, {y}) | {x}.clamp(-1, 2) | {x}.clamp(min={c})
    torch.where({mask}, {x}, {y}) | torch.where({mask}, {c}, {x}) | {x}.masked_fill({mask}, {c})
    {x}.to({dtype}) | {x}.to({dtype}) | {x}.to({dtype}).to({x}.dtype) | {x}.clone()
    {x}.nan_to_num(0.5, 8, -8) | {x}.unsqueeze({d}) * {y} | {x} + torch.arange({x}.size(-1))
    {x} * ({i} % 5) | torch.full_like({x}, {c}) | torch.zeros_like({x})
"""
DISCRETE = """
    {x} > {y} | {x} <= {c} | {x} == {y} | {x} != {c} | {x}.isnan() | {x}.floor() | {x}.round()
    {x}.ceil() | {x}.trunc() | {x}.sign() | {x} % {k} | {x} % -{k} | {x}.fmod({k}) | {x} // {k}
    {x} & {z} | {x} ^ {z} | ~{x} | {x} >> {k} | {x} << {k} | {x} // ({z}.abs() + 1)
    torch.logical_or({x}, {y}) | {x}.to(torch.int32) | {x}.to(torch.bool)
"""
FUNCTIONS = """
    {x}.tanh() | {x}.sigmoid() | {x}.clamp(max=4).exp() | ({x}.abs() + 1).log() | {x}.abs().sqrt()
    ({x} * {x} + 1).rsqrt() | {x}.sin() | {x}.cos() | {x}.erf() | {x}.abs().log1p() | {x}.square()
    F.gelu({x}) | F.gelu({x}, approximate="tanh") | F.silu({x}) | F.softplus({x}) | F.elu({x})
    F.leaky_relu({x}) | F.hardswish({x}) | F.relu6({x}) | torch.addcmul({x}, {z}, {z})
"""
COMPLEX = """
    {x}.conj() * {y} | {x}.conj() + {y} | {x}.real | {x}.imag | {x}.conj().imag * 1 | {x}.abs()
    torch.view_as_real({x}) | {x} * 1j
"""
VIEWS = """
    {x}[{spans}] | {x}[{spans}] | {x}[{spans}] | {x}[{skip}{at}] | {x}.transpose({d}, {e})
    {x}.transpose({d}, {e}) | {x}.permute({order}) | {x}.unsqueeze({d}) | {x}.flatten()
    {x}.flatten({d}) | {x}.flatten(0, {d}) | {x}.reshape(-1, {n}) | {x}.reshape({n}, -1)
    {x}.view(-1) | {x}.unflatten({d}, ({divisor}, -1)) | {x}.unflatten({d}, (-1, {divisor}))
    {x}.transpose({d}, {e}).reshape({x}.shape) | {x}.permute({order}).reshape({n}, -1)
    {x}.permute({order}).contiguous() | {x}.diagonal(0, {d}, {e}) | {x}.diagonal(1, {d}, {e})
    {x}.unfold({d}, {k}, 1) | {x}.unfold({d}, {k}, 2) | {x}.chunk({k}, {d})[-1]
    {x}.split({k}, {d})[0] | {x}.expand({k}, *{x}.shape) | {x}.narrow({d}, {at}, 1)
    {x}[{skip}:{n} // {k} * {k}].unflatten({d}, ({n} // {k}, {k})) | {x}.flatten()[{span}]
    {x}[{skip}:1].expand_as({x}) | {x}.detach() | {x}.squeeze({d})
"""
# Whether these are `x` is known only at run time.
CHOICES = """
    {x} if {condition} else {same} | {same} if {condition} else {x} | [{x}, {same}][{i} % 2]
    {x} if {condition} else {x}.clone() | ([{x}] * (k0 + 1))[-1]
    {x}[{skip}:{n} - k0 % 2].flatten()
"""
MOVES = """
    torch.cat([{x}, {part}], {d}) | torch.cat([{part}, {x}, {part}], {d})
    torch.cat([{x}[{skip}{k}:], -{x}[{skip}:{k}]], {d}) | torch.stack([{x}, {same}], {d})
    torch.stack([{x}, {same}], -1).flatten(-2) | {x}.flip({dims}) | {x}.roll({i}, {d})
    {x}.roll(1, {d}) + {x} | {x}[{skip}1:] - {x}[{skip}:-1] | {x}.repeat_interleave({k}, {d})
    {x}.tile(({k},)) | {x}.tile((2, 1)) | F.pad({x}, (1, {k})) | F.pad({x}, (0, 1, {k}, 0), value=1)
    F.pad({x}, (-1, {i} % 4)) | F.pad({x}, (2, 1), mode="reflect") | {x}.tril() | {x}.triu({i})
    F.pad({x}, (1, 2), mode="replicate") | {x}.index_select({d}, {index})
    {x}[{skip}{signed_index}] | {x}.gather({d}, {indices}) | {x}[{same} > 0]
    {x}[{skip}(torch.arange({n}) * {k} + {i}) % {n}] | {x}[{skip}torch.arange({n} * {k}) // {k}]
    {x}.scatter({d}, {indices}, {source}) | {x}.scatter_add({d}, {indices}, {source})
    {x}.index_add({d}, {index}, {source}) | {x}.sort(dim={d}, stable=True)[1]
    {x}.topk(min({n}, {k}), {d})[0] | ({x} > 0).nonzero()
"""
REDUCTIONS = """
    {x}.sum({d}{keep}) | {x}.sum({d}{keep}) | {x}.sum({dims}{keep}) | {x}.sum()
    {x}.amax({dims}{keep}) | {x}.amin({d}{keep}) | {x}.max() | {x}.argmax({d}{keep}) | {x}.argmin()
    {x}.max({d})[0] + {x}.max({d})[1] | {x}.min({d}{keep})[1] | {mask}.any({d}{keep}) | {mask}.all()
    {mask}.sum({d}) | ({x} * {y}).sum({d}{keep}) | {x} - {x}.amax({d}, keepdim=True)
    {x} - {x}.sum({dims}, keepdim=True) | {x} - {x}.mean({d}, keepdim=True) | {x}.cumsum({d})
    {x}.clamp(-1, 1).prod({d}) | {x}.softmax({d}) | {x}.log_softmax({d}) | {x}.logsumexp({d}{keep})
    {x}.var({d}{keep}) | {x}.std({dims}, correction=0) | {x}.norm(dim={d})
    {x}.mean({dims}{keep}) | {x}.mean({d}{keep})
    F.layer_norm({x}, {x}.shape[-1:]) | F.layer_norm({x}, {x}.shape[{d}:])
"""
WRITES = """
    {x} += {y} | {x} *= {y} | {x} -= {c} | {x}.add_({z}) | {x}.mul_(2) | {x}.relu_() | {x}.neg_()
    {x}.clamp_(-1, 1) | {x}.tanh_() | {x}.zero_() | {x}.fill_({c}) | {x}.copy_({y})
    {x}.masked_fill_({mask}, {c}) | {x}[{spans}] = {c} | {x}[{spans}] += 1 | {x}[{spans}].mul_({c})
    {x}[{spans}] = {same}[{spans}] | {x}[{skip}{at}] = {same}[{skip}0] | {x}[{skip}{at}] += 1
    {x}[{skip}{at}] = {x}.sum({d}) | {x}[{skip}1:] = {x}[{skip}:-1] * 2
    {x}[{skip}:-1] += {x}[{skip}1:].clone() | {x}[{skip}0] = {x}[{skip}-1]
    {x}[{skip}:-1:2] = {x}[{skip}1::2] | {x}.copy_({x}.flip({d})) | {x} += {x}.roll(1, {d})
    {x} -= {x}.amax({d}, keepdim=True) | {x}.copy_({x}.transpose({d}, {e}) + 1)
    {x}.transpose({d}, {e})[0].add_(1) | {x}.reshape(-1)[::{k}] = {c} | {x}.contiguous().add_(1)
    {x}.diagonal(0, {d}, {e}).zero_() | {x}[{same} > 0] = {c} | {x}[{skip}{signed_index}] = {source}
    {x}.index_add_({d}, {index}, {source}) | {x}.scatter_({d}, {indices}, {source})
    {x}.scatter_add_({d}, {indices}, {source}) | {x}.index_fill_({d}, {index}, {c})
"""


def templates_in(table):
    return [each.strip() for line in table.strip().splitlines() for each in line.split(" | ")]


def rule_for(table, is_suitable=lambda x: True):
    templates = templates_in(table)
    return lambda writer: writer.let(Holes(writer, writer.pick(is_suitable)).pick(*templates))


arithmetic = rule_for(ARITHMETIC)
discrete = rule_for(DISCRETE)
function = rule_for(FUNCTIONS, lambda x: x.dtype.is_floating_point)
complex_part = rule_for(COMPLEX, lambda x: x.dtype.is_complex)
view = rule_for(VIEWS, lambda x: x.rank > 0)
choice = rule_for(CHOICES)
move = rule_for(MOVES, lambda x: x.rank > 0)
reduction = rule_for(REDUCTIONS, lambda x: x.rank > 0)


def write_to(writer, target):
    writer.write(target, Holes(writer, target).pick(*templates_in(WRITES)))


def write(writer):
    write_to(writer, writer.pick() if writer.draws.chance(0.5) else view(writer))


def write_after_read(writer):
    """The read is used only after the write, so a compiler would like to move it past that."""
    x = writer.pick()
    aliases = [other for other in writer.variables() if other.shares_memory_with(x)]
    target = writer.draws.choice(aliases)
    if writer.draws.chance(0.7):
        table = writer.draws.choice((CHOICES, CHOICES, VIEWS))
        alias = writer.let(Holes(writer, x).pick(*templates_in(table)))
        x, target = writer.draws.sample([x, alias], 2)
    table = writer.draws.choice((ARITHMETIC, ARITHMETIC, MOVES, REDUCTIONS))
    expression = Holes(writer, x).pick(*templates_in(table))
    read = writer.let(expression)
    write_to(writer, target)
    if writer.draws.chance(0.3):
        writer.let(f"{read} + ({expression})")
    else:
        writer.let(Holes(writer, read).pick(*templates_in(ARITHMETIC)))


def overlapping_argument(writer):
    """The caller passes a view of another argument."""
    x = writer.pick(lambda x: x.name in writer.calls[0] and x.rank > 0)
    cut = writer.draws.choice((lambda x: x, lambda x: x[1:], lambda x: x.transpose(0, -1)))
    alias = writer.argument([cut(call[x.name]) for call in writer.calls])
    writer.let(Holes(writer, alias).pick(*templates_in(ARITHMETIC)))
    write_to(writer, writer.draws.choice((x, alias)))


def state(writer):
    """A buffer that the next call sees changed, or longer."""
    if writer.counters:
        raise Unfit("only outside loops")
    x = writer.pick()
    holes = Holes(writer, x)
    grows = writer.draws.chance(0.5)
    shape = holes.resized(writer.draws.size(may_change=False)) if grows else x.shape
    buffer = writer.fresh(shape, x.dtype, constant=1)
    if buffer.name in writer.calls[0]:
        raise Unfit("its shape changes")
    if grows:
        writer.growing.add(buffer.name)
        writer.do(f"{buffer} = torch.cat([{buffer}, {x}], {holes.d})")
    else:
        writer.do(writer.draws.choice((f"{buffer} = {buffer} + {x}", f"{buffer}.add_({x})")))
    writer.let(f"{buffer}.clone()")
