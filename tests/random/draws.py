"""The sizes, dtypes, elements and layouts of one program's tensors."""

import math
import random

import torch

SMALL = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8)
# Around whole vectors, unrolled loops and register tiles.
MEDIUM = (9, 12, 13, 15, 16, 17, 19, 24, 28, 31, 32, 33, 40, 47, 48, 49, 63, 64, 65, 70)
# Around the blocks of sums, and enough for threads and split reductions.
LONG = (100, 127, 129, 255, 257, 300, 515, 1000, 2049, 4099, 16400, 70001, 73728)
CHANNELS = (1, 3, 4, 8, 16, 16, 17, 24, 32, 32, 40)
FLOATS = (torch.float32,) * 6 + (torch.float64, torch.float16, torch.bfloat16)
INTEGERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
COMPLEXES = (torch.complex64, torch.complex128)

# The choices for each size of the first argument, and how often.
FAMILIES = {
    "any": (lambda d: [d.choice((SMALL, SMALL, MEDIUM)) for _ in range(d.randint(1, 4))], 12),
    "large": (lambda d: d.sample([LONG, d.choice((MEDIUM, LONG)), SMALL], d.randint(1, 3)), 2),
    "image": (lambda d: [(1, 1, 2, 3), CHANNELS, *[SMALL[3:] + MEDIUM[:7]] * 2], 3),
    "sequence": (lambda d: [(1, 1, 2, 3), SMALL + MEDIUM, (4, 6, 8, 16, 24, 32, 48, 64)], 3),
}


class Draws(random.Random):
    """A size is a tuple, with its value in each call. A shape is a list of those."""

    def __init__(self, seed):
        super().__init__(seed)
        self.generator = torch.Generator().manual_seed(self.getrandbits(63))
        self.sizes_change = self.chance(0.3)
        self.calls = 3 if self.sizes_change else 2
        self.family = self.weighted({name: often for name, (_, often) in FAMILIES.items()})
        self.most_elements = {"any": 3000, "large": 100_000}.get(self.family, 12_000)
        # A few dtypes, so that they meet each other often. Most tensors have the first.
        is_layered = self.family in ("image", "sequence")
        self.dtypes = [self.choice(FLOATS if is_layered or self.chance(0.75) else INTEGERS)]
        self.dtypes += self.sample(FLOATS + INTEGERS * 2 + COMPLEXES, self.randint(0, 2))
        if not is_layered and self.chance(0.04):
            self.dtypes[0] = self.choice(COMPLEXES)
        # On a grid, sums are exact. Off it, every bit counts, and weights look trained.
        self.is_on_grid = self.chance(0.5 if is_layered else 0.75)
        self.has_extremes = self.chance(0.15)
        self.has_strides = self.chance(0.4)

    def chance(self, probability):
        return self.random() < probability

    def weighted(self, weights):
        return self.choices(list(weights), weights.values())[0]

    def dtype(self):
        return self.dtypes[0] if self.chance(0.6) else self.choice(self.dtypes)

    def fixed(self, size):
        return (size,) * self.calls

    def size(self, choices=SMALL + MEDIUM[:8], may_change=True):
        def draw():
            return 0 if self.chance(0.015) else self.choice(choices)

        if self.sizes_change and may_change and self.chance(0.65):
            return tuple(draw() for _ in range(self.calls))
        return self.fixed(draw())

    def fits(self, shape):
        """An empty tensor may not be vast otherwise, as a mask for it would not be empty."""
        counts = (math.prod(filter(None, sizes)) for sizes in zip(*shape, strict=True))
        return all(count <= self.most_elements for count in counts)

    def first_shape(self):
        features = {"image": 1, "sequence": 2}.get(self.family)
        while True:
            choices = FAMILIES[self.family][0](self)
            shape = [self.size(each, dim != features) for dim, each in enumerate(choices)]
            if len(shape) > 1 and features is None and self.chance(0.15):
                # Equal, so that a transpose fits; or only at first, which must not be relied on.
                shape[-1] = shape[-2] if self.chance(0.6) else shape[-2][:1] + shape[-1][1:]
            if self.fits(shape):
                return shape

    def integers(self, sizes, low, high, dtype=torch.int64):
        return torch.randint(low, high, sizes, generator=self.generator, dtype=dtype)

    def elements(self, sizes, dtype, bound=4):
        if dtype.is_complex:
            return torch.view_as_complex(self.finite((*sizes, 2), dtype.to_real(), bound))
        if dtype == torch.bool:
            return self.integers(sizes, 0, 2, dtype)
        if not dtype.is_floating_point:
            limits = torch.iinfo(dtype)
            reach = limits.max if self.has_extremes else 9
            return self.integers(sizes, max(limits.min, -reach - 1), reach, dtype)
        x = self.finite(sizes, dtype, bound)
        # So few that most results stay finite.
        for _ in range(self.randint(0, 2) if self.has_extremes and x.numel() else 0):
            x.view(-1)[self.randrange(x.numel())] = self.choice((math.inf, -math.inf, math.nan))
        return x

    def finite(self, sizes, dtype, bound):
        if self.is_on_grid:
            return (self.integers(sizes, -4 * bound, 4 * bound + 1) / 4).to(dtype)
        x = torch.randn(sizes, generator=self.generator, dtype=torch.float64)
        return (x * bound / 2).to(dtype)

    def arguments(self, shape, dtype):
        """One for each call, laid out alike: in any order, with gaps, or repeating."""
        order = list(range(len(shape)))
        steps, starts = [1] * len(shape), [0] * len(shape)
        if self.has_strides and shape and self.chance(0.5):
            if self.chance(0.5):
                self.shuffle(order)
            dim = self.choice(order)
            steps[dim], starts[dim] = self.choice(((1, 0), (1, 0), (1, 1), (2, 0), (2, 1), (0, 0)))
        tensors = []
        for call in range(self.calls):
            sizes = [size[call] for size in shape]
            whole = [starts[d] + sizes[d] * steps[d] if steps[d] else 1 for d in order]
            x = self.elements(whole, dtype).permute([order.index(d) for d in sorted(order)])
            cuts = tuple(slice(a, None, step or 1) for a, step in zip(starts, steps, strict=True))
            tensors.append(x[cuts].expand(sizes))
        return tensors
