"""Profiles, traces, names for perf, and the progress line. $BRAZE names the command."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import unittest
from pathlib import Path

from command_test import BRAZE, CommandTest

PRODUCT_AND_SORT = """
    import torch
    def product(a, b):
        return (a @ b).relu()
    def main(a, b):
        return product(a, b).sort().values
"""
OPERANDS = "f32[96,128]", "f32[128,64]"


class Profile(CommandTest):
    def bench(self, source, *words, **options):
        return self.braze("bench", self.program(source), *words, "--seconds", "0", **options).stdout

    def rows(self, source, *words):
        figures = json.loads(self.bench(source, *words, "--profile", "--json"))
        profile = figures["profile"]
        self.assertEqual(sum(row["calls"] for row in profile["rows"]), figures["kernels"])
        shares = [row["share"] for row in profile["rows"]]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertAlmostEqual(sum(shares) + profile["interpreter_ms"] / profile["mean_ms"], 1, 4)
        return profile["rows"]

    def test_a_launch_counts_once_on_any_number_of_threads(self):
        for threads in "1", "3":
            rows = self.rows(PRODUCT_AND_SORT, *OPERANDS, "--threads", threads)
            [product] = [row for row in rows if "matmul" in row["name"]]
            self.assertEqual((product["kind"], product["calls"]), ("kernel", 1))
            self.assertEqual(product["flops"], 96 * 64 * (2 * 128 + 1))
            self.assertEqual(product["bytes"], 4 * (96 * 128 + 128 * 64 + 96 * 64))
            lines = [{"file": "program.py", "line": line} for line in (3, 5)]
            self.assertEqual(product["source"], lines)
            [sort] = [row for row in rows if row["kind"] == "routine"]
            self.assertIn("sort", sort["name"])
            self.assertEqual((sort["source"], sort["flops"]), (lines[1:], 0))

    def test_sizes_are_those_of_each_launch(self):
        source = """
            def f(x, n: int):
                kept = []
                for i in range(2, n):
                    kept.append(x[:i].exp())
                return kept
        """
        [row] = self.rows(source, "f32[100]", "50")
        elements = sum(range(2, 50))
        self.assertEqual((row["calls"], row["flops"], row["bytes"]), (48, elements, 8 * elements))

    def test_code_that_is_chosen_at_run_time_has_its_lines(self):
        source = """
            def fibonacci(n: int, x):
                if n < 2:
                    return x
                return fibonacci(n - 1, x) + fibonacci(n - 2, x)
        """
        rows = self.rows(source, "6", "f32[9]")
        self.assertEqual(sum(row["calls"] for row in rows), 12)
        self.assertEqual({row["source"][0]["line"] for row in rows}, {4})

    def test_overlapping_windows_are_read_once(self):
        [row] = self.rows("def f(x): return x[1:] - x[:-1]", "f32[100]")
        self.assertEqual((row["flops"], row["bytes"]), (99, 4 * (100 + 99)))

    def test_every_call_gets_the_same_arguments(self):
        self.assertEqual(self.rows("def f(x):\n    assert len(x) == 1\n    x.append(2)", "[1]"), [])

    def test_the_table_follows_the_figures(self):
        self.assertNotIn("GFLOP/s", self.bench(PRODUCT_AND_SORT, *OPERANDS))
        table = self.bench(PRODUCT_AND_SORT, *OPERANDS, "--profile")
        self.assertRegex(table, r"(?s)median.*share +time +calls +GFLOP/s +GB/s +name +source\n")
        self.assertRegex(table, r"% .*s +1 +[\d.]+ +[\d.]+ +matmul\w* +program.py:3 < 5\n")
        self.assertRegex(table, r"% .* the interpreter\n100.0% ")

    def test_a_trace_holds_one_call_in_order(self):
        self.bench(PRODUCT_AND_SORT, *OPERANDS, "--trace", "call.json")
        call, *events = json.loads((self.folder / "call.json").read_text())["traceEvents"]
        self.assertEqual({event["ph"] for event in [call, *events]}, {"X"})
        [product] = [event for event in events if "matmul" in event["name"]]
        [sort] = [event for event in events if event["cat"] == "routine"]
        self.assertEqual(product["args"], {"source": "program.py:3 < program.py:5"})
        self.assertTrue(call["ts"] <= product["ts"] <= sort["ts"] <= call["dur"])

    def test_a_trace_that_cannot_be_written_is_an_error(self):
        words = self.program("def f(): pass"), "--seconds", "0", "--trace", "absent/call.json"
        self.assertIn("absent/call.json", self.braze("bench", *words, status=1).stderr)

    def test_kernels_are_named_for_perf_only_when_asked(self):
        words = [BRAZE, "bench", self.program("def f(x): return x.exp()"), "f32[9]", "--seconds=0"]
        for option, lines in ("--profile", ""), ("--perf-map", r"\w+ \w+ exp program.py:1\n"):
            with subprocess.Popen([*words, option], cwd=self.folder, stdout=subprocess.PIPE) as run:
                run.communicate()
            self.assertEqual(run.returncode, 0)
            path = Path(f"/tmp/perf-{run.pid}.map")
            self.addCleanup(path.unlink, missing_ok=True)
            self.assertRegex(path.read_text() if path.exists() else "", rf"\A{lines}\Z")

    def test_a_gpu_and_a_library_are_refused(self):
        program = self.program("def f(): pass")
        for option in "--profile", "--trace=call.json", "--perf-map":
            done = self.braze("bench", program, option, "--device", "cuda", status=3)
            self.assertIn("on a GPU is not supported", done.stderr)
            done = self.braze("bench", "libmodel.so", option, status=3)
            self.assertIn("of a compiled library is not supported", done.stderr)


class Progress(CommandTest):
    def test_the_line_comes_below_the_prints_and_goes(self):
        # The linker waits until the line has been seen, so that no speed matters.
        linker = self.folder / "cc"
        os.mkfifo(self.folder / "gate")
        linker.write_text(f'#!/bin/sh\nread _ < "$GATE"\nexec {shutil.which("cc")} "$@"\n')
        linker.chmod(0o755)
        gate = os.open(self.folder / "gate", os.O_RDWR)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, gate)
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        program = self.program("print('loaded')\ndef f(n: int): return n + 1")
        path = f"{self.folder}:{os.environ['PATH']}"
        with subprocess.Popen(
            [BRAZE, "compile", program, "1", "-o", "libf.so"],
            cwd=self.folder,
            env=os.environ | {"TERM": "xterm", "PATH": path, "GATE": str(self.folder / "gate")},
            stdout=terminal,
            stderr=terminal,
        ) as run:
            seen = b""
            while not re.search(b"(?s)loaded.*compiling", seen) and is_ready(screen, 60):
                seen += os.read(screen, 4096)
            os.write(gate, b"\n" * 100)
        self.assertEqual(run.returncode, 0)
        while is_ready(screen, 0):
            seen += os.read(screen, 4096)
        self.assertRegex(seen, rb"loaded\r\n\r\x1b\[Kcompiling, \d+ s")
        self.assertEqual(re.sub(rb"[^\n]*\r\x1b\[K", b"", seen), b"loaded\r\n")


def is_ready(file, seconds):
    return bool(select.select([file], [], [], seconds)[0])


if __name__ == "__main__":
    unittest.main()
