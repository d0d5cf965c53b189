"""`braze compile`, and `braze run` of what it wrote."""

import os
import platform
import unittest

from support import CompileTest

BIAS_GELU = "def f(x, bias): return nn.functional.gelu(x + bias)"
NETWORK = "model = nn.Sequential(nn.Linear(512, 512), nn.LayerNorm(512), nn.Linear(512, 3))"


class Calls(CompileTest):
    def test_an_open_size_takes_any_number_and_one_name_is_one_size(self):
        self.compile(BIAS_GELU, "f32[rows, n]", "bias=f32[n]")
        for rows, n in [(0, 3), (1, 1), (5, 37)]:
            self.assert_as_source(f"f32[{rows},{n}]", f"f32[{n}]")
        refusal = self.braze("run", "libm0.so", "f32[2,3]", "f32[4]", status=1)
        self.assertIn("(x: f32[rows, n], bias: f32[n])", refusal)

    def test_dotted_names_build_containers_of_open_sizes(self):
        source = "def f(data, cache): return data['x'] @ cache[0] + cache[1]"
        self.compile(source, "data.x=f32[b,4]", "cache.0=f32[4,2]", "cache.1=f32[b,2]")
        self.assert_as_source("data.x=f32[7,4]", "cache.0=f32[4,2]", "cache.1=f32[7,2]")

    def test_each_entry_takes_the_arguments_after_it(self):
        source = "def f(x): return x * 2\ndef g(a, b): return a - b"
        self.compile(source, "f32[2]", *"--entry f --entry g 1 -2 --entry f i64[n,3]".split())
        self.assert_as_source("--entry", "f", "f32[2]")
        self.assert_as_source("--entry", "f", "i64[4,3]")
        self.assertEqual(self.result("libm0.so", "--entry", "g", "5", "7"), -2)

    def test_paths_that_the_example_does_not_take_are_there(self):
        source = """
            def f(x, steps: int):
                for _ in range(steps):
                    x = x.sort().values if x.sum() > 0 else torch.cat([x, x.abs() * 3])
                return x, f"{steps:03d} {[steps][0]}"
        """
        self.compile(source, "f32[3]", "0")
        self.assert_as_source("f32[3]", "4")

    def test_a_flag_that_the_data_sets_is_compiled_both_ways(self):
        source = """
            def f(x, limit: float):
                is_causal = bool(x.max() > limit)
                return nn.functional.scaled_dot_product_attention(x, x, x, is_causal=is_causal)
        """
        self.compile(source, "f32[5,4]", "0.0")
        for limit in ["-99.0", "99.0"]:
            self.assert_as_source("f32[5,4]", limit)

    def test_a_dimension_that_the_data_picks_is_refused_by_name(self):
        source = "def f(x):\n    axis = int(x.sum())\n    return x.softmax(axis)"
        self.assertIn("'axis'", self.compile(source, "f32[5,4]", status=3))

    def test_constants_keep_their_identities_and_cycles(self):
        source = """
            import collections
            Pair = collections.namedtuple("Pair", "left right")
            shared = [1.5, "two", Pair(3j, None)]
            table = {"a": shared, "b": shared}
            first, second = torch.ones(3), torch.ones(3)
            room = torch.zeros(1 << 14)
            def f(key: int):
                table["a" if key else "b"].append(key)
                table[str(key)] = shared
                first.add_(key)
                second.sub_(key)
                room[key] += 1
                return repr(table), first, second, room[:4], torch.rand(2)
        """
        self.compile(source, "0")
        self.assert_as_source("2")

    def test_an_error_has_its_line_without_the_source(self):
        self.compile("def f(x, i: int):\n    return x[i]", "f32[3]", "0")
        (self.folder / "program.py").unlink()
        report = self.braze("run", "libm0.so", "f32[3]", "3", status=1)
        self.assertRegex(report, r"program.py:4:\d+: error: IndexError.*\n.*return x\[i\]")


