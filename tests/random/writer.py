"""Writes a program statement by statement, and runs each at once on the data of every call.

So nothing here knows a rule of shapes, dtypes or aliasing. A statement that PyTorch or the watch
refuses in any call is simply taken back.
"""

import contextlib
import itertools
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace

import torch
from program import INVALID, NAME, Program, Unfit, copied
from watch import Watch


@dataclass
class Variable:
    name: str
    values: list  # In each call.

    def __str__(self):
        return self.name

    @property
    def dtype(self):
        return self.values[0].dtype

    @property
    def rank(self):
        return self.values[0].dim()

    @property
    def shape(self):
        return list(zip(*(x.shape for x in self.values), strict=True))

    def shares_memory_with(self, other):
        pairs = zip(self.values, other.values, strict=True)
        return any(a.untyped_storage() is b.untyped_storage() for a, b in pairs)


def is_fixed(*sizes):
    return all(len(set(size)) == 1 for size in sizes)


class Writer:
    def __init__(self, draws):
        self.draws = draws
        self.numbers = itertools.count()
        self.weights = {}
        self.calls = [{"k0": draws.randint(0, 4)} for _ in range(draws.calls)]
        self.statements = []  # Of the open blocks too, as if those ran once.
        self.recent = []  # The names of the tensors in scope. The last touched come last.
        self.unread = []  # Those that the program has to return, or they would be dead.
        self.counters = []  # Of the open loops.
        self.growing = set()  # Names whose shapes may be others in each trip or call.
        self.replay()

    def new_name(self, letter):
        return f"{letter}{next(self.numbers)}"

    def variable(self, name):
        if name.startswith("self."):
            return Variable(name, [getattr(scope["self"], name[5:]) for scope in self.scopes])
        return Variable(name, [scope[name] for scope in self.scopes])

    def variables(self):
        return [self.variable(name) for name in self.recent]

    def pick(self, is_suitable=lambda x: True):
        """Mostly the latest one, which makes the chains that fuse."""
        found = [
            x
            for x in self.variables()
            if all(value.dim() == x.rank for value in x.values) and is_suitable(x)
        ]
        if not found:
            raise Unfit("no variable is suitable")
        return found[-1] if self.draws.chance(0.6) else self.draws.choice(found[-5:])

    def argument(self, values):
        name = self.new_name("x")
        for call, scope, value in zip(self.calls, self.scopes, values, strict=True):
            call[name] = value
            scope[name] = copied(value, scope["copies"])
        return self.variable(name)

    def weight(self, value):
        name = self.new_name("w")
        self.weights[name] = value
        for scope in self.scopes:
            setattr(scope["self"], name, value.clone())
        return self.variable(f"self.{name}")

    def fresh(self, shape, dtype, constant=0.3):
        """A new argument, or with that chance a weight, if its shape allows."""
        if not self.draws.fits(shape):
            raise Unfit("too large")
        if is_fixed(*shape) and self.draws.chance(constant):
            return self.weight(self.draws.elements([size[0] for size in shape], dtype, bound=1))
        return self.argument(self.draws.arguments(shape, dtype))

    def replay(self):
        self.watch = Watch()
        self.scopes = []
        for call in self.calls:
            copies = {}
            module = SimpleNamespace(**{name: x.clone() for name, x in self.weights.items()})
            scope = {name: copied(value, copies) for name, value in call.items()}
            scope |= {"torch": torch, "F": torch.nn.functional, "self": module, "copies": copies}
            self.scopes.append(scope)
        self.execute("\n".join(self.statements))

    def execute(self, text):
        code = compile(text, "<statement>", "exec")
        with self.watch:
            for scope in self.scopes:
                exec(code, scope)

    def do(self, text, is_pure=False):
        names = NAME.findall(text)
        # Only what grows along with a tensor goes on fitting it.
        tensors = {name for name in names if name[0] in "vxs"}
        if is_pure and tensors & self.growing and len(tensors - self.growing) > 1:
            raise Unfit("it would fit only at first")
        try:
            self.execute(text)
        except INVALID:
            if not is_pure:
                self.replay()
            raise
        self.statements.append(text)
        self.unread = [name for name in self.unread if name not in names]
        for name in names:
            if name not in self.recent and name[0] in "xs" and name not in self.growing:
                self.recent.insert(max(len(self.recent) - 2, 0), name)

    def touch(self, name):
        """It has a new value, which something should read."""
        self.recent = [*(other for other in self.recent if other != name), name]
        self.unread = [*(other for other in self.unread if other != name), name]

    def let(self, expression, is_pure=True):
        name = self.new_name("v")
        self.do(f"{name} = {expression}", is_pure)
        x = self.variable(name)
        if any(
            value.dim() > 5 or value.numel() > 2 * self.draws.most_elements for value in x.values
        ):
            raise Unfit("too large")
        if self.growing.intersection(NAME.findall(expression)):
            self.growing.add(name)
        self.touch(name)
        return x

    def write(self, target, statement):
        """A statement that writes to the memory of `target`."""
        self.do(statement)
        aliases = [x.name for x in self.variables() if x.shares_memory_with(target)]
        for name in self.draws.sample(aliases, min(len(aliases), 2)):
            self.touch(name)

    def attempt(self, rule):
        """Whether the rule could write all of its statements. If not, it leaves none."""
        before = [list(each) for each in (self.statements, self.recent, self.unread, self.counters)]
        try:
            rule(self)
        except INVALID:
            has_run = self.statements != before[0]
            self.statements, self.recent, self.unread, self.counters = before
            if has_run:
                self.replay()
            return False
        return True

    @contextlib.contextmanager
    def block(self, lines):
        """Moves the statements written within it to `lines`, and ends their variables."""
        count, outer = len(self.statements), set(self.recent)
        yield
        lines.append(textwrap.indent("\n".join(self.statements[count:]) or "pass", "    "))
        del self.statements[count:]
        self.recent = [name for name in self.recent if name in outer or name[0] != "v"]
        self.unread = [name for name in self.unread if name in self.recent]
        self.replay()

    def finish(self, seed, extras):
        state = [self.variable(f"self.{name}") for name in self.weights]
        names = self.unread + self.draws.sample(self.recent, self.draws.choice((0, 0, 1)))
        results = [
            f"{x}.clone()" if any(map(x.shares_memory_with, state)) else x.name
            for x in map(self.variable, dict.fromkeys(names))
        ]
        body = "\n".join([*self.statements, f"return [{', '.join(results + extras)}]"])
        return Program(seed, body, self.weights, self.calls).pruned()
