"""The judge must see small errors, forgive only what rounding explains, and let programs through.

scripts/oracle tests/random/judge_test.py
"""

import collections
import unittest

import layers
import operations
import torch
from draws import Draws
from holes import Holes
from judge import Judge
from program import Program, Unfit
from shrink import shrunk
from watch import Watch
from writer import Writer

GRID = torch.arange(-12, 12).reshape(4, 6) / 4
NORMAL = torch.randn(4, 600, generator=torch.Generator().manual_seed(0))


def program_of(body, x):
    return Program(0, body, {}, [{"x0": x}])


def accepts(expression, x, got):
    judge = Judge(program_of(f"return [{expression}]", x))
    return judge.difference([[got, x]], collections.Counter()) is None


def one_ulp_off(x):
    x = x.clone()
    x.view(-1)[-1] = x.view(-1)[-1].nextafter(torch.tensor(torch.inf))
    return x


def can_be_written(template, is_write):
    def rule(writer):
        draws = writer.draws
        dtype = draws.choice((torch.float32, torch.int32, torch.complex64))
        x = writer.fresh([draws.fixed(4)] * draws.randint(2, 4), dtype, constant=0)
        writer.do(Holes(writer, x).fill(template if is_write else f"v9 = {template}"))

    return any(Writer(Draws(seed)).attempt(rule) for seed in range(100))


class JudgeTest(unittest.TestCase):
    def test_what_is_exact_must_be_equal(self):
        for expression, x in (("x0 * 0.3 + x0", NORMAL), ("x0 @ x0.t()", GRID)):
            right = eval(expression, {"x0": x})
            self.assertTrue(accepts(expression, x, right))
            self.assertFalse(accepts(expression, x, one_ulp_off(right)))

    def test_a_sum_may_take_any_order_but_lose_no_term(self):
        ordered = sum(NORMAL.sort().values.unbind(1))
        self.assertTrue(accepts("x0.sum(1)", NORMAL, ordered))
        self.assertFalse(accepts("x0.sum(1)", NORMAL, NORMAL[:, 1:].sum(1)))

    def test_a_function_may_be_off_by_a_few_ulp(self):
        self.assertTrue(accepts("x0.tanh()", NORMAL, NORMAL.tanh() * (1 + 5e-7)))
        self.assertFalse(accepts("x0.tanh()", NORMAL, NORMAL.tanh() * (1 + 1e-5)))

    def test_a_nan_is_neither_a_number_nor_an_infinity(self):
        x = torch.tensor([torch.inf, 1])
        self.assertFalse(accepts("x0.exp()", x, torch.tensor([torch.nan, torch.e])))
        self.assertFalse(accepts("x0.exp()", x, torch.tensor([torch.inf, torch.nan])))

    def test_an_argument_must_be_left_as_pytorch_leaves_it(self):
        judge = Judge(program_of("x0[0] += 1\nreturn []", GRID))
        self.assertIn("x0: 6 of 24", judge.difference([[GRID]], collections.Counter()))

    def test_a_program_without_one_answer_is_unfit(self):
        for body in (
            "x0.tanh().floor()",
            "x0[0].tanh_(); x0.argmax()",
            "x0[:, 1:] += x0[:, :-1]",
            "(x0 * 1e3).to(torch.int8)",
        ):
            with self.subTest(body), self.assertRaises(Unfit):
                Judge(program_of(f"{body}\nreturn []", GRID))

    def test_no_template_is_always_taken_back(self):
        tables = [table for name, table in vars(operations).items() if name.isupper()]
        writes = operations.templates_in(operations.WRITES)
        templates = [each for table in tables for each in operations.templates_in(table)]
        templates += layers.EPILOGUES + layers.IMAGE_OPERATIONS
        self.assertEqual([x for x in templates if not can_be_written(x, x in writes)], [])

    def test_shrinking_keeps_only_what_fails(self):
        def fails(program):
            try:
                outcome = program.run(Watch())[0]
            except (NameError, AttributeError, SyntaxError, TypeError):
                return False
            return "flip" in program.body and len(outcome) > len(program.calls[0])

        body = "v1 = x0 + 1\nv2 = v1.relu()\nfor i3 in range(2):\n    v2 = v2.flip(0)\nv4 = -v2\n"
        small = shrunk(program_of(f"{body}return [v1, v4]", GRID), fails)
        self.assertEqual(len(small.body.splitlines()), 2, small.body)


if __name__ == "__main__":
    unittest.main()