class Files(CompileTest):
    def size(self):
        return (self.folder / "libm0.so").stat().st_size

    def outputs(self, folder="."):
        files = [path for path in (self.folder / folder).iterdir() if path.suffix != ".py"]
        return {path.name: path.read_bytes() for path in files}

    @unittest.skipIf("BRAZE_SANITIZER" in os.environ, "a sanitizer's code is many times as large")
    def test_only_what_is_used_is_linked(self):
        self.compile(BIAS_GELU, "f32[b,64]", "f32[64]")
        small = self.size()
        self.assertLess(small, 1_000_000)
        self.compile("def f(x): return torch.linalg.svdvals(x)", "f32[3,3]")
        self.assertGreater(self.size(), small + 50_000)
        self.assert_as_source("f32[3,3]")

    def test_weights_are_stored_once_for_all_variants(self):
        self.compile(BIAS_GELU, "f32[b,64]", "f32[64]")
        without = self.size()
        self.compile(NETWORK, *"--entry model f32[64,512] --entry model f32[2,32,512]".split())
        self.assertLess(self.size() - without, 1.3 * 512 * 512 * 4)
        self.assert_as_source("f32[64,512]")

    def test_the_same_input_gives_the_same_bytes(self):
        for kind in ["so", "a"]:
            for threads in ["1", "3"]:
                (self.folder / kind / threads).mkdir(parents=True)
                output = f"{kind}/{threads}/libm0.{kind}"
                self.braze(
                    "compile",
                    self.program(NETWORK),
                    "f32[b,512]",
                    "--threads",
                    threads,
                    "-o",
                    output,
                )
            self.assertTrue(self.outputs(f"{kind}/1") == self.outputs(f"{kind}/3"))

    def test_a_failure_leaves_earlier_files_and_nothing_else(self):
        self.compile(BIAS_GELU, "f32[4]", "f32[4]")
        before = self.outputs()
        self.assertEqual(sorted(before), ["libm0.so", "m0.h"])
        self.compile(BIAS_GELU, "f32[4]", "f32[5]", status=1)
        self.assertIn(
            "cannot run 'cc'", self.compile(BIAS_GELU, "f32[5]", "f32[5]", status=1, PATH="/absent")
        )
        self.assertTrue(self.outputs() == before)

    def test_a_name_is_only_text(self):
        name = "lib7 a,b;$(c).so"
        self.braze("compile", self.program("def f(): return 7"), "-o", name)
        self.assertEqual(self.result(name), 7)
        self.assertIn("_7_a_b___c__load", (self.folder / "_7_a_b___c_.h").read_text())

    def test_wrong_outputs_are_refused(self):
        program = self.program("def f(): return 7")
        self.assertIn("required", self.braze("compile", program, status=2))
        self.assertIn(".so or .a", self.braze("compile", program, "-o", "f.dll", status=2))
        self.assertIn(
            "absent/libf.so", self.braze("compile", program, "-o", "absent/libf.so", status=1)
        )
        (self.folder / "f.h").mkdir()
        self.assertIn("f.h", self.braze("compile", program, "-o", "libf.so", status=1))
        self.assertFalse((self.folder / "libf.so").exists())

    def test_a_rank_without_bound_is_refused_by_name(self):
        source = """
            def f(grown, n: int):
                for _ in range(n):
                    grown = {}
                return grown + 1
        """
        for step in ["grown.unsqueeze(0)", "torch.stack([grown, grown])"]:
            refusal = self.compile(source.format(step), "f32[2]", "1", status=3)
            self.assertIn("the variable 'grown'", refusal)


@unittest.skipUnless(platform.machine() == "x86_64", "the targets are x86-64's")
class Targets(CompileTest):
    WITHOUT_AVX2 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}

    def test_a_cpu_that_lacks_the_target_gets_an_error(self):
        self.compile(NETWORK, "f32[5,512]")
        refusal = self.braze("run", "libm0.so", "f32[5,512]", status=1, **self.WITHOUT_AVX2)
        self.assertIn("compiled for x86-64-v3, but this CPU lacks avx2", refusal)

    def test_older_and_native_targets_give_the_same_answers(self):
        self.compile(NETWORK, "f32[5,512]", "--target", "x86-64")
        self.assert_as_source("f32[5,512]", **self.WITHOUT_AVX2)
        self.compile(NETWORK, "f32[5,512]", "--target", "native")
        self.assert_as_source("f32[5,512]")

    def test_an_unknown_target_is_refused(self):
        self.assertIn(
            "'z80' is no target", self.compile(NETWORK, "--target", "z80", "f32[512]", status=1)
        )


if __name__ == "__main__":
    unittest.main()
