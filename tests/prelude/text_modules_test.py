"""`re`, `os.path` and the small modules beside them. Every assertion holds in Python too."""

import argparse
import bisect
import importlib
import keyword
import os
import re
import string

from packaging.version import parse
from tqdm.auto import tqdm, trange


def test_matching_backtracks_as_python_does():
    for pattern, text, groups in [
        (r"(a|ab)(c|bcd)(d*)", "abcd", ("a", "bcd", "")),
        (r"(.*)\.(\d+)\.(.+?)s?$", "blocks.1.mlp.10.bias", ("blocks.1.mlp", "10", "bia")),
        (r"(a*)*b", "aab", ("",)),
        (r"(?:(a)|(b))+", "ab", ("a", "b")),
        (r"(x)?(\w{2,3}?)(\w{2})(\w{,1})", "abcdef", (None, "ab", "cd", "e")),
        (r"([^\s\]-]+)[]-](\S)\2", " a_b-cc", ("a_b", "c")),
        (r"(?i)\b(NORM)(?!_)(?=(\d))", "prenorm1 norm_2 norm3", ("norm", "3")),
        (r"(?<=k)(\d)(?<!3)", "k3 k5", ("5",)),
        (r"(?mx) ^ (b) $ # a line", "ab\nb\nc", ("b",)),
    ]:
        assert re.search(pattern, text).groups() == groups, pattern


def test_a_match_is_anchored_as_its_function_says():
    assert re.match("b", "ab") is None and re.search("b", "ab").span() == (1, 2)
    assert re.fullmatch("a|ab", "ab")[0] == "ab" and re.fullmatch("a", "ab") is None
    found = re.compile(r"(?P<kind>[a-z]+)(?P<size>\d+)?").match("conv")
    assert found.groupdict() == {"kind": "conv", "size": None}
    assert found.group(0, "kind") == ("conv", "conv") and found.start(2) == -1


def test_splitting_and_replacing():
    assert re.split(r"(\d.*)", "se0.25") == ["se", "0.25", ""]
    assert re.split(r"\W*", "a, b") == ["", "a", "", "b", ""]
    assert re.findall(r"(\w)=(\d)?", "a=1 b=") == [("a", "1"), ("b", "")]
    assert re.sub(r"(\w+)\.(?P<n>\d)", r"\g<n>\.\1\n", "stage.2") == "2\\.stage\n"
    assert re.sub("x*", "-", "abxd") == "-a-b--d-"
    assert re.subn(r"\d", lambda m: str(int(m[0]) + 1), "1.2.3", count=2) == ("2.3.3", 2)
    assert re.fullmatch(re.escape("a.b[0]"), "a.b[0]")


def test_a_malformed_pattern_is_an_error():
    rejected = 0
    for pattern in ("(a", "a)", "[a", "*a", "[b-a]", r"\q", r"\1"):
        try:
            re.compile(pattern)
        except re.error:
            rejected += 1
    assert rejected == 7


def test_paths_are_taken_apart_as_text():
    assert os.path.join("a", "b/", "c") == "a/b/c" and os.path.join("a", "/b") == "/b"
    assert [os.path.split(p) for p in ("/a", "a//b", "a")] == [("/", "a"), ("a", "b"), ("", "a")]
    assert [os.path.splitext(p)[1] for p in ("a.b.pt", "a.b/c", ".rc")] == [".pt", "", ""]
    assert os.getenv("NO SUCH VARIABLE", "default") == "default"


def test_small_modules():
    assert (bisect.bisect_left([1, 2, 2, 3], 2), bisect.bisect([1, 2, 2, 3], 2)) == (1, 3)
    assert "width" in argparse.Namespace(width=3)
    assert list(tqdm(trange(2, disable=True), disable=True)) == [0, 1]
    assert keyword.iskeyword("lambda") and not keyword.iskeyword("match")
    assert len(string.printable) == 100 and string.ascii_letters[26] == "A"
    assert importlib.import_module(".abc", "collections").__name__ == "collections.abc"


def test_versions_compare_as_numbers():
    assert parse("2.14.0") > parse("2.3") and parse("2.0.0") == parse("2") != parse("2.0.1")


def main():
    test_versions_compare_as_numbers()
    test_matching_backtracks_as_python_does()
    test_a_match_is_anchored_as_its_function_says()
    test_splitting_and_replacing()
    test_a_malformed_pattern_is_an_error()
    test_paths_are_taken_apart_as_text()
    test_small_modules()
