"""Draws a whole program: which rules it uses, and its loops and branches."""

import itertools

import layers
import operations
from draws import Draws
from holes import Holes
from judge import Judge
from program import INVALID, Unfit
from writer import Writer

MOST_ATTEMPTS = 6  # For each statement.


class Generator:
    def __init__(self, draws):
        self.draws = draws
        self.writer = Writer(draws)
        self.depth = 0
        is_image, is_sequence = draws.family == "image", draws.family == "sequence"
        usual = {
            operations.arithmetic: 8,
            operations.discrete: 1.5,
            operations.function: 2,
            operations.complex_part: 3 * any(dtype.is_complex for dtype in draws.dtypes),
            operations.view: 6,
            operations.choice: 0.7,
            operations.move: 4,
            operations.reduction: 5,
            operations.write: 3,
            operations.write_after_read: 4,
            operations.overlapping_argument: 0.4,
            operations.state: 0.4,
            layers.linear: 1 + 7 * is_sequence,
            layers.product: 2,
            layers.normalisation: 0.4 + 2 * (is_image or is_sequence),
            layers.loss: 0.3,
            layers.attention: 0.3 + 4 * is_sequence,
            layers.self_attention: 4 * is_sequence,
            layers.convolution: 0.7 + 10 * is_image,
            layers.common_convolution: 8 * is_image,
            layers.separable_convolution: 5 * is_image,
            layers.transposed_convolution: 0.1 + is_image,
            layers.image_operation: 0.2 + 6 * is_image,
            self.branch: 1.2,
            self.loop: 1.5,
            self.growing_loop: 0.6 + is_sequence,
        }
        # Each program has favourites, which then meet each other far more often than by chance.
        self.rules = {rule: often * draws.choice((0.1, 1, 1, 3)) for rule, often in usual.items()}

    def write_some(self, low, high):
        """About so many statements. A rule may write several."""
        writer = self.writer
        end = len(writer.statements) + self.draws.randint(low, high)
        for _ in range(MOST_ATTEMPTS * high):
            if len(writer.statements) < end:
                writer.attempt(self.draws.weighted(self.rules))

    def write_body(self):
        if self.depth == 2:
            raise Unfit("too deep")
        self.depth += 1
        self.write_some(1, 3)
        self.depth -= 1

    def condition(self):
        return Holes(self.writer, self.writer.pick()).condition

    def carry(self, carried):
        """Gives it its next value, which depends on what its block has computed."""
        writer, last = self.writer, self.writer.pick()
        if last.shape == carried.shape:
            value = self.draws.choice((f"{last}", f"{last}", f"{carried} + {last}"))
        else:
            value = f"{carried} + {last}.{self.draws.choice(('sum', 'max'))}()"
        writer.do(f"{carried} = {value}")

    def branch(self, writer):
        """The result is a new tensor, or one of two that exist, whose shapes may differ."""
        result = writer.let(writer.pick().name)
        lines = []
        for head in (f"if {self.condition()}:", "else:")[: self.draws.randint(1, 2)]:
            lines.append(head)
            with writer.block(lines):
                if self.draws.chance(0.8):
                    self.write_body()
                if self.draws.chance(0.5):
                    self.carry(result)
                else:
                    writer.do(f"{result} = {writer.pick()}")
        writer.do("\n".join(lines))
        writer.touch(result.name)

    def repeat(self, write_trip):
        """A loop that is unrolled, or has too many trips for that, or as many as the data say."""
        writer, counter = self.writer, self.writer.new_name("i")
        holes = Holes(writer, writer.pick())
        is_small = self.draws.family == "any" and self.depth == 0
        trips = holes.pick("2", "k0", "k0", "k0 + 1", "{i} % 4", "17" if is_small else "3")
        writer.do(f"{counter} = 0")
        is_while = self.draws.chance(0.25)
        lines = [f"for {counter} in range({trips}):"]
        if is_while:
            lines = [f"while {counter} < 3 and ({counter} == 0 or {self.condition()}):"]
        with writer.block(lines):
            writer.counters.append(counter)
            write_trip()
            leave = f"if {self.condition()}:\n    break" if self.draws.chance(0.15) else ""
            writer.counters.pop()
        if is_while:
            lines.append(f"    {counter} += 1")
        lines += [f"    {line}" for line in leave.splitlines()]
        writer.do("\n".join(lines))

    def loop(self, writer):
        """It carries a value or two, and may collect one from each trip."""
        carried = [writer.let(writer.pick().name) for _ in range(self.draws.choice((1, 1, 2)))]
        collected = writer.new_name("l") if self.draws.chance(0.25) else None
        if collected:
            writer.do(f"{collected} = [{carried[0]}]")

        def write_trip():
            self.write_body()
            self.carry(carried[0])
            if collected:
                writer.do(f"{collected}.append({carried[0]})")
            if len(carried) == 2 and carried[0].shape == carried[1].shape:
                writer.do("{0}, {1} = {1}, {0}".format(*carried))

        self.repeat(write_trip)
        for x in carried:
            writer.touch(x.name)
        if collected:
            writer.let(f"torch.stack({collected})")

    def growing_loop(self, writer):
        """A cache that `cat` lengthens, while the program may still hold or write a shorter one."""
        piece = writer.let(writer.pick(lambda x: x.rank > 0).name)
        holes = Holes(writer, piece)
        attends = piece.rank > 1 and piece.dtype.is_floating_point and self.draws.chance(0.4)
        if attends:
            holes.d = piece.rank - 2
        cache = writer.let(holes.pick("{part}", "{x}", "{x}[{skip}:0]", "{x} + {x}"))
        held = writer.let(cache.name) if self.draws.chance(0.4) else None
        writer.growing |= {x.name for x in (cache, held) if x}

        def write_trip():
            if held and self.draws.chance(0.7):
                writer.do(f"{held} = {cache}")
            more = holes.pick("{x}", "{x}[{skip}:1]", "{x}[{skip}-1:] * {c}")
            parts = f"{cache}, {more}" if self.draws.chance(0.85) else f"{more}, {cache}"
            writer.do(f"{cache} = torch.cat([{parts}], {holes.d})")
            writer.touch(cache.name)
            if attends:
                grown = writer.variable(cache.name)
                writer.do(f"{piece} = {layers.attend(writer, piece, grown, grown, False)}")
            else:
                self.write_body()
                self.carry(piece)
            if held and self.draws.chance(0.15):
                writer.do(f"{cache} = {held}")

        self.repeat(write_trip)
        for x in filter(None, (held, piece, cache)):
            writer.touch(x.name)

    def program(self, seed):
        writer = self.writer
        first = writer.fresh(self.draws.first_shape(), self.draws.dtypes[0], constant=0)
        writer.recent.append(first.name)
        self.write_some(2, 8)
        holes = Holes(writer, writer.pick())
        numbers = [holes.integer(3) for _ in range(3 * self.draws.sizes_change)]
        return writer.finish(seed, numbers)


def generate(seed):
    """The judge of the seed's program."""
    for attempt in itertools.count():
        program = Generator(Draws(f"{seed} {attempt}")).program(seed)
        try:
            return Judge(program)
        except INVALID:
            # Its calls were written apart, and state that they share made it unfit.
            continue
