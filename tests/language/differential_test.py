"""Runs random Python programs under CPython and under Braze, and compares what they do.

$BRAZE names the executable. $SEEDS, such as 0:5000, picks other programs than the usual ones.
"""

import contextlib
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
SEEDS = range(*map(int, os.environ.get("SEEDS", "0:60").split(":")))
ARGUMENTS = (3, 5)  # Braze knows them only at run time.
MOST_UNSUPPORTED = 0.2  # Mostly a `try` round a recursion, or round a value of any type.

# A grammar: <kind> stands for a random rule of that kind. Near the greatest depth only the rules
# in LEAVES apply, which also serve as the targets of assignments, written <kind=>.
LEAVES = {
    "int": ["i", "j", "k", "total", "p.count", "q.count"],
    "float": ["x", "y"],
    "bool": ["flag"],
    "str": ["text"],
    "pair": ["pair"],
    "list": ["xs", "ys", "p.items", "history"],
    "rows": ["rows"],
    "dict": ["table", "other"],
    "box": ["p", "q", "p", "q", "kept"],
    "bag": ["bag"],
    "boxes": ["boxes"],
    "index": ["index"],
    "function": ["f"],
    "stream": ["stream"],
    "any": ["u", "v", "q.extra"],
    "error": ["ValueError", "KeyError", "IndexError"],
    "digit": ["0", "1", "2", "3"],
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "input": ["a", "b"],
    "calls": ["case(a, b)", "case(a, b), case(b - 5, a)", "[case(n, b) for n in range(a)]"],
}
# fmt: off
RULES = {
    "int": [
        "<digit>", "<input>", "<input>", "-<int>", "(<int> + <int>)", "(<int> - <int>)",
        "(<int> * <int> % 11)", "(<int> // 2)", "(<int> % -3)", "(<int> // (<int> % 3 + 1))",
        "(<int> & <int>)", "(<int> >> 1)", "min(<int>, <int>)", "max(<int>, <int>)", "abs(<int>)",
        "(<int> if <bool> else <int>)", "(<int> or <int>)", "(<bool> + <int>)", "int(<float>)",
        "len(<list>)", "len(<dict>)", "len(<str>)", "sum(<list>)", "<pair>[<int> % 2]",
        "(<list> or [0])[-1]", "<dict>.get(<int>, <int>)", "max(<list>, default=<int>)",
        "<list>.count(<int>)", "<box>.count", "<box>.bump(<int>)", "size(<any>)",
        "helper(<int>, <int>, <list>, <box>)", "descend(<int> % 4, <list>)", "inner(<int>)",
        "<function>(<int>)", "(<any>, <int>)[1]", "sum(box.count for box in <boxes>)",
        "next(<stream>, <int>)",
    ],
    "float": [
        "0.5", "(<float> + <int>)", "(<float> - <float>)", "(<int> / 4)", "(<float> * 0.5)",
        "(<float> % 2.5)", "(<float> if <bool> else <float>)", "max(<float>, <float>)",
    ],
    "bool": [
        "(<input> <order> <int>)", "(<input> <order> <digit>)", "(<int> <order> <int>)",
        "(<int> < <int> <= <int>)", "(<float> <order> <int>)", "(not <any>)", "(not <list>)",
        "(<bool> and <bool>)", "(<bool> or <bool>)", "(<bool> & <bool>)", "(<bool> | <bool>)",
        "(not <bool>)", "(<int> in <list>)", "(<int> in <dict>)", "(<list> is <list>)",
        "(<box> is <box>)", "(<any> is None)", "(<any> == <any>)", "isinstance(<any>, int)",
        "(<list> <order> <list>)", "(<pair> <order> <pair>)", "(<str> <order> <str>)", "True",
    ],
    "str": [
        "'ab'", "''", "str(<int>)", "(<str> + <str>)[:5]", "<str>[<int>:]", "<str>.upper()",
        "'{}:{}'.format(<int>, <bool>)", "(<str> if <bool> else <str>)",
    ],
    "pair": [
        "(<int>, <int>)", "divmod(<int>, 3)", "<pair>[::-1]", "(<pair> if <bool> else <pair>)",
    ],
    "list": [
        "[]", "[<int>]", "[<int>, <int>]", "(<list> + <list>)", "<list>[<int>:<int>]",
        "(<list> if <bool> else <list>)", "(<list> or <list>)", "list(<dict>)", "list(<pair>)",
        "[n + <int> for n in <list> if n != <int>]", "[n * n for n in <range>]", "<list>.copy()",
        "<box>.items", "(<rows> or [<list>])[0]", "([<int>] * (<int> % 3))",
        "<index>.setdefault(<str>, <list>)", "<index>.get(<str>, <list>)",
        "(<list>, <list>)[<bool>]", "relay(<int> % 3, <list>)", "list(<stream>)",
    ],
    "rows": ["[<list>, <list>]", "[<list> for n in <range>]", "(<rows> + [<list>])"],
    "dict": [
        "{}", "{1: <int>, 2: <int>}", "{<int>: <int>}", "{n: <int> for n in <list>}",
        "(<dict> if <bool> else <dict>)", "{**<dict>, 0: <int>}",
    ],
    "box": [
        "Box(<int>, <list>)", "Twice(<int>, <list>)", "(<box> if <bool> else <box>)",
        "(<boxes> or [<box>])[-1]", "relay(<int> % 3, <box>)",
    ],
    "boxes": ["[<box>, <box>]", "[<box> for n in <range>]", "(<boxes> + [<box>])", "<boxes>[1:]"],
    "bag": ["[<any>]", "[<any>, <any>]", "[<any> for n in <range>]", "<bag>[::-1]"],
    "index": ["{'ab': <list>}", "{<str>: <list>, '': <list>}", "dict(<index>)"],
    "function": [
        "abs", "inner", "<box>.bump", "counter(<int>)", "(<function> if <bool> else <function>)",
        "(lambda n: n + <int>)",
    ],
    "stream": [
        "iter(<list>)", "produce(<int>, <int>, <list>, <box>)", "(n + <int> for n in <range>)",
        "map(<function>, <stream>)", "(<stream> if <bool> else <stream>)",
    ],
    "any": [
        "None", "None", "<int>", "<float>", "<bool>", "<str>", "<pair>", "<list>", "<dict>",
        "(<any>, <int>)", "(<any> if <bool> else <any>)", "(<any> or <any>)", "<dict>.get(<int>)",
        "(<bag> or [None])[-1]", "<box>.extra", "relay(<int> % 3, <any>)", "(<list>, <any>)",
    ],
    "range": [
        "range(<digit>)", "range(<input>)", "range(<int> % 4)", "range(<int> % 5, -1, -2)",
        "range(20)",
    ],
}
SIMPLE_STATEMENTS = [
    *[f"<{kind}=> = <{kind}>" for kind in RULES if kind != "range"],
    "<int=> += <int>", "<int=> += 1", "<int=> -= 1", "<int=>, <int=> = <pair>",
    "xs, ys = ys, xs", "p, q = q, p", "<any=> = <any>", "<box>.count = <int>",
    "<list>.append(<int>)", "<list>.append(<int>)", "<list=> += <list>", "<list>.reverse()",
    "<list>.insert(<int>, <int>)", "if xs: xs[<int> % 2 - 1] = <int>", "if ys: <int=> = ys.pop()",
    "del <list>[<int>:]", "rows.append(<list>)", "<dict>[<int>] = <int>", "<dict>[<digit>] = <int>",
    "<dict>.pop(<int>, None)", "<dict>.setdefault(<int>, <int>)", "print(<any>)",
    "if isinstance(u, list): u.append(<int>)", "if isinstance(v, (int, float)): v += 1",
    "<box>.items = <list>", "<box>.extra = <any>", "<boxes>.append(<box>)", "<bag>.append(<any>)",
    "<index>[<str>] = <list>", "<function>(<int>)", "require(<bool> or <bool> or <bool>)",
]
COMPOUND_STATEMENTS = [
    "if <bool>:\n<block>",
    "if <bool>:\n<block>\nelse:\n<block>",
    "if <any>:\n<block>\nelif <bool>:\n<block>\nelse:\n<block>",
    "if <bool>:\n<block>\n    return <int>",
    "for j in <range>:\n<loop>",
    "for k in <range>:\n<loop>\nelse:\n<block>",
    "for k in <list>:\n<loop>",
    "for ys in <rows>:\n<loop>",
    "for q in <boxes>:\n<loop>",
    "for j in <stream>:\n<loop>",
    "for u in <bag>:\n<loop>",
    "with <box> as q:\n<block>",
    "for j, k in list(<dict>.items()):\n<loop>",
    "while i < <int> % 9:\n    i += 1\n<loop>",
    "while True:\n    k += 1\n    if k > <input>: break\n<loop>",
    "try:\n<risky>\nexcept <error>:\n<block>\nexcept (LookupError, ValueError):\n<block>",
    "try:\n<risky>\nexcept Exception as error:\n    print(type(error).__name__)\nelse:\n<block>",
    "try:\n<block>\nfinally:\n<block>",
]
JUMPS = ["if <bool>: break", "if <bool>: continue"]
RAISES = ["if <bool>: raise <error>(<int>)", "require(<bool>)", "<int=> = xs[<int>]"]
# fmt: on

