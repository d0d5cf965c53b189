"""Checks that what the prelude imports exists. To a user, a slip would only look unsupported.

scripts/oracle tests/frontend/prelude_imports_test.py
"""

import ast
import functools
import unittest
from pathlib import Path

PRELUDE = Path(__file__).parents[2] / "frontend" / "prelude"


def file_of(module):
    path = PRELUDE.joinpath(*module)
    choices = (path.with_suffix(".py"), path.with_suffix(".pyi"), path / "__init__.py")
    return next(filter(Path.exists, choices), None)


@functools.cache
def names_in(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    return names


def may_have(module, name):
    if name == "*" or file_of([*module, name]):
        return True
    file = file_of(module)
    return file is not None and not names_in(file).isdisjoint({name, "*", "__getattr__"})


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            package = file.relative_to(PRELUDE).parts[: -node.level]
            module = [*package, *(node.module.split(".") if node.module else [])]
            yield from ((module, alias.name) for alias in node.names)


class ImportsTest(unittest.TestCase):
    def test_each_imported_name_exists(self):
        missing = [
            f"{file.relative_to(PRELUDE)}: {'.'.join(module)}.{name}"
            for file in sorted(PRELUDE.rglob("*.py"))
            for module, name in imports_of(file)
            if not may_have(module, name)
        ]
        self.assertEqual(missing, [])


if __name__ == "__main__":
    unittest.main()
