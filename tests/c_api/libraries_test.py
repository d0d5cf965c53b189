"""Calls compiled libraries from C, and through the command. $BRAZE and $LIBBRAZE are Braze's."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
EXAMPLES = ROOT / "examples" / "c"
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
LIBBRAZE = Path(os.environ.get("LIBBRAZE", ROOT / "build" / "libbraze.so")).resolve()
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
METHODS = ["model", "shapes", "write", "swap", "keep", "recall", "speak"]
VECTORS = ["f32[4]", "f32[4]"]


class LibraryTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    @classmethod
    def execute(cls, *words, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run(words, cwd=cls.folder, timeout=300, **options)
        assert done.returncode == status, (words, done.returncode, done.stderr.decode())
        return ((done.stdout or b"") + done.stderr).decode()

    def build(self, sources, *flags):
        self.execute("cc", *STRICT, "-I.", *sources, *flags, "-Wl,-rpath,$ORIGIN", "-o", "program")
        return "./program"


class Calls(LibraryTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        entries = [word for name in METHODS for word in ["--entry", name, *VECTORS]]
        cls.execute(BRAZE, "compile", HERE / "calls.py", *entries, "-o", "libmodel.so")

    def test_c_calls_it_as_it_does_the_compiler(self):
        self.execute(self.build([HERE / "calls_test.c"], "-DCOMPILED", "libmodel.so"), "unused")

    def test_the_command_shows_what_it_does_from_source(self):
        negative = self.folder / "negative.safetensors"
        table = json.dumps({"x": {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]}}).encode()
        negative.write_bytes(
            struct.pack("<Q", len(table)) + table + struct.pack("<4f", -1, 0, 0, 0)
        )
        for method, words, status in [
            ("shapes", VECTORS, 0),
            ("shapes", [*VECTORS, "--json"], 3),
            ("swap", ["y=f32[4]", "f32[4]", "--json"], 0),
            ("speak", [*VECTORS, "--json"], 0),
            ("keep", ["--inputs", negative, "f32[4]"], 1),
        ]:
            with self.subTest(method):
                source = [HERE / "calls.py", "--entry", f"model.{method}"]
                self.assertEqual(
                    self.execute(
                        BRAZE, "run", "libmodel.so", "--entry", method, *words, status=status
                    ),
                    self.execute(BRAZE, "run", *source, *words, status=status),
                )

    def test_bench_and_inspect_take_it_under_any_name(self):
        shutil.copy(self.folder / "libmodel.so", self.folder / "other.so")
        words = ["other.so", *VECTORS, "--seconds", "0", "--json"]
        figures = json.loads(self.execute(BRAZE, "bench", *words))
        self.assertEqual((figures["kernels"], figures["compiled"]), (1, 0))
        self.assertIn("\nswap(x: f32[4], y: f32[4])\n", self.execute(BRAZE, "inspect", "other.so"))

    def test_the_command_refuses_what_it_was_not_compiled_for(self):
        for words, status, complaint in [
            (["run", "f32[5]", "f32[5]"], 1, "not compiled for (f32[5], f32[5])"),
            (["run", "--entry", "absent"], 1, "'absent' was not compiled"),
            (["run", "--device", "cuda"], 1, "compiled for the CPU"),
            (["run", "--weights", "w.safetensors"], 2, "compiled already"),
            (["inspect", "--stage", "ir"], 2, "needs its source"),
            (["check"], 2, "needs its source"),
        ]:
            with self.subTest(words):
                output = self.execute(BRAZE, words[0], "libmodel.so", *words[1:], status=status)
                self.assertIn(complaint, output)

    def test_the_command_loads_nothing_else(self):
        whole = (self.folder / "libmodel.so").read_bytes()
        (self.folder / "cut.so").write_bytes(whole[: len(whole) // 2])
        (self.folder / "text.so").write_text("def f(): pass")
        (self.folder / "model.bin").write_bytes(whole)
        for name, code in [
            ("foreign.so", "__attribute__((constructor)) void f(void) { __builtin_trap(); }"),
            ("later.so", "unsigned later_braze_abi(void) { return 999; }"),
        ]:
            self.execute("cc", "-shared", "-xc", "-", "-o", name, input=code.encode())
        for name, complaint in [
            ("absent.so", "No such file"),
            ("cut.so", "cut short"),
            ("text.so", "no shared library"),
            ("foreign.so", "did not write it"),
            ("later.so", "version 999"),
            ("model.bin", "model.bin"),
        ]:
            with self.subTest(name):
                self.assertIn(complaint, self.execute(BRAZE, "run", name, *VECTORS, status=1))


class Examples(LibraryTest):
    def test_a_stream_is_steady(self):
        self.execute(
            BRAZE, "compile", EXAMPLES / "detector.py", "f32[1,512]", "-o", "libdetector.so"
        )
        samples = struct.pack("<512f", *(i % 7 for i in range(512))) * 3
        output = self.execute(self.build([EXAMPLES / "stream.c"], "libdetector.so"), input=samples)
        self.assertEqual(len({float(line) for line in output.split()}), 3)

        (self.folder / "model.h").write_text('#include "detector.h"\n')
        sources = [HERE / "steady_test.c", HERE / "counting.c"]
        flags = ["-DCOMPILED", "-Dmodel_load=detector_load", "libdetector.so"]
        self.execute(self.build(sources, *flags), "unused")

    def test_a_single_call(self):
        self.execute(
            BRAZE, "compile", EXAMPLES / "ranking.py", "f32[n]", "2", "-o", "libranking.so"
        )
        program = self.build([EXAMPLES / "rank.c"], "libranking.so")
        self.assertEqual(self.execute(program, "0.5", "2", "-1", "1"), "1: 0.609\n3: 0.224\n")
        self.assertIn("ranking.py:8:", self.execute(program, "1", status=1))

    def test_any_text_stays_text_in_the_header(self):
        text = repr("*/ #error /* ??/\n\u202e \\")
        (self.folder / "odd.py").write_text("def f(text, more):\n  return text + more")
        entry = f"lambda text: f(text, {text})"
        self.execute(BRAZE, "compile", "odd.py", "--entry", entry, text, "-o", "libodd.so")
        self.execute("cc", *STRICT, "-fsyntax-only", "-include", "odd.h", "-xc", "odd.h")
        self.execute("c++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc++", "odd.h")


class Together(LibraryTest):
    def test_libraries_and_the_compiler_share_a_process(self):
        (self.folder / "f.py").write_text("def f(x): return x + 1")
        for name in ["libshared.so", "libfixed.a", "libplugin.so"]:
            self.execute(BRAZE, "compile", "f.py", "f32[n]", "-o", name)
        compiler = [f"-I{ROOT / 'include'}", LIBBRAZE, f"-Wl,-rpath,{LIBBRAZE.parent}"]
        libraries = ["libshared.so", "libfixed.a", *compiler, "-lm"]
        self.execute(self.build([HERE / "together_test.c"], *libraries))


if __name__ == "__main__":
    unittest.main()
