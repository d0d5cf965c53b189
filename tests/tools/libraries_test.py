"""The code and the errors of operators, as the command shows them. $BRAZE names it."""

import re
import unittest

from command_test import CommandTest

PROGRAM = """
    import torch
    ops = torch.ops.quantized
    weight = torch.quantize_per_tensor(torch.randn(64, 256), 0.03, 1, torch.qint8)
    packed = ops.linear_prepack(weight)

    def linear(x):
        return ops.linear_dynamic(x, packed)

    def layer_norm(x):
        q = torch._make_per_tensor_quantized_tensor(x, 0.1, 3)
        return ops.layer_norm(q, [768], None, None, 1e-5, 0.1, 0).int_repr()
"""


class Quantization(CommandTest):
    def stage(self, stage, entry, argument):
        words = self.program(PROGRAM), argument, "--entry", entry, "--stage", stage
        return self.braze("inspect", *words).stdout

    def test_layer_norm_sums_vectors_of_integers(self):
        loops = self.stage("loops", "layer_norm", "u8[4,768]")
        first_pass = loops[: loops.index("f64(")]
        self.assertRegex(first_pass, r"= i32\(%\d+\)")
        self.assertEqual(len(re.findall(r"= sum\[i\d+ < \d+\]", first_pass)), 2)
        self.assertNotIn("f32", first_pass)
        self.assertRegex(self.stage("llvm", "layer_norm", "u8[4,768]"), r"mul( \w+)* <\d+ x i32>")

    def test_weights_stay_bytes(self):
        for rows in 1, 32:
            graph = self.stage("optimized", "linear", f"f32[{rows},256]")
            self.assertRegex(graph, r"constant .*: i8 x 16384")
            self.assertNotRegex(graph, r"constant .*: f32 x \d{4}")

    def test_other_operators_never_see_the_integers(self):
        for use in "q.sum()", "torch.exp(q)", "x + q", "torch.add(x, q)", "torch.cat([q, q])", "q":
            source = f"""
                import torch
                def f(x):
                    q = torch.quantize_per_tensor(x, 0.1, 0, torch.qint8)
                    return {use}
            """
            done = self.braze("run", self.program(source), "f32[3]", status=3)
            self.assertIn("quantised tensor", done.stderr)


class WrongArguments(CommandTest):
    def test_the_error_has_the_line_and_what_was_seen(self):
        for call, seen in {
            "torch.searchsorted(x, x.t())": "[2, 3] for values of shape [3, 2]",
            "x.bincount()": "torch.float32 of shape [2, 3]",
            "x.topk(4)": "k = 4 is out of range for 3",
            "F.binary_cross_entropy_with_logits(x, x[0])": "[2, 3], but got [3]",
            "F.adaptive_max_pool2d(x, 1)": "shape [2, 3]",
            "torch.ops.torchvision.nms(x, x[0], 0.5)": "[2, 3] and [3]",
            "torch.quantize_per_tensor(x.double(), 0.1, 0, torch.qint8)": "torch.float64",
        }.items():
            source = f"import torch\nimport torch.nn.functional as F\ndef f(x): return {call}"
            error = self.braze("run", self.program(source), "f32[2,3]", status=1).stderr
            self.assertTrue(error.startswith("program.py:3:"), error)
            self.assertIn(seen, error)


class Torchvision(CommandTest):
    def test_a_folder_beside_the_program_takes_its_place(self):
        (self.folder / "torchvision").mkdir()
        (self.folder / "torchvision" / "ops.py").write_text("def nms(): return 'own'\n")
        self.assertEqual(
            self.result("import torchvision.ops\nf = torchvision.ops.nms\nmain = f"), "own"
        )


if __name__ == "__main__":
    unittest.main()
