"""What is installed: its files, the library's symbols, and a project that finds it."""

import re
import shutil
import unittest

from installed import BUILD, ROOT, Installed


class Package(Installed):
    def symbols(self, *arguments, kinds=None):
        lines = self.output_of("nm", "--demangle", *arguments).splitlines()
        found = [(line[17], line[19:]) for line in lines if re.match(r"[0-9a-f ]{16} \w ", line)]
        return {name for kind, name in found if kinds is None or kind in kinds}

    def test_holds_the_product_alone(self):
        files = [path for path in self.prefix.rglob("*") if not path.is_dir()]
        files = [path for path in files if path.parent.name != "third-party"]
        headers = {path.name for path in files if path.suffix == ".h"}
        self.assertEqual(headers, {path.name for path in (ROOT / "include/braze").iterdir()})
        texts = (".h", ".md", ".svg", ".cmake", ".pc")
        others = [path.name for path in files if path.suffix not in texts]
        version = self.output_of(self.prefix / "bin/braze", "--version").split()[-1]
        soname = f"libbraze.so.{version.rpartition('.')[0]}"
        self.assertCountEqual(
            others, ["braze", "copyright", "libbraze.so", soname, f"libbraze.so.{version}"]
        )
        self.assertIn(f"soname: [{soname}]", self.output_of("readelf", "-d", self.library))

    def test_exports_nothing_but_its_own_names(self):
        own = re.compile(r"braze_|(.* for )?braze::([A-Z]|\w+[(\[])")
        exported = self.symbols("--dynamic", "--defined-only", self.library)
        self.assertEqual([name for name in exported if not own.match(name)], [])
        imported = self.symbols("--dynamic", "--undefined-only", self.library)
        self.assertEqual([name for name in imported if "llvm" in name.lower()], [])

    def test_exports_all_that_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (ROOT / "include/braze").iterdir())
        public = set()
        for name in self.symbols(BUILD / "api/libbraze.a", BUILD / "libbraze_runtime.a", kinds="T"):
            first = re.match(r"braze_\w+|braze::(?:([A-Z]\w*)::|(\w+)[(\[])", name)
            if first and re.search(rf"\b{first[1] or first[2] or first[0]}[ (]", headers):
                public.add(name)
        self.assertGreater(len(public), 50)
        self.assertEqual(public - self.symbols("--dynamic", "--defined-only", self.library), set())

    def test_a_project_finds_it_and_runs_models(self):
        shutil.copytree(ROOT / "examples/cpp", self.folder, dirs_exist_ok=True)
        self.output_of("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.output_of("cmake", "--build", "build")
        self.assertEqual(
            self.output_of("build/nearest"),
            "point 0 is 1.41421 away\npoint 3 is 2 away\npoint 1 is 5 away\n",
        )
        self.assertEqual(
            self.output_of("build/streams", "echo.py"),
            "heard 1 0.25 0.0625 0.015625\nheard 1 0.5 0.25 0.125\nheard 1 -1 1 -1\n",
        )


if __name__ == "__main__":
    unittest.main()
