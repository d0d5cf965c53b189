"""Programs in which the generator has found faults, shrunk.

scripts/oracle tests/random/found_test.py [BUILD]
"""

import collections
import sys
import textwrap
import unittest
from pathlib import Path

import torch
from judge import Judge
from program import Program
from programs_test import set_up_pytorch
from runner import STRETCH, Runner

GUARDED = STRETCH  # A seed whose program runs between guard pages.
BUILD = Path(sys.argv.pop(1)) if sys.argv[1:] else Path(__file__).parents[2] / "build"


def ramp(*sizes, dtype=torch.float32):
    return (torch.arange(torch.Size(sizes).numel()) % 7 - 3).to(dtype).reshape(sizes)


class FoundTest(unittest.TestCase):
    def setUp(self):
        self.runner = Runner(BUILD)
        self.addCleanup(self.runner.close)

    def check(self, body, *calls, weights=None, way="optimised"):
        judge = Judge(Program(GUARDED, textwrap.dedent(body).strip(), weights or {}, list(calls)))
        outcomes = self.runner.run(judge.program, way)
        self.assertIsNone(judge.difference(outcomes, collections.Counter()))

    def test_a_library_takes_an_example_that_has_an_offset_or_idle_strides(self):
        call = {"x0": ramp(9)[1:], "x1": ramp(8, 1).t()}
        self.check("return [x0 + x1]", call, way="library")

    def test_a_method_of_a_tensor_of_unknown_rank_takes_a_list(self):
        body = """
            for i1 in range(k0):
                x0 = x0[None]
            return [x0.permute([2, 0, 1]), x0.sum(dim=[0, 2]), x0.reshape([3, -1])]
        """
        self.check(body, {"k0": 1, "x0": ramp(2, 3)})

    def test_causal_attention_of_any_number_of_queries_to_a_few_keys_compiles(self):
        calls = [{"x0": ramp(1, count, 64), "x1": ramp(1, 8, 64)} for count in (49, 28)]
        self.check("return [F.scaled_dot_product_attention(x0, x1, x1, is_causal=True)]", *calls)

    def test_an_empty_result_is_not_written_to(self):
        self.check("return [x0 * 1j]", {"x0": ramp(3, 0, 5, 32, dtype=torch.complex128)})

    def test_a_sliced_product_of_any_number_of_rows_has_bounded_scratch(self):
        weights = {"w0": ramp(16, 32, 3, 3, dtype=torch.int8), "w1": ramp(16, 1, 1, 1)}
        calls = [{"x0": ramp(1, 32, 5, width)} for width in (3, 5)]
        body = "return [F.conv2d(x0, self.w0.to(torch.float32) * self.w1, padding=1)]"
        self.check(body, *calls, weights=weights)

    def test_a_result_follows_the_order_of_strides_that_change(self):
        wholes = [ramp(17, 2, 8, 2, width) for width in (12, 19, 5)]
        calls = [{"x0": x.permute(1, 2, 0, 3, 4)[:, :, :, 1]} for x in wholes]
        self.check("v1 = x0 * 2\nv1.flatten().fill_(0)\nreturn [v1, v1.stride(0)]", *calls)

    def test_an_int_of_a_library_decides_whether_a_write_goes_through_a_view(self):
        calls = [{"k0": k, "x0": ramp(7, 24)} for k in (1, 4)]
        self.check("x0[:, : 24 - k0 % 2].flatten().zero_()\nreturn []", *calls, way="library")


if __name__ == "__main__":
    set_up_pytorch()
    unittest.main()
