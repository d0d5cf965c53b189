"""C and C++ programs that link two compiled models. `Aarch64` needs a cross compiler and qemu."""

import json
import unittest

from support import HERE, CompileTest

MODELS = HERE / "models.py"


class HostTest(CompileTest):
    def build(self, compiler, kind, *target):
        tally = ["--entry", "Tally()", "f32[4]", "--entry", "halve"]
        self.braze("compile", MODELS, *tally, *target, "-o", f"libtally.{kind}")
        self.braze(
            "compile", MODELS, "--entry", "Mixed()", "i64[n]", *target, "-o", f"libmixed.{kind}"
        )
        flags = ["-Wall", "-Wextra", "-Werror", "-I.", "-L.", "-Wl,-rpath,$ORIGIN", "-o", "host"]
        self.execute(*compiler, HERE / "host.c", *flags, "-ltally", "-lmixed", "-lm")

    def check(self, *command):
        totals, mixed, error = json.loads(self.execute(*command))
        self.assertEqual(totals, [3, 6, 9, 12])
        entry = "lambda net=Mixed(): net(torch.tensor([3, 1, 4, 1, 5, 9, 2]))"
        self.assert_close(mixed, self.result(MODELS, "--entry", entry)["data"])
        self.assertEqual(error, "IndexError")


class ThisMachine(HostTest):
    def test_c_with_shared_libraries_that_need_only_the_c_library(self):
        self.build(["cc", "-std=c99"], "so")
        self.check("./host")
        dynamic = self.execute("readelf", "--dynamic", "libmixed.so").splitlines()
        for line in dynamic:
            if "NEEDED" in line:
                self.assertRegex(line, r"\[(libc\.so|libm\.so|ld-linux)")
        exported = self.execute("nm", "-Dj", "--defined-only", "libmixed.so")
        self.assertEqual(exported.split(), ["mixed_braze_abi", "mixed_load"])

    def test_cpp_with_static_libraries_beside_its_own_libstdcxx(self):
        (self.folder / "own.cpp").write_text(
            "#include <stdexcept>\n#include <vector>\n"
            "int caught = [] { try { return std::vector<int>().at(0); }"
            " catch (const std::out_of_range&) { return 1; } }();\n"
        )
        self.build(["c++", "-static-libstdc++", "own.cpp"], "a")
        self.check("./host")
        for symbol in self.execute("nm", "-gj", "--defined-only", "libmixed.a").split():
            self.assertRegex(symbol, "^mixed_")


class Aarch64(HostTest):
    def test_gives_the_same_answers(self):
        for kind, target in [("so", "aarch64"), ("a", "neoverse-n1")]:
            with self.subTest(kind):
                self.build(["aarch64-linux-gnu-gcc", "-std=c99"], kind, "--target", target)
                self.check(
                    "qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu", "./host"
                )
                for library in self.folder.glob("*.so"):
                    library.unlink()


if __name__ == "__main__":
    unittest.main()
