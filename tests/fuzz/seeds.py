"""seeds.py PARSER FOLDER: fills a fuzzer's corpus from the project's own files."""

import hashlib
import re
import struct
import sys
import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
LONGEST = 8192


def raw_strings() -> Iterator[str]:
    for path in TESTS.rglob("*.cpp"):
        yield from re.findall(r'R"\((.*?)\)"', path.read_text(), re.DOTALL)


def source() -> Iterator[bytes]:
    for path in [*TESTS.glob("language/*.py"), *ROOT.glob("frontend/prelude/builtins/*.py")]:
        yield from path.read_bytes().split(b"\n\n\n")
    yield from (textwrap.dedent(text).encode() for text in raw_strings() if "def " in text)
    for path in TESTS.glob("frontend/*.cpp"):
        for text in re.findall(rb'"((?:[^"\\\n]|\\.){8,})"', path.read_bytes()):
            yield text.replace(b"\\n", b"\n").replace(b'\\"', b'"')


def ir() -> Iterator[bytes]:
    return (text.encode() for text in raw_strings() if re.search(r"\bb0[(:]", text))


def pickle() -> Iterator[bytes]:
    for path in TESTS.rglob("*.pt"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.endswith("pkl"):
                    data = archive.read(name)
                    yield data
                    # The attributes of a module, without the module, are a state dict.
                    yield re.sub(
                        rb"^\x80\x02c.*?\)\x81(.*)b(q.)?\.$", rb"\1.", data, flags=re.DOTALL
                    )


def safetensors() -> Iterator[bytes]:
    return (path.read_bytes() for path in TESTS.rglob("*.safetensors"))


def npy() -> Iterator[bytes]:
    for version, width in [(1, "<H"), (3, "<I")]:
        for code in ["<f4", ">f8", "|b1", ">c8", "=i2"]:
            for is_fortran, shape in [(False, ()), (True, (2, 3)), (False, (0, 4))]:
                header = str({"descr": code, "fortran_order": is_fortran, "shape": shape}).encode()
                start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(width, len(header))
                yield start + header + bytes(range(48))


if __name__ == "__main__":
    parsers = {each.__name__: each for each in (source, ir, pickle, safetensors, npy)}
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in parsers[sys.argv[1]]():
        if len(seed) <= LONGEST:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
