"""The command's cache of compiled kernels. $BRAZE names the executable."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
# The weight is large enough that folding and packing it take compiled kernels.
PROGRAM = """
import torch

weight = torch.arange(640 * 640.0).reshape(640, 640).sin()

def first(x):
    return (x @ (weight * 0.5).T).relu()

def model(x):
    y = first(x)
    return y.sum(0)[:3], y.amax(1), x.softmax(1)[:, 0], x.cumsum(1)[:, -1]
"""


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "100% new" / "cache"
        self.environment = {"BRAZE_CACHE_DIR": str(self.cache)}
        (self.folder / "program.py").write_text(PROGRAM)

    def start(self, verb, *words, braze=BRAZE, **options):
        command = [braze, verb, "program.py", "f32[4,640]", "--json", *words]
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **options)

    def finish(self, process):
        output, errors = process.communicate(timeout=120)
        self.assertEqual((process.returncode, errors), (0, b""))
        return json.loads(output)

    def result(self, **options):
        return self.finish(self.start("run", **options))

    def compiled(self, *words, **options):
        return self.finish(self.start("bench", "--seconds", "0", *words, **options))["compiled"]

    def entries(self):
        return sorted(self.cache.glob("*.braze-cache"))

    def test_a_warm_cache_compiles_nothing_and_gives_the_same(self):
        cold = self.result()
        self.assertEqual(self.compiled(), 0)
        self.assertEqual(self.compiled("--threads", "1"), 0)
        self.assertEqual(self.result(), cold)
        self.assertEqual(self.cache.stat().st_mode & 0o777, 0o700)
        self.assertEqual({entry.stat().st_mode & 0o777 for entry in self.entries()}, {0o600})

    def test_an_edit_compiles_only_what_it_changes(self):
        before = self.result()
        (self.folder / "program.py").write_text(PROGRAM.replace("amax", "amin"))
        self.assertEqual(self.compiled(), 1)
        after = self.result()
        self.assertEqual(
            [a == b for a, b in zip(before, after, strict=True)], [True, False, True, True]
        )

    def test_where_it_is(self):
        home, caches = self.folder / "home", self.folder / "caches"
        self.environment = {"HOME": home, "BRAZE_CACHE_DIR": "off"}
        self.result()
        self.assertEqual(os.listdir(self.folder), ["program.py"])
        self.environment = {"HOME": home, "XDG_CACHE_HOME": caches}
        self.result()
        self.assertTrue(os.listdir(caches / "braze") and not home.exists())
        self.environment = {"HOME": home}
        self.result()
        self.assertTrue(os.listdir(home / ".cache" / "braze"))

    def test_another_build_shares_nothing(self):
        everything = self.compiled()
        notes = subprocess.check_output(["readelf", "-n", BRAZE], env={"PATH": os.environ["PATH"]})
        build = bytes.fromhex(notes.split(b"Build ID:")[1].split()[0].decode())
        other = Path(shutil.copy(BRAZE, self.folder))
        self.assertEqual(self.compiled(braze=other), 0)
        other.write_bytes(BRAZE.read_bytes().replace(build, bytes(len(build)), 1))
        self.assertEqual(self.compiled(braze=other), everything)

    def test_damage_is_mended(self):
        right = self.result()
        largest = max(self.entries(), key=lambda entry: entry.stat().st_size)
        largest.write_bytes(largest.read_bytes()[:500].ljust(largest.stat().st_size, b"\xcc"))
        self.assertGreater(self.compiled(), 0)
        self.assertEqual(self.compiled(), 0)
        for entry in self.entries():
            entry.write_bytes(entry.read_bytes()[:40])
        self.assertEqual(self.result(), right)

    def test_a_folder_that_others_can_write_is_not_used(self):
        everything = self.compiled()
        files = [entry.stat().st_ino for entry in self.entries()]
        self.cache.chmod(0o777)
        self.assertEqual(self.compiled(), everything)
        self.assertEqual([entry.stat().st_ino for entry in self.entries()], files)

    def test_a_full_or_impossible_cache_costs_only_time(self):
        def leave_no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

        result = self.result(preexec_fn=leave_no_room)
        self.assertEqual(self.entries(), [])
        self.environment["BRAZE_CACHE_DIR"] = "program.py/cache"
        self.assertEqual(self.result(), result)

    def test_a_read_only_cache_still_serves(self):
        self.result()
        self.cache.chmod(0o500)
        (self.folder / "program.py").write_text(PROGRAM.replace("amax", "amin"))
        self.assertEqual(self.compiled(), 1)

    def test_eight_processes_of_which_some_are_killed_as_they_write(self):
        processes = [self.start("run") for _ in range(8)]
        for count, victim in enumerate(processes[:4]):
            while victim.poll() is None and len(self.entries()) <= 2 * count:
                os.sched_yield()
            victim.kill()
            victim.communicate()
        results = [self.finish(process) for process in processes[4:]]
        self.assertEqual(self.compiled(), 0)
        results.append(self.result())
        self.environment["BRAZE_CACHE_DIR"] = "off"
        self.assertEqual(results, [self.result()] * 5)


if __name__ == "__main__":
    unittest.main()
