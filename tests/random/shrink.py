"""Makes a program smaller for as long as it goes on failing."""

import ast
import itertools
from dataclasses import replace

import torch
from program import INVALID, NAME
from watch import Watch


def with_body(program, tree):
    return replace(program, body=ast.unparse(tree)).pruned()


def fewer_calls(program):
    for i in reversed(range(len(program.calls) if len(program.calls) > 1 else 0)):
        yield replace(program, calls=program.calls[:i] + program.calls[i + 1 :])


def earlier_ends(program):
    """Stops after some statement, and returns only a variable that it mentions."""
    *statements, end = map(ast.unparse, ast.parse(program.body).body)
    for count, last in enumerate(statements, 1):
        names = NAME.findall(last if count < len(statements) else f"{last} {end}")
        for name in dict.fromkeys(name for name in names if name[0] in "vx"):
            body = "\n".join([*statements[:count], f"return [{name}]"])
            if len(body) < len(program.body):
                yield replace(program, body=body).pruned()


def fewer_items(program):
    """Leaves out a result or a statement, or puts a block in the place of its loop or branch."""

    def lists_in(tree):
        blocks = (
            getattr(node, part, None) for node in ast.walk(tree) for part in ("body", "orelse")
        )
        return [tree.body[-1].value.elts, *(block for block in blocks if isinstance(block, list))]

    for which, items in enumerate(lists_in(ast.parse(program.body))):
        for i in reversed(range(len(items))):
            if isinstance(items[i], ast.Return):
                continue
            blocks = (getattr(items[i], part, None) for part in ("body", "orelse"))
            for replacement in [
                [],
                *(block for block in blocks if isinstance(block, list) and block),
            ]:
                tree = ast.parse(program.body)
                lists_in(tree)[which][i : i + 1] = replacement
                yield with_body(program, tree)


def given_values(program):
    """Passes a variable's value as an argument, so that what computed it can go."""
    statements = ast.parse(program.body).body
    for i, statement in reversed(list(enumerate(statements))):
        if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
            continue
        name = statement.targets[0].id
        start = "\n".join([*map(ast.unparse, statements[: i + 1]), f"return [{name}.clone()]"])
        try:
            outcomes = replace(program, body=start).run(Watch())
        except (*INVALID, AttributeError):
            continue
        pairs = zip(program.calls, outcomes, strict=True)
        calls = [call | {name: outcome[0].resolve_conj()} for call, outcome in pairs]
        if all(torch.is_tensor(call[name]) for call in calls):
            rest = ast.Module(statements[:i] + statements[i + 1 :], [])
            yield with_body(replace(program, calls=calls), rest)


def shorter_expressions(program):
    """Takes the outermost method or subscript off an assignment's value."""
    for i, node in enumerate(ast.walk(ast.parse(program.body))):
        if isinstance(node, ast.Assign):
            outer = node.value.func if isinstance(node.value, ast.Call) else node.value
            if isinstance(outer, ast.Attribute | ast.Subscript) and NAME.search(ast.unparse(outer)):
                tree = ast.parse(program.body)
                next(itertools.islice(ast.walk(tree), i, None)).value = outer.value
                yield with_body(program, tree)


def shrunk(program, fails):
    steps = (fewer_calls, earlier_ends, fewer_items, given_values, shorter_expressions)
    while True:
        before = program
        for step in steps:
            # After a success, the candidates that came before it are not worth another try yet.
            tried = 0
            while candidate := next(itertools.islice(step(program), tried, None), None):
                if fails(candidate):
                    program = candidate
                else:
                    tried += 1
        if program is before:
            return program
