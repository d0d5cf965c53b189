"""Drives the braze command as a user would. $BRAZE names the executable."""

import json
import os
import pty
import struct
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
IDENTITY = "def f(x): return x"
os.environ["BRAZE_CACHE_DIR"] = "off"


def vector(*values):
    return {"dtype": "float32", "shape": [len(values)], "data": list(values)}


def save_vectors(path, vectors):
    table, data = {}, b""
    for name, values in vectors.items():
        offsets = [len(data), len(data) + 4 * len(values)]
        table[name] = {"dtype": "F32", "shape": [len(values)], "data_offsets": offsets}
        data += struct.pack(f"<{len(values)}f", *values)
    header = json.dumps(table).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def braze(self, *words, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run(
            [BRAZE, *words], cwd=self.folder, encoding="utf-8", timeout=120, **options
        )
        self.assertEqual(done.returncode, status, done.stderr)
        if status == 0:
            self.assertEqual(done.stderr, "")
        return done

    def program(self, source):
        (self.folder / "program.py").write_text(textwrap.dedent(source).strip() + "\n")
        return "program.py"

    def result(self, source, *words):
        printed = self.braze("run", self.program(source), *words, "--json").stdout
        return json.loads(printed.splitlines()[-1])


class Usage(CommandTest):
    def test_help_has_examples(self):
        self.assertIn("braze run model.py", self.braze("--help").stdout)
        self.assertIn("--seconds", self.braze("bench", "--help").stdout)
        self.assertRegex(self.braze("--version").stdout, r"^braze \d+\.\d+\.\d+\n$")

    def test_a_wrong_command_line_is_explained(self):
        run = ["run", self.program(IDENTITY)]
        for words, complaint in [
            ([], "a command is required"),
            (["frobnicate"], "'frobnicate' is no command"),
            (["run"], "PROGRAM"),
            ([*run, "--jsno"], "unknown option --jsno"),
            ([*run, "--threads", "0"], "--threads"),
            ([*run, "--device", "abacus"], "abacus"),
            ([*run, "hello"], "'\"hello\"'"),
            ([*run, "[1, 2"], "no Python literal"),
            ([*run, "f32[batch,4]"], "'batch'"),
            ([*run, "f32[-1]"], "'-1' is no size"),
            ([*run, "f33[1]"], "the dtypes are"),
            ([*run, "x.safetensors"], "x.safetensors:KEY"),
            ([*run, "x=1", "x=2"], "given twice"),
        ]:
            with self.subTest(words):
                message = self.braze(*words, status=2).stderr
                self.assertIn(complaint, message)
                self.assertIn("usage: braze", message)


class Arguments(CommandTest):
    def test_literals_arrive_whole(self):
        for text, value in [
            ("-3", -3),
            ("-.5", -0.5),
            ("[1, [2, 3]]", [1, [2, 3]]),
            ("[]", []),
            ("x='a=b.npy'", "a=b.npy"),
            ("1-2.5j", {"complex": [1.0, -2.5]}),
            ("{'k': None}", {"dict": [["k", None]]}),
        ]:
            with self.subTest(text):
                self.assertEqual(self.result(IDENTITY, text), value)

    def test_random_tensors_differ_from_each_other_but_not_between_runs(self):
        source = "def f(a, b, c): return a, b, c"
        words = ["f32[2, 3]", "f32[2,3]", "i64[50]"]
        a, b, c = self.result(source, *words)
        self.assertEqual((a["dtype"], a["shape"]), ("float32", [2, 3]))
        self.assertNotEqual(a, b)
        self.assertLessEqual(set(c["data"]), set(range(10)))
        self.assertEqual(self.result(source, *words), [a, b, c])

    def test_parameters_that_inputs_leave_take_the_arguments(self):
        save_vectors(self.folder / "in.safetensors", {"x": [1], "y": [2]})
        source = "def f(a, x, b, y, c=7, d=8): return a, x, b, y, c, d"
        self.assertEqual(
            self.result(source, "3", "--inputs", "in.safetensors", "4", "d=5"),
            [3, vector(1), 4, vector(2), 7, 5],
        )

    def test_a_keyword_only_parameter_stays_out_of_star_args(self):
        source = "def f(a, *rest, k): return a, rest, k"
        self.assertEqual(self.result(source, "1", "2", "k=3"), [1, [2], 3])

    def test_dotted_keys_build_lists_and_dicts(self):
        layers = {f"x.cache.{i}": [i] for i in range(11)}
        save_vectors(self.folder / "in.safetensors", layers | {"x.pos.1": [5]})
        cache, position = [vector(i) for i in range(11)], {"dict": [["1", vector(5)]]}
        self.assertEqual(
            self.result(IDENTITY, "--inputs", "in.safetensors"),
            {"dict": [["cache", cache], ["pos", position]]},
        )

    def test_other_languages_spellings_are_refused(self):
        for word, advice in [("false", "True, False or None"), ("f32[1,000]", "'000' is no size")]:
            self.assertIn(advice, self.braze("run", self.program(IDENTITY), word, status=2).stderr)

    def test_a_file_is_told_from_a_name_and_a_literal(self):
        self.braze("run", self.program(IDENTITY), "i32[2]", "--output", "lr=3.NPY")
        self.assertEqual(self.result(IDENTITY, "lr=3.NPY")["shape"], [2])
        (self.folder / "photo.jpg").touch()
        refused = self.braze("run", "program.py", "photo.jpg", status=2)
        self.assertIn(".npy or .safetensors", refused.stderr)

    def test_a_bad_file_is_named(self):
        save_vectors(self.folder / "in.safetensors", {"x": [1], "x.y": [2]})
        run = ["run", self.program(IDENTITY)]
        for words, complaint in [
            ([*run, "absent.npy"], "absent.npy"),
            ([*run, "in.safetensors:z"], "no tensor 'z'; it has x, x.y"),
            ([*run, "--inputs", "in.safetensors"], "'x.y'"),
            ([*run, "1", "--weights", "program.py"], "not a safetensors file"),
            (["run", "absent.py"], "absent.py"),
        ]:
            with self.subTest(words):
                self.assertIn(complaint, self.braze(*words, status=1).stderr)


class Run(CommandTest):
    def test_prints_as_python_would(self):
        program = self.program(IDENTITY)
        for text, printed in [("'a'", "a\n"), ("('a', 1.0)", "('a', 1.0)\n"), ("None", "")]:
            self.assertEqual(self.braze("run", program, text).stdout, printed)

    def test_prints_objects_as_python_would(self):
        source = """
            import dataclasses, enum, torch
            @dataclasses.dataclass
            class Output:
                scores: torch.Tensor
            class Mode(enum.Enum):
                FAST = 1
            def main(): return Output(torch.ones(1)), {3}, Mode.FAST, range(2)
        """
        expected = "(Output(scores=tensor([1.])), {3}, <Mode.FAST: 1>, range(0, 2))\n"
        self.assertEqual(self.braze("run", self.program(source)).stdout, expected)

    def test_json_has_a_line_of_its_own(self):
        program = self.program("def f(): print('so far', end='')")
        self.assertEqual(self.braze("run", program, "--json").stdout, "so far\nnull\n")

    def test_output_holds_the_tensors_depth_first(self):
        save_vectors(self.folder / "in.safetensors", {"a": [1, 2], "b": [3]})
        program = self.program("def f(a, b): return [{'k': b}, 7], a")
        run = ["run", program, "--inputs", "in.safetensors", "--output"]
        self.braze(*run, "out.safetensors")
        self.assertIn("the result has 2", self.braze(*run, "out.npy", status=1).stderr)

        self.assertEqual(self.result(IDENTITY, "out.safetensors:0"), vector(3))
        self.assertEqual(self.result(IDENTITY, "out.safetensors:1", "--output=a.npy"), vector(1, 2))
        self.assertEqual(self.result(IDENTITY, "a.npy"), vector(1, 2))

    def test_complex_tensors_pass_through_files(self):
        conjugate = "def f(z): return z.conj()"
        for name, written, read in [
            ("c64", "z.safetensors", "z.safetensors:0"),
            ("c64", "z.npy", "z.npy"),
            ("c128", "z.npy", "z.npy"),
        ]:
            z = self.result(IDENTITY, name + "[2,3]")
            mirrored = self.result(conjugate, name + "[2,3]", "--output", written)
            self.assertEqual(mirrored["data"], [[real, -imag] for real, imag in z["data"]])
            self.assertEqual(self.result(conjugate, read), z)
        run = ["run", self.program(IDENTITY), "c128[1]", "--output", "z.safetensors"]
        self.assertIn("no complex128", self.braze(*run, status=1).stderr)

    def test_weights_fill_the_module(self):
        save_vectors(self.folder / "weights.safetensors", {"scale": [2, 3]})
        source = """
            import torch

            class Net(torch.nn.Module):
                def __init__(self, width):
                    super().__init__()
                    self.scale = torch.nn.Parameter(torch.ones(width))

                def forward(self, x):
                    return self.scale * x
        """
        words = ["2", "--entry", "Net(2)", "--weights", "weights.safetensors"]
        self.assertEqual(self.result(source, *words), vector(4, 6))
        self.assertEqual(self.result(source, *words, "--reference"), vector(4, 6))

    def test_an_error_shows_its_line(self):
        program = self.program("def f(n):\n    return 1 // n")
        message = self.braze("run", program, "0", status=1).stderr
        self.assertRegex(message, r"^program\.py:2:\d+: error: ZeroDivisionError")
        self.assertIn("\n    return 1 // n\n", message)

    def test_errors_have_colour_on_a_terminal_unless_refused(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        for no_color in ["", "1"]:
            environment = os.environ | {"NO_COLOR": no_color}
            self.braze("run", "absent.so", status=1, stderr=terminal, env=environment)
            self.assertEqual(b"\x1b[" in os.read(screen, 4096), not no_color)

    def test_a_closed_pipe_is_an_error_and_no_signal(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for source in [IDENTITY, "def f(n):\n    while n > 0:\n        print(n)\n        n += 1"]:
            done = self.braze("run", self.program(source), "1", status=1, stdout=writer)
            self.assertIn("cannot write to standard output", done.stderr)

    def test_the_demo_settles(self):
        printed = self.braze("run", ROOT / "examples" / "demo.py", "f32[8,128]").stdout
        self.assertRegex(printed, r"^settled after \d+ steps\ntensor\(\[(\d, ){7}\d\]\)\n$")


class Imports(CommandTest):
    def test_a_file_beside_the_program_comes_first_for_the_program_alone(self):
        (self.folder / "typing.py").write_text("NAME = 'mine'\n")
        source = """
            import typing
            import torch
            def f(): return typing.NAME, torch.ones(1).item()
        """
        self.assertEqual(self.result(source), ["mine", 1.0])

    def test_a_file_that_stops_gives_its_functions_but_not_its_models(self):
        (self.folder / "library.py").write_text(
            "import torch, absent\n"
            "def twice(n): return 2 * n\n"
            "layer = torch.nn.Linear(1, 1)\n"
            "absent.load(layer)\n"
        )
        source = """
            from library import layer, twice
            def main(uses_layer): return layer.bias if uses_layer else twice(2)
        """
        self.assertEqual(self.result(source, "False"), 4)
        refused = self.braze("run", "program.py", "True", status=3)
        self.assertIn("the module 'absent' is not supported yet", refused.stderr)

    def test_the_environment_is_read(self):
        program = self.program("import os\ndef f(): return os.environ['BRAZE_TEST_WIDTH']")
        done = self.braze("run", program, env=os.environ | {"BRAZE_TEST_WIDTH": "7"})
        self.assertEqual(done.stdout, "7\n")


class Bench(CommandTest):
    def test_reports_figures_and_prints_only_once(self):
        program = self.program("def f(x):\n    print('called')\n    return x + 1")
        bench = ["bench", program, "f32[64]", "--seconds", "0.01"]
        printed, line = self.braze(*bench, "--json").stdout.splitlines()
        figures = json.loads(line)
        self.assertEqual(printed, "called")
        self.assertTrue(0 < figures["min_ms"] <= figures["median_ms"])
        self.assertGreater(figures["first_call_ms"], 0)
        self.assertGreaterEqual(figures["calls"], 3)
        self.assertEqual((figures["kernels"], figures["compiled"]), (1, 1))
        self.assertIn("median", self.braze(*bench).stdout)

    def test_every_call_gets_the_same_arguments(self):
        save_vectors(self.folder / "in.safetensors", {"x": [1]})
        for source, argument in [
            ("def f(x):\n    assert x.item() == 1\n    x.add_(1)", "in.safetensors:x"),
            ("def f(x):\n    assert len(x) == 1\n    x.append(2)", "[1]"),
        ]:
            self.braze("bench", self.program(source), argument, "--seconds", "0.01")


class InspectAndCheck(CommandTest):
    def test_every_stage_shows_something_else(self):
        inspect = ["inspect", self.program("def scale(image): return image * 2 + 1")]
        self.assertIn("image", self.braze(*inspect).stdout)
        stages = ["ast", "source", "ir", "optimized", "loops", "llvm", "asm", "bytecode"]
        texts = {s: self.braze(*inspect, "f32[64]", "--stage", s).stdout for s in stages}
        self.assertEqual(len(set(texts.values())), len(stages))
        self.assertEqual(texts["optimized"].count("= launch "), 1)

    def test_check_does_not_run_the_entry(self):
        program = self.program("def f(x):\n    print('ran')\n    return x + 1")
        self.assertEqual(self.braze("check", program, "f32[4]").stdout, "")

    def test_check_tells_faults_from_what_is_unsupported(self):
        program = self.program("def f(a, b): return a @ b")
        self.braze("check", program, "f32[2,3]", "f32[4,5]", status=1)
        program = self.program("import torch\ndef f(x): return torch.autograd.grad(x, x)")
        self.assertIn("program.py:2:", self.braze("check", program, "f32[4]", status=3).stderr)


if __name__ == "__main__":
    unittest.main()
