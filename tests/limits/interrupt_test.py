"""Ctrl-C stops the command, and neither that nor a kill leaves part of a file behind."""

import os
import resource
import signal
import time
import unittest

from support import LimitsTest

# More than any buffer holds, so that the test sees it while the program runs.
ANNOUNCE = "print('x' * 10000)"
SPIN = f"""
def f(n: int):
    {ANNOUNCE}
    while n > 0:
        n = n % 7 + 1
    return n
"""


class Interrupts(LimitsTest):
    def interrupt(self, *words, number=signal.SIGINT):
        process = self.start(*words, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        first = os.read(process.stdout.fileno(), 1).decode()
        process.send_signal(number)
        output, errors = process.communicate(timeout=60)
        self.assertEqual(process.returncode, -number, errors)
        self.assertEqual(first + output, "x" * 10000 + "\n")
        self.assertIn("KeyboardInterrupt", errors)
        return errors

    def test_a_call(self):
        self.interrupt("run", self.program(SPIN), "1", "--output", "out.safetensors")
        self.interrupt("bench", "program.py", "1", number=signal.SIGTERM)
        self.assertEqual(self.files(), ["program.py"])

    def test_one_long_kernel(self):
        source = f"""
            def f(x):
                {ANNOUNCE}
                return (x[:, None, None] * x[:1000, None] + x[:1000]).amax((1, 2))
        """
        self.interrupt("run", self.program(source), "f32[4000000]")

    def test_a_kernel_that_runs_in_slices_is_right(self):
        source = """
            def f(n: int):
                x = torch.arange(n).float()[:, None].expand(n, n) % 7
                return bool((x @ torch.ones(n, n) == x * n).all())
        """
        self.assertEqual(self.braze("run", self.program(source), "2500", "--threads=1"), "True\n")

    def test_a_library(self):
        self.braze("compile", self.program(SPIN), "1", "-o", "libspin.so")
        self.interrupt("run", "libspin.so", "1")

    def test_a_top_level_that_catches_everything(self):
        source = f"""
            while True:
                try:
                    {ANNOUNCE}
                    while True:
                        pass
                except BaseException:
                    pass
        """
        self.assertIn("program.py:", self.interrupt("check", self.program(source)))


class WholeFiles(LimitsTest):
    def test_a_compile_that_is_killed_as_it_links(self):
        tools = self.folder / "tools"
        tools.mkdir()
        (tools / "cc").write_text("#!/bin/sh\necho half > library\nkill -KILL 0\n")
        (tools / "cc").chmod(0o755)
        (self.folder / "libf.so").write_text("earlier")
        self.braze(
            *["compile", self.program("def f(x): return x"), "1", "-o", "libf.so"],
            status=-signal.SIGKILL,
            env=os.environ | {"PATH": str(tools)},
            start_new_session=True,
        )
        deadline = time.monotonic() + 60
        while len(self.files()) > 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(self.files(), ["libf.so", "program.py", "tools"])
        self.assertEqual((self.folder / "libf.so").read_text(), "earlier")

    def test_a_write_that_fails(self):
        def leave_no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

        program = self.program("def f(x): return x + 1")
        (self.folder / "out").write_text("earlier")
        for words in [("run", "--output"), ("bench", "--seconds", "0", "--trace")]:
            errors = self.braze(
                words[0], program, "f32[9]", *words[1:], "out", status=1, preexec_fn=leave_no_room
            )
            self.assertIn("cannot write out: File too large", errors)
            self.assertEqual(self.files(), ["out", "program.py"])
            self.assertEqual((self.folder / "out").read_text(), "earlier")

    def test_a_private_file_stays_private(self):
        output = self.folder / "out.npy"
        output.touch(0o600)
        self.braze("run", self.program("def f(x): return x"), "f32[9]", "--output", output)
        self.assertEqual((output.stat().st_mode & 0o777, output.stat().st_size), (0o600, 164))


if __name__ == "__main__":
    unittest.main()
