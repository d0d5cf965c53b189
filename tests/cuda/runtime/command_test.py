"""`--device cuda` as a user meets it, also on machines that lack something.

Runs under tests/cuda/emulate. $BRAZE names the executable.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
EMULATOR = Path(os.environ["LD_LIBRARY_PATH"].split(":")[0]).resolve()
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
DOUBLE = "def f(x): return x * 2"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def braze(self, verb, source, *words, status=0, device="cuda", **variables):
        program = "import torch\n" + textwrap.dedent(source).strip() + "\n"
        (self.folder / "program.py").write_text(program)
        done = subprocess.run(
            [BRAZE, verb, "program.py", *words, *(["--device", device] if device else [])],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def complaint(self, *words, **variables):
        return self.braze("run", DOUBLE, "f32[4]", *words, status=1, **variables).stderr

    def skip_if_installed(self, library):
        load = [sys.executable, "-c", f"import ctypes; ctypes.CDLL({library!r})"]
        if subprocess.run(load, env={}, capture_output=True).returncode == 0:
            self.skipTest(f"this machine's loader finds {library}")


class KernelCache(CommandTest):
    def test_a_cubin_is_kept_for_its_own_target(self):
        source = "def f(x): return (x * 2).sum(0) + x.amax()"
        log, cache = self.folder / "log", str(self.folder / "cache")

        def run(**variables):
            log.write_text("")
            variables |= {"BRAZE_CACHE_DIR": cache, "BRAZE_EMULATOR_LOG": str(log)}
            result = self.braze("run", source, "f32[3,4]", "--json", **variables).stdout
            return result, "nvrtcCompileProgram" in log.read_text()

        result, has_compiled = run()
        self.assertTrue(has_compiled)
        self.assertEqual(run(), (result, False))
        self.assertEqual(run(BRAZE_EMULATOR_ARCH="90"), (result, True))


class WhatIsLacking(CommandTest):
    def test_no_driver(self):
        self.skip_if_installed("libcuda.so.1")
        self.assertRegex(self.complaint(LD_LIBRARY_PATH=""), "no NVIDIA driver.*'cpu'")

    def test_an_old_driver(self):
        self.assertRegex(self.complaint(BRAZE_EMULATOR_DRIVER_VERSION="11080"), r"11\.8; update")

    def test_no_gpu(self):
        self.assertIn("no NVIDIA GPU", self.complaint(BRAZE_EMULATOR_NO_DEVICE="1"))

    def test_an_old_gpu(self):
        self.assertRegex(self.complaint(BRAZE_EMULATOR_ARCH="70"), "is sm_70.*needs sm_75")

    def test_a_gpu_older_than_the_target(self):
        self.assertIn("is only sm_80", self.complaint("--target", "sm_90"))

    def test_no_nvrtc_that_fits_the_driver(self):
        self.skip_if_installed("libnvrtc.so.12")
        machine = {"BRAZE_EMULATOR_DRIVER_VERSION": "12040", "CUDA_HOME": str(self.folder)}
        self.assertRegex(self.complaint(**machine), r"not found \(libnvrtc.so.12;.*CUDA_HOME")

        (self.folder / "lib64").mkdir()
        (self.folder / "lib64" / "libnvrtc.so.12").symlink_to(EMULATOR / "libnvrtc.so.13")
        self.braze("run", DOUBLE, "f32[4]", **machine)

    def test_too_little_memory(self):
        source = """
            def f(n: int):
                return torch.ones(n)
        """
        done = self.braze("run", source, "1000000", status=1, BRAZE_EMULATOR_MEMORY="2000000")
        self.assertRegex(done.stderr, "program.py:3:.*not enough GPU memory.* 4000000 bytes")

    def test_every_call_of_the_driver_is_checked(self):
        source = """
            def f(x, index, trips: int):
                for i in range(trips):
                    for _ in range(trips):
                        x.copy_(x[index])
                    x.add_(i).mul_(x[0].item())
                return x
        """
        words = ["f32[10]", "i64[10]", "5"]
        log = self.folder / "log"
        self.braze("run", source, *words, BRAZE_EMULATOR_LOG=str(log))
        functions = set(re.findall(r"^cu\w+$", log.read_text(), re.MULTILINE))
        self.assertIn("cuGraphExecKernelNodeSetParams_v2", functions)
        for function in sorted(functions):
            # The result is right by the time that something cannot be given back.
            is_release = re.search("Destroy|Free|Release|Unload|Pop", function)
            with self.subTest(function):
                status = 0 if is_release else 1
                done = self.braze(
                    "run", source, *words, status=status, BRAZE_EMULATOR_FAIL=function
                )
                self.assertIn("the NVIDIA driver", done.stderr)


class Faults(CommandTest):
    def assert_fails_as_on_the_cpu(self, source, *words):
        expected = self.braze("run", source, *words, status=1, device="cpu")
        done = self.braze("run", source, *words, status=1)
        self.assertIn("IndexError", expected.stderr)
        self.assertEqual((done.stdout, done.stderr), (expected.stdout, expected.stderr))

    def test_a_fault_comes_before_what_follows_it(self):
        source = """
            def f(x, position: int, then: int):
                print("before")
                good = x[torch.tensor([0])]
                x.index_put_((torch.tensor([position]),), good)
                x.index_put_((torch.tensor([position + 1]),), good)
                if then == 1:
                    print("after")
                elif then == 2:
                    raise ValueError("after")
                elif then == 3:
                    return x[0].item()
                elif then == 4:
                    return x.tolist()
        """
        for then in range(5):
            with self.subTest(then):
                self.assert_fails_as_on_the_cpu(source, "f32[4]", "9", str(then))

    def test_a_fault_names_the_callers_of_code_that_is_chosen_at_run_time(self):
        source = """
            def descend(x, index, depth: int):
                if depth == 0:
                    return x[index]
                return descend(x, index, depth - 1) + 1

            def main(x, position: int, depth: int):
                good = descend(x, torch.tensor([0]), depth)
                bad = descend(x, torch.tensor([position]), depth)
                return descend(good + bad, torch.tensor([0]), depth).item()
        """
        self.assert_fails_as_on_the_cpu(source, "f32[4]", "9", "3")


class Verbs(CommandTest):
    def test_bench_uploads_its_arguments_once(self):
        log = self.folder / "log"
        words = ["f32[4]", "--seconds", "0.01", "--json"]
        done = self.braze("bench", DOUBLE, *words, BRAZE_EMULATOR_LOG=str(log))
        figures = json.loads(done.stdout)
        self.assertEqual((figures["kernels"], figures["compiled"]), (1, 1))
        calls = log.read_text().splitlines()
        self.assertEqual(calls.count("cuMemcpyHtoDAsync_v2"), 1)
        self.assertGreater(calls.count("cuStreamSynchronize"), figures["calls"])

    def test_the_cuda_stage_needs_nothing_of_nvidias(self):
        words = ["f32[4]", "--stage", "cuda"]
        nothing = {"LD_LIBRARY_PATH": "", "CUDA_HOME": str(self.folder)}
        done = self.braze("inspect", DOUBLE, *words, device=None, **nothing)
        self.assertIn('extern "C" __global__', done.stdout)

    @unittest.skipUnless(any(TOOLKIT.glob("lib*/libnvrtc.so.1*")), "NVRTC is not installed")
    def test_ptx_and_check_need_nvrtc_but_no_gpu(self):
        words = ["f32[4]", "--target", "sm_90"]
        done = self.braze("inspect", DOUBLE, *words, "--stage", "ptx", LD_LIBRARY_PATH="")
        self.assertIn(".target sm_90", done.stdout)
        self.assertNotIn("\0", done.stdout)
        self.braze("check", DOUBLE, *words, LD_LIBRARY_PATH="")

    def test_a_target_must_be_one(self):
        for target in ["sm_70", "sm_", "sm_8x", "skylake"]:
            with self.subTest(target):
                self.assertIn(f"'{target}' is no target", self.complaint("--target", target))
        done = self.braze("check", DOUBLE, "f32[4]", "--target", "sm_79", status=1)
        self.assertIn("does not know the target sm_79", done.stderr)

    def test_a_stage_of_the_other_device_is_a_wrong_command_line(self):
        self.braze("inspect", DOUBLE, "f32[4]", "--stage", "llvm", status=2)
        self.braze("inspect", DOUBLE, "f32[4]", "--stage", "ptx", device="cpu", status=2)


if __name__ == "__main__":
    unittest.main()
