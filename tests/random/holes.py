"""Fills the holes of a template, such as `{x}.sum({d})`, with text that suits a variable."""

from functools import cached_property

import torch
from program import Unfit


class Holes:
    """Each property is a hole. One that is cached has one value throughout a template."""

    def __init__(self, writer, x):
        self.writer, self.draws, self.x = writer, writer.draws, x

    def __getitem__(self, name):
        return getattr(self, name)

    def fill(self, template):
        return template.format_map(self)

    def pick(self, *templates):
        return self.fill(self.draws.choice(templates))

    @cached_property
    def d(self):
        """A dimension."""
        if self.x.rank == 0:
            raise Unfit("no dimensions")
        return self.draws.choice([*range(self.x.rank), self.x.rank - 1])

    @cached_property
    def e(self):
        """Another."""
        return self.draws.choice([dim for dim in range(self.x.rank) if dim != self.d])

    @property
    def dims(self):
        return tuple(self.draws.sample(range(self.x.rank), self.draws.randint(1, self.x.rank)))

    @property
    def order(self):
        return self.draws.sample(range(self.x.rank), self.x.rank)

    @property
    def keep(self):
        return self.draws.choice(("", ", keepdim=True"))

    @property
    def n(self):
        """The size of `d`."""
        return f"{self.x}.size({self.d})"

    @property
    def skip(self):
        """The start of a subscript whose next item is for `d`."""
        return ":, " * self.d

    @cached_property
    def k(self):
        return self.draws.choice((2, 2, 3, 3, 4, 5))

    @cached_property
    def divisor(self):
        """Of `n` in every call."""
        fits = [k for k in range(2, 17) if all(size % k == 0 for size in self.x.shape[self.d])]
        return self.draws.choice(fits)

    @property
    def c(self):
        """A number."""
        if not self.x.dtype.is_floating_point and self.draws.chance(0.85):
            return self.draws.choice((0, 1, 2, 3, 7, "k0", *self.writer.counters))
        return self.draws.choice((0, 1, -1, 2, 0.5, -1.5, 0.25, 0.3, "k0", *self.writer.counters))

    @property
    def dtype(self):
        return self.draws.choice(self.draws.dtypes + [torch.float32])

    def integer(self, depth):
        if depth == 0:
            size = f"{self.x}.size({self.draws.randrange(self.x.rank)})" if self.x.rank else "k0"
            return self.draws.choice((size, size, "k0", *self.writer.counters * 2))
        a, b = self.integer(depth - 1), self.integer(self.draws.randrange(depth))
        k = self.draws.choice((2, 2, 3, 4, 6, 8))
        return self.draws.choice(
            (
                *(f"({a} + {b})", f"({a} - {b})", f"({a} - {k})", f"({k} - {a})"),
                *(f"({a} * {k} + {b})", f"({a} * {b})", f"min({a}, {b})", f"max({a}, {k})"),
                *(f"({a} // {k})", f"({a} % {k})") * 2,
                *(f"({a} // max({b}, 1))", f"({a} % max({b}, 1))"),
            )
        )

    @property
    def i(self):
        """Any int that sizes, arguments and counters can make."""
        return self.integer(self.draws.randint(0, 3))

    @cached_property
    def at(self):
        """A position along `d`."""
        if self.writer.counters and self.draws.chance(0.7):
            return f"{self.writer.counters[-1]} % {self.n}"
        return self.pick("0", "-1", "{n} // 2", "{i} % {n}")

    @property
    def span(self):
        return self.pick(
            *("1:", ":-1", "::2", "1::2", "1::3", "2:-1", "-3:", ":{k}"),
            *(":{n} // 2", "{n} // 2:", "{i}:", ":{i}", "{i}:{i}", "{at}:{at} + 1"),
        )

    @cached_property
    def spans(self):
        """A subscript."""
        more = [self.draws.choice((":", ":", "1:", "::2", ":-1")) for _ in range(self.d)]
        return ", ".join([*more, self.span])

    def like(self, shape, dtype):
        """A tensor with that shape: best of all one that the program has, or a view of one."""
        found = []
        for other in self.writer.variables()[-6:]:
            if any(x.dim() != len(shape) for x in other.values) or dtype not in (None, other.dtype):
                continue
            if other.shape == shape and (other.name != self.x.name or self.draws.chance(0.3)):
                found.append(other.name)
            if len(shape) > 1 and other.shape == [*shape[:-2], shape[-1], shape[-2]]:
                found.append(f"{other}.transpose(-1, -2)")
        if found and self.draws.chance(0.75):
            return self.draws.choice(found)
        return self.writer.fresh(shape, dtype or self.draws.dtype()).name

    def broadcastable(self, dtype):
        shape = self.x.shape
        if self.draws.chance(0.4):
            shape = [size if self.draws.chance(0.6) else self.draws.fixed(1) for size in shape]
            shape = shape[self.draws.randint(0, len(shape)) :]
        return self.like(shape, dtype)

    @property
    def y(self):
        """A tensor that broadcasts to `x`."""
        return self.broadcastable(None)

    @property
    def z(self):
        """Likewise, with its dtype."""
        return self.broadcastable(self.x.dtype)

    @property
    def same(self):
        return self.like(self.x.shape, self.x.dtype)

    def resized(self, size):
        return [size if dim == self.d else other for dim, other in enumerate(self.x.shape)]

    @property
    def part(self):
        """A tensor like `x` but for its size along `d`."""
        return self.like(self.resized(self.draws.size()), self.x.dtype)

    @property
    def mask(self):
        if self.draws.chance(0.3):
            return self.broadcastable(torch.bool)
        return self.pick("({x} > {c})", "({y} <= {x})", "({y} > 0)")

    @property
    def condition(self):
        return self.pick(
            *("{x}.sum() > 0", "{x}.flatten()[0] > 0", "({x} > 3).any()", "{y}.max().item() < 2"),
            *("k0 > 1", "{i} % 2 == 0", "{i} < {i}"),
        )

    @cached_property
    def count(self):
        return self.draws.size()

    def positions(self, shape, from_end=False):
        """Indices along `d`."""
        values = [
            self.draws.integers([size[call] for size in shape], -limit * from_end, limit)
            for call, limit in enumerate(self.x.shape[self.d])
        ]
        return self.writer.argument(values)

    @property
    def index(self):
        return self.positions([self.count])

    @property
    def signed_index(self):
        return self.positions([self.count], from_end=True)

    @property
    def indices(self):
        """For `gather` and `scatter`."""
        return self.positions(self.resized(self.count))

    @property
    def source(self):
        """What those indices take or put."""
        return self.like(self.resized(self.count), self.x.dtype)
