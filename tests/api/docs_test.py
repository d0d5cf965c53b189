"""Follows the documents about embedding, each in an empty folder, with an installed Braze.

A fenced block marked `file=NAME` is written to that file. In a `console` block each line after
`$ ` is run, and the lines below it, if there are any, are all that it prints.
"""

import os
import re
import unittest

from installed import ROOT, Installed

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Documents(Installed):
    def follow(self, name):
        variables = {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{self.library.parent}/pkgconfig",
            "LD_LIBRARY_PATH": str(self.library.parent),
        }
        compared = 0
        for mark, text in BLOCK.findall((ROOT / "docs" / name).read_text()):
            if "file=" in mark:
                (self.folder / mark.partition("file=")[2]).write_text(text)
            for command, expected in STEP.findall(text) if mark == "console" else []:
                printed = self.output_of("bash", "-eo", "pipefail", "-c", command, **variables)
                if expected:
                    self.assertEqual(printed, expected, command)
                    compared += 1
        self.assertGreater(compared, 0)

    def test_embedding(self):
        self.follow("embedding.md")

    def test_compile(self):
        self.follow("compile.md")

    def test_c_api(self):
        self.follow("c-api.md")


if __name__ == "__main__":
    unittest.main()
