"""The table of operator tests, in cases/*.txt.

A line is a Python expression, or statements with `;` between them that end in one. It may use
`torch`, `nn` and `F`, and these stand for seeded random arguments:

    f32[3, 5]           of that dtype: f16 bf16 f32 f64 c64 c128 u8 i8 i16 i32 i64 b8
    f32[3, 5](0.1, 2)   uniform in a half-open range; else normal, or integers from -9 to 9
    f32.edges           zeros, infinities, NaN, the least and greatest values, and so on
    floats[3, 5]        the line runs for each dtype of the family: see FAMILIES

`torch.{sin,cos}(...)` makes a line for each word. A comment at the end may say `raises`, if PyTorch
must refuse the line, or `tolerance 1e-3`.
"""

import ast
import itertools
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch

DTYPES = {
    "b8": torch.bool,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
    "c128": torch.complex128,
}
FAMILIES = {
    "ints": ["u8", "i8", "i32", "i64"],
    "floats": ["f16", "bf16", "f32", "f64"],
    "reals": ["b8", "u8", "i16", "i64", "f16", "bf16", "f32", "f64"],
    "wide": ["f32", "f64"],
    "complexes": ["c64", "c128"],
    "lapack": ["f32", "f64", "c64", "c128"],
}
CHOICE = re.compile(r"\{([^{}\s:]+,[^{}\s:]+)\}")


@dataclass
class Variant:
    """A line for one dtype: its statements, on named arguments."""

    label: str
    statements: list[str]
    arguments: dict[str, torch.Tensor]

    def definition(self, name):
        *steps, result = self.statements
        body = "".join(f"    {step}\n" for step in [*steps, f"return {result}"])
        return f"def {name}({', '.join(self.arguments)}):\n{body}"


@dataclass
class Line:
    place: str
    code: str
    comment: str

    def tolerance(self):
        found = re.search(r"tolerance (\S+)", self.comment)
        return float(found[1]) if found else 0

    def variants(self, seed):
        names = {node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)}
        families = sorted(names & FAMILIES.keys())
        for step in range(max((len(FAMILIES[name]) for name in families), default=1)):
            chosen = {name: FAMILIES[name][step % len(FAMILIES[name])] for name in families}
            generator = torch.Generator().manual_seed(zlib.crc32(self.code.encode()) + seed)
            maker = ArgumentMaker(f"v{step}", chosen, generator)
            statements = [ast.unparse(node) for node in maker.visit(ast.parse(self.code)).body]
            yield Variant(" ".join(chosen.values()), statements, maker.arguments)


class ArgumentMaker(ast.NodeTransformer):
    """Puts the name of a new argument in the place of each description of one."""

    def __init__(self, prefix, chosen, generator):
        self.prefix, self.generator = prefix, generator
        self.dtypes = DTYPES | {family: DTYPES[name] for family, name in chosen.items()}
        self.arguments = {}

    def dtype_of(self, node, kind):
        is_described = isinstance(node, kind) and isinstance(node.value, ast.Name)
        return self.dtypes.get(node.value.id) if is_described else None

    def add(self, tensor):
        name = f"{self.prefix}_{len(self.arguments)}"
        self.arguments[name] = tensor
        return ast.Name(name)

    def add_random(self, node, *bounds):
        sizes = ast.literal_eval(node.slice)
        sizes = sizes if isinstance(sizes, tuple) else (sizes,)
        return self.add(random(self.dtype_of(node, ast.Subscript), sizes, bounds, self.generator))

    def visit_Call(self, node):
        if self.dtype_of(node.func, ast.Subscript):
            return self.add_random(node.func, *map(ast.literal_eval, node.args))
        return self.generic_visit(node)

    def visit_Subscript(self, node):
        is_random = self.dtype_of(node, ast.Subscript)
        return self.add_random(node) if is_random else self.generic_visit(node)

    def visit_Attribute(self, node):
        dtype = self.dtype_of(node, ast.Attribute)
        return (
            self.add(edges(dtype)) if dtype and node.attr == "edges" else self.generic_visit(node)
        )


def random(dtype, sizes, bounds, generator):
    if dtype.is_complex:
        parts = random(dtype.to_real(), (*sizes, 2), bounds, generator)
        return torch.view_as_complex(parts)
    if dtype is torch.bool:
        return torch.rand(sizes, generator=generator) < 0.5
    if not dtype.is_floating_point:
        low, high = bounds or (-9, 10)
        low = low if dtype.is_signed else max(low, 0)
        return torch.randint(low, high, sizes, generator=generator, dtype=dtype)
    values = torch.empty(sizes, dtype=torch.float64)
    fill = values.uniform_ if bounds else values.normal_
    return fill(*bounds, generator=generator).to(dtype)


def edges(dtype):
    if dtype.is_complex:
        parts = torch.tensor([0, -0.0, 1, -1, 0.5, -2.5, 1e-5, 30], dtype=dtype.to_real())
        return torch.view_as_complex(torch.cartesian_prod(parts, parts))
    if dtype is torch.bool:
        return torch.tensor([False, True])
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return torch.tensor([0, 1, -1, 2, 7, limits.min, limits.max]).to(dtype)
    limits = torch.finfo(dtype)
    sizes = [0.0, limits.tiny, 1e-3, 0.5, 1, 1.5, 2.5, 20, 100, limits.max, torch.inf]
    return torch.tensor([*sizes, *(-size for size in sizes), torch.nan], dtype=dtype)


def expanded(code):
    parts = CHOICE.split(code)
    choices = [part.split(",") if i % 2 else [part] for i, part in enumerate(parts)]
    return ["".join(words) for words in itertools.product(*choices)]


def read_lines():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for number, text in enumerate(path.read_text().splitlines(), 1):
            code, _, comment = text.partition("#")
            if code.strip():
                place = f"{path.name}:{number}"
                yield from (Line(place, each, comment) for each in expanded(code.strip()))
