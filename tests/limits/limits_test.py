"""What is oversized or damaged is refused in words, within 8 GB and 10 s."""

import json
import os
import signal
import struct
import unittest
import zipfile

from support import ROOT, LimitsTest

MIB = 1 << 20


class Programs(LimitsTest):
    def refuses(self, source, complaint, *words):
        with self.subTest(source[:80]):
            self.assertIn(complaint, self.braze("run", self.program(source), *words, status=1))

    def test_source_size(self):
        self.refuses("#" * 16 * MIB, "limit of 16 MiB")
        self.assertIn("limit of 16 MiB", self.braze("run", "/dev/zero", status=1))

    def test_nesting(self):
        self.refuses("x = " + "(" * 201, "limit is 200")
        self.refuses("x = " + "-" * 1001 + "1", "limit is 1000 levels")
        self.refuses("".join(" " * i + "if 1:\n" for i in range(102)), "limit is 100")

    def test_call_depth(self):
        self.refuses("def f(): f()\nf()", "limit is 2000 calls")
        self.refuses("def f(n: int): return n and f(n - 1) + 1", "limit is 1000 calls", "5000")

    def test_steps_while_compiling(self):
        self.refuses("while True: pass", "limit of 50000000 steps")

    def test_rank(self):
        self.refuses("def f(): return torch.ones([1] * 200) + 1", "limit of 128")
        self.refuses("def f(x): return x + 1", "limit of 128", f"f32{[1] * 129}")

    def test_sizes_that_overflow_or_do_not_fit(self):
        one = "torch.ones(1)"
        for expression, complaint in [
            ("torch.zeros(n * 256)", "not enough memory"),
            ("torch.zeros(n, n)", "RuntimeError"),
            (f"{one}.expand(n, n).numel()", "overflows"),
            (f"{one}.expand(n, 1, 1).expand(-1, n, 1).numel()", "overflows"),
            (f"({one}.expand(n, 1) + {one}.expand(n)).numel()", "overflows"),
            (f"{one}.view(n - 1, n - 1, n + 1, n + 1)[5, 5, 5, 5]", "RuntimeError"),
            (f"{one}.as_strided([n + 1], [n])[5]", "overflows"),
            ("torch.ones(4).repeat_interleave(torch.full([4], n << 30))", "overflows"),
            ("[0] * n", "MemoryError"),
            ("list(range(n))", "MemoryError"),
            ("len(range(-n << 30, n << 30))", "OverflowError"),
        ]:
            self.refuses(f"def f(n={2**32}): return {expression}", complaint)
            self.refuses(f"def f(n: int): return {expression}", complaint, str(2**32))

    def test_ranges_and_steps_near_the_largest_int(self):
        source = """
def f(big: int):
    found = []
    rising = range(-5, big), range(0, big, 2), range(big, -big)
    for r in (*rising, range(big, -big, -3), range(1, -big, -big)):
        for i in r:
            found.append(i)
            if i != r.start:
                break
        found += [r[-1] if r else 0, int(big - 3 in r), int(0 in r)]
    return found + [len(range(-big - 1, big, big)), len(range(3, big, 7))]
"""
        names = {}
        exec(source, names)
        big = 2**63 - 1
        for entry in (["--entry", "f", str(big)], ["--entry", f"lambda: f({big})"]):
            printed = self.braze("run", self.program(source), *entry)
            self.assertEqual(printed, f"{names['f'](big)}\n")
        sliced = self.program("def f(n): return torch.arange(6).view(3, 2)[1::n, :: 2**63 - 1]")
        self.assertEqual(self.braze("run", sliced, str(big)), "tensor([[2]])\n")

    def test_a_write_to_an_empty_view(self):
        source = """
            def f(n: int):
                x = torch.ones(2, 2)
                x[:n, :n][:1, :1].add_(7)
                return int(x.sum()), torch.eye(0).tolist()
        """
        checked = os.environ | {"BRAZE_GUARD_PAGES": "after"}
        self.assertEqual(self.braze("run", self.program(source), "0", env=checked), "(4, [])\n")

    def test_guard_pages_catch_a_stray_access(self):
        program = self.program(
            "import _braze\ndef f(x, at: int): _braze.strided(x, [], [], at).add_(1)"
        )
        for mode, at, ending in [
            ("after", 2, 0),
            ("after", 3, signal.SIGSEGV),
            ("before", 3, signal.SIGABRT),
        ]:
            checked = {"BRAZE_GUARD_PAGES": mode, "ASAN_OPTIONS": "handle_segv=0"}
            self.braze("run", program, "u8[3]", str(at), status=-ending, env=os.environ | checked)

    def test_more_than_two_billion_elements(self):
        source = """
            def f(n: int):
                x = torch.zeros(n + 7, dtype=torch.uint8)
                x[torch.tensor([n + 1])] = 3
                x[-2] = 9
                return int(x.amax()), x[n:].tolist()
        """
        printed = self.braze("run", self.program(source), str(2**31))
        self.assertEqual(printed, "(9, [0, 3, 0, 0, 0, 9, 0])\n")

    def test_more_lists_and_loops_than_attempts_could_find_one_by_one(self):
        step = """
    rows = []
    for i in range(n): rows.append(i)
    for _ in range(20): n = n * 3 % 7
    n += rows[-1]
"""
        source = f"def f(n: int):{step * 100}    return n"
        names = {}
        exec(source, names)
        self.assertEqual(self.braze("run", self.program(source), "3"), f"{names['f'](3)}\n")


class Files(LimitsTest):
    def refuses(self, name, content, complaint, *words):
        (self.folder / name).write_bytes(content)
        words = words or (self.program("def f(x): return x"), name)
        self.assertIn(complaint, self.braze("run", *words, status=1))

    def test_tensor_files(self):
        def npy(shape):
            header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
            return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4)

        self.refuses("x.npy", npy((1,) * 65), "limit of 64")
        self.refuses("x.npy", npy((2**40, 2**40)), "impossible shape")
        self.refuses("x.npy", npy((2**40,)), "truncated")
        weights = (self.program("model = torch.nn.ReLU()"), "1", "--weights", "w")
        table = b'{"x":' + b"[" * 32 * MIB
        self.refuses("w", struct.pack("<Q", len(table)) + table, "limit of 32 MiB", *weights)
        self.refuses("w", table, "limit of 32 MiB", *weights)
        self.refuses("w", json.dumps({"weight_map": {"a": "../w"}}).encode(), "beside", *weights)

    def test_an_archive_that_unpacks_to_too_much(self):
        path = self.folder / "model.pt"
        path.write_bytes((ROOT / "tests/archive/small.pt").read_bytes())
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            folder = archive.namelist()[0].split("/")[0]
            for i in range(200):
                archive.writestr(f"{folder}/extra/{i}", b"")
                # The directory's claim is enough.
                archive.filelist[-1].file_size = 6 * MIB
        self.assertIn("limit of 1 GiB", self.braze("inspect", path, status=1))


if __name__ == "__main__":
    unittest.main()
