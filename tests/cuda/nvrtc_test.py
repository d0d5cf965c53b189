"""NVIDIA's NVRTC must accept the kernels of the examples, for sm_80 and sm_90. They are not run.

Runs under the emulator, which hands each program to the library that $BRAZE_EMULATOR_NVRTC names.
"""

import ctypes
import os
import subprocess
import sys
import unittest

from compare import BRAZE
from example_calls import EXAMPLES

SKIPPED = 77


def complaints_about(source):
    nvrtc, program = ctypes.CDLL("libnvrtc.so.13"), ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"example.cu", 0, None, None)
    options = [b"--gpu-architecture=sm_80", b"--std=c++17", b"--fmad=false"]
    status = nvrtc.nvrtcCompileProgram(program, 3, (ctypes.c_char_p * 3)(*options))
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    return f"status {status}: {log.value.decode()}" if status else ""


class Nvrtc(unittest.TestCase):
    def test_accepts_the_examples(self):
        for name, words in EXAMPLES.items():
            with self.subTest(name):
                command = [BRAZE, "inspect", *words, "--device", "cuda", "--stage", "cuda"]
                source = subprocess.check_output(command)
                self.assertIn(b"__global__", source)
                self.assertEqual(complaints_about(source), "")

    def test_refuses_what_only_the_emulator_would_accept(self):
        source = b'int one() { return 1; }\nextern "C" __global__ void f(int* x) { *x = one(); }'
        self.assertIn("host function", complaints_about(source))


if __name__ == "__main__":
    if not os.environ.get("BRAZE_EMULATOR_NVRTC"):
        print("Skipped: NVIDIA's NVRTC was not found, so it has seen no kernel of any test.")
        sys.exit(SKIPPED)
    unittest.main()
