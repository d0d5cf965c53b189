"""Runs clang-tidy on the given files, skipping each that has passed before as it is now."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "braze-lint"


def preprocessor_commands() -> dict[Path, list[str]]:
    """For each file, a command that prints all that it includes, with comments and macros."""
    commands = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        del words[output : output + 2]
        commands[Path(entry["file"]).resolve()] = [*words, "-E", "-P", "-C", "-dD"]
    return commands


def check(file: Path, preprocess: list[str]) -> bool:
    text = subprocess.run(preprocess, cwd=BUILD, capture_output=True, check=False)
    state = (ROOT / ".clang-tidy").read_bytes() + shlex.join(preprocess).encode() + text.stdout
    # Without the checkout's place, so that other checkouts find the stamp too.
    stamp = STAMPS / hashlib.sha256(state.replace(bytes(ROOT), b"")).hexdigest()
    if text.returncode == 0 and stamp.exists():
        return True
    tidy = subprocess.run(
        [CLANG_TIDY, "--quiet", "-p", BUILD, file], capture_output=True, text=True, check=False
    )
    if tidy.returncode != 0:
        print(tidy.stdout or tidy.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    commands = preprocessor_commands()
    files = [Path(name).resolve() for name in sys.argv[1:]]
    if strays := [str(file) for file in files if file not in commands]:
        print("No target compiles", ", ".join(strays), file=sys.stderr)
        return 1
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda file: check(file, commands[file]), files))
    print(f"clang-tidy: {passed} of {len(files)} files pass")
    return int(passed != len(files))


if __name__ == "__main__":
    sys.exit(main())