LOCALS = """\
    global total, history, kept
    i, j, k, x, y, flag, text, pair = 0, a, 1, 1.5, b / 2, a < b, "t", (a, 2)
    ys, rows, table, other, q, u, v = [b, 1], [], {1: a}, {}, Box(0, []), None, 2
    boxes, bag, index, f, stream = [q], [], {"t": ys}, abs, iter(pair)"""
PROGRAM = f"""\
total = 0
history = [1]

class Box:
    def __init__(self, count, items):
        self.count, self.items, self.extra = count, items, None
    def bump(self, step):
        self.count += step
        return self.count
    def __enter__(self):
        return self
    def __exit__(self, kind, error, traceback):
        self.count += 1 if kind is None else 2
    def __repr__(self):
        return f"Box{{self.count, self.items, self.extra}}"

class Twice(Box):
    def bump(self, step):
        return super().bump(2 * step)

kept = Box(1, [])

def counter(count):
    def advance(step):
        nonlocal count
        count += step
        return count
    return advance

def relay(depth, value):
    return relay(depth - 1, value) if depth > 0 else value

def size(value):
    if value is None:
        return -1
    return int(value) if isinstance(value, (int, float)) else len(value)

def require(condition):
    if not condition:
        raise ValueError("required")

def descend(depth, trail):
    if depth <= 0:
        return len(trail)
    trail.append(depth)
    return descend(depth - 1, trail) + depth

def helper(a, b, xs, p):
{LOCALS}
    helper, inner, produce = lambda a, *rest: a, abs, lambda *rest: iter(rest[:2])
<block>
    return <int>

def produce(a, b, xs, p):
{LOCALS}
    inner, produce = abs, lambda *rest: iter(rest[:2])
    yield <int>
<block>
    for j in <range>:
        if <bool>: yield <int>

def case(a, b):
{LOCALS}
    xs, p = [], Box(a, [2])
    def inner(step):
        nonlocal i
        i += step
        return i + j
<block>
<block>
    print(<any>, <any>, <list>, <box>, <rows>, <bag>, <boxes>, <index>)
    return i, j, k, x, flag, text, pair, xs, ys, table, u, p.count, p.items, total, history

def main(a, b):
    return <calls>
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # Leaving out many rules lets the others meet each other more often.
        self.rules = {kind: self.some(rules) for kind, rules in RULES.items()}
        self.simple = self.some(SIMPLE_STATEMENTS)
        self.compound = self.some(COMPOUND_STATEMENTS)

    def some(self, rules):
        return self.random.sample(rules, self.random.randint(2, len(rules)))

    def expand(self, rule, nesting=0, depth=0, jumps=()):
        def fill(hole):
            kind, is_target = hole.groups()
            if kind in ("block", "loop", "risky"):
                return self.block(kind, nesting + 1, jumps)
            is_leaf = kind in LEAVES and (
                is_target or kind not in RULES or self.random.random() < 0.2 + 0.3 * depth
            )
            rules = LEAVES[kind] if is_leaf else self.rules[kind]
            return self.expand(self.random.choice(rules), depth=depth + 1)

        return re.sub(r"<([a-z]+)(=?)>", fill, rule)

    def block(self, kind, nesting, jumps):
        jumps = JUMPS if kind == "loop" else jumps
        rules = [
            self.random.choice(
                self.compound if self.random.random() < 0.9 - 0.3 * nesting else self.simple
            )
            for _ in range(self.random.randint(1, 3))
        ]
        exits = RAISES if kind == "risky" else jumps if self.random.random() < 0.4 else ()
        if exits:
            rules.insert(self.random.randint(0, len(rules)), self.random.choice(exits))
        return textwrap.indent(self.expand("\n".join(rules), nesting, jumps=jumps), "    ")


class Outcome(NamedTuple):
    printed: str
    result: str = ""  # As JSON, which tells 1 from 1.0 and from True.
    error: str = ""


class Budget:
    """Stops a program that runs long, or whose ints head for the 64 bits at which Braze wraps."""

    def __init__(self):
        self.lines = 3000

    def trace(self, frame, event, argument):
        self.lines -= 1
        lasting = [frame.f_globals.get(name) for name in ("total", "history", "kept")]
        state = repr([lasting, frame.f_locals])
        if self.lines < 0 or len(state) > 2000 or re.search(r"[ (\[-]\d{8}", state):
            self.lines = -1
            raise SystemExit
        return self.trace

    def trace_call(self, frame, event, argument):
        return self.trace if frame.f_code.co_name in ("case", "helper", "produce") else None


def as_json(value):
    if isinstance(value, dict):
        return {"dict": as_json(list(value.items()))}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def run_in_python(source):
    """None, if the program is over budget."""
    scope, budget, result, error = {}, Budget(), "", ""
    exec(source, scope)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        sys.settrace(budget.trace_call)
        try:
            result = json.dumps(as_json(scope["main"](*ARGUMENTS)))
        except BaseException as raised:
            error = type(raised).__name__
        finally:
            sys.settrace(None)
    return Outcome(printed.getvalue(), result, error) if budget.lines >= 0 else None


def run_in_braze(source, path):
    """None, if Braze says that it does not support the program."""
    path.write_text(source)
    command = [BRAZE, "run", path, *map(str, ARGUMENTS), "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    if done.returncode == 3:
        return None
    if done.returncode == 0:
        *printed, result = done.stdout.splitlines(keepends=True)
        return Outcome("".join(printed), json.dumps(json.loads(result)))
    raised = re.search(r"error: (\w+Error)", done.stderr) if done.returncode == 1 else None
    error = raised[1] if raised else f"status {done.returncode}: {done.stderr}"
    return Outcome(done.stdout, error=error)


class DifferentialTest(unittest.TestCase):
    def test_random_programs_do_what_they_do_in_cpython(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "program.py"
        tried = unsupported = 0
        for seed in SEEDS:
            source = Generator(seed).expand(PROGRAM)
            if (expected := run_in_python(source)) is None:
                continue
            tried += 1
            with self.subTest(seed=seed):
                actual = run_in_braze(source, path)
                unsupported += actual is None
                self.assertEqual(actual or expected, expected, f"for this program:\n{source}")
        self.assertGreater(tried, len(SEEDS) / 2)
        self.assertLessEqual(unsupported, MOST_UNSUPPORTED * tried)


if __name__ == "__main__":
    unittest.main()
