"""Libraries for GPUs. Runs under tests/cuda/emulate."""

import unittest

from support import CompileTest

NETWORK = "model = nn.Sequential(nn.Linear(24, 40), nn.GELU(), nn.LayerNorm(40))"


class Cuda(CompileTest):
    def assert_runs_without_nvrtc(self, *words, architecture="80"):
        log = self.folder / "calls.log"
        self.assert_as_source(*words, BRAZE_EMULATOR_LOG=str(log), BRAZE_EMULATOR_ARCH=architecture)
        self.assertIn("cuModuleLoadData", log.read_text())
        self.assertNotIn("nvrtc", log.read_text())

    def test_each_gpu_from_the_oldest_target_on_finds_its_code(self):
        self.compile(NETWORK, "f32[b,24]", "--target", "sm_90,sm_80", BRAZE_EMULATOR_NO_DEVICE="1")
        for architecture in ["86", "90", "120"]:
            self.assert_runs_without_nvrtc("f32[3,24]", architecture=architecture)
        refusal = self.braze("run", "libm0.so", "f32[3,24]", status=1, BRAZE_EMULATOR_ARCH="75")
        self.assertIn("compiled for sm_80, sm_90", refusal)
        refusal = self.braze("run", "libm0.so", "f32[3,24]", status=1, BRAZE_EMULATOR_NO_DEVICE="1")
        self.assertIn("no NVIDIA GPU", refusal)

    def test_routines_are_embedded(self):
        source = """
            def f(x, n: int):
                parts = []
                for i in range(n):
                    parts.append(x.permute(7, 6, 5, 4, 3, 2, 1, 0))
                flat = torch.stack(parts).flatten()
                ordered = flat.sort().values
                found = torch.searchsorted(ordered, flat[:5])
                return ordered.cumsum(0), found, (flat > 1).nonzero(), (x > 1).nonzero()
        """
        self.compile(source, "f32[2,2,2,2,2,2,2,2]", "1", "--device", "cuda")
        self.assert_runs_without_nvrtc("f32[2,2,2,2,2,2,2,2]", "2")


if __name__ == "__main__":
    unittest.main()
