"""Checkpoints, shards, wrong kinds of file, and what the command says about an archive."""

import argparse
import inspect
import json
import pickle
import unittest

import safetensors.torch
import torch
from support import Case, braze, repack
from torch import Tensor, nn


def network():
    return nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 3)).eval()


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.labels = nn.Linear(3, 2), ["a", "b"]

    def forward(self, x: Tensor, scale: float = 2.0) -> Tensor:
        return self.inner(x) * scale

    @torch.jit.export
    def waves(self, x: Tensor, fast: bool) -> Tensor:
        if fast:
            return x.sin() + x.cos()
        return x


class Codec(nn.Module):
    @torch.jit.export
    def decode(self, x: Tensor) -> Tensor:
        return x.exp()

    @torch.jit.export
    def encode(self, x: Tensor) -> Tensor:
        return x.abs().log()


def line_of(function, offset):
    return inspect.getsourcelines(function)[1] + offset


class Weights(Case):
    def setUp(self):
        super().setUp()
        self.source, self.weights = self.folder / "model.py", self.folder / "weights.pt"
        self.source.write_text(
            f"from torch import nn\n{inspect.getsource(network)}model = network()"
        )
        self.model, self.x = network(), torch.randn(2, 3)
        self.model[1].running_mean.normal_()
        self.model[2].weight = nn.Parameter(self.model[0].weight.t())
        self.state = self.model.state_dict()

    def assert_loads(self, program=None):
        flags = ["--weights", self.weights]
        self.assert_gives(self.model(self.x), program or self.source, self.x, flags=flags)

    def assert_refused(self, text):
        self.assert_refuses(1, text, "run", self.source, "f32[2,3]", "--weights", self.weights)

    def test_state_dicts(self):
        training = {"epoch": 3, "options": argparse.Namespace(tags={1, 2}, seed=2**70, key=b"k")}
        training["options"].parent = training
        for saved, protocol in [
            (self.state, 2),
            (self.model.state_dict(keep_vars=True), 5),
            (training | {"state_dict": self.state}, 2),
            (training | {"model": self.state}, 4),
        ]:
            torch.save(saved, self.weights, pickle_protocol=protocol)
            self.assert_loads()

    def test_without_checksums(self):
        torch.serialization.set_crc32_options(False)
        self.addCleanup(torch.serialization.set_crc32_options, True)
        torch.save(self.state, self.weights)
        self.assert_loads()

    def test_for_an_archive(self):
        torch.save(self.state, self.weights)
        self.assert_loads(self.saved(network()))

    def test_shards(self):
        homes = {name: "a.safetensors" if name < "2" else "b.bin" for name in self.state}
        for file, save in ("a.safetensors", safetensors.torch.save_file), ("b.bin", torch.save):
            save({n: x for n, x in self.state.items() if homes[n] == file}, self.folder / file)
        for changes, fault in [
            ({}, None),
            ({"0.bias": "b.bin"}, "b.bin lacks the tensor '0.bias'"),
            ({"0.bias": "c.bin"}, "c.bin: No such file"),
            ({"0.bias": "../b.bin"}, "no file beside it"),
        ]:
            self.weights.write_text(json.dumps({"weight_map": homes | changes}))
            self.assert_refused(fault) if fault else self.assert_loads()
        self.weights.write_text('{\n"weight_map": {},\n}')
        self.assert_refused("JSON index.*line 3")

    def test_what_is_no_state_dict(self):
        for saved, fault in [
            (self.model, "whole pickled 'torch.nn.modules.container.Sequential'.*state_dict"),
            ({"net": self.state}, "entry 'net' is no tensor"),
            (self.x, "one tensor"),
        ]:
            torch.save(saved, self.weights)
            self.assert_refused(fault)
        torch.save(self.state, self.weights, _use_new_zipfile_serialization=False)
        self.assert_refused("before PyTorch 1.6.*torch.load")
        self.weights = self.saved(self.model)
        self.assert_refused("give it as the program")


class Messages(Case):
    def test_wrong_kinds_of_program(self):
        path, whole = self.folder / "file.pt", self.saved(Outer()).read_bytes()
        for content, text in [
            (whole[: len(whole) // 2], "cut short"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            (b"\x08\x08\x12\x07pytorch", "ONNX"),
            (b"<!DOCTYPE html>\n", "web page"),
            (pickle.dumps([1]), "plain pickle"),
            (safetensors.torch.save({"a": torch.ones(1)}), "--weights"),
            (b"", "empty"),
        ]:
            path.write_bytes(content)
            self.assert_refuses(1, text, "run", path)
        torch.save({"a": torch.ones(1)}, path)
        self.assert_refuses(1, "checkpoint from torch.save.*--weights", "run", path)
        with torch.serialization._open_zipfile_writer(str(path)) as package:
            package.write_record("archive_format", "pt2", 3)
        self.assert_refuses(1, "torch.export", "run", path)

    def test_a_pickle_names_nothing_that_runs(self):
        made = self.folder / "made"
        code = b"\x80\x02cos\nmkdir\n" + pickle.dumps((str(made),), 2)[2:-1] + b"R."
        path = repack(self.saved(Outer()), lambda name, data: code if name == "data.pkl" else data)
        self.assert_refuses(1, "call of 'os.mkdir'", "run", path)
        self.assertFalse(made.exists())

    def test_a_view_stays_inside_its_storage(self):
        path = repack(
            self.saved(Outer()), lambda name, data: data[4:] if name == "data/0" else data
        )
        self.assert_refuses(1, r"sizes \[2, 3\].*storage of 5 elements", "run", path, "f32[3]")

    def test_errors_point_at_the_authors_line(self):
        place = rf"^\S*files_test.py:{line_of(Outer.forward, 1)}"
        done = self.assert_refuses(1, f"{place}:16: error", "run", self.saved(Outer()), "f32[4]")
        self.assertIn("return self.inner(x) * scale", done.stderr)
        path = self.saved(torch.jit.trace(Outer(), torch.ones(3)))
        self.assert_refuses(1, place, "run", path, "f32[4]")
        repack(path, lambda name, data: None if name.endswith(".debug_pkl") else data)
        self.assert_refuses(
            1, r"model.pt/code/\S*linear\S*:\d+.*\n.*torch.linear", "run", path, "f32[4]"
        )

    def test_unknown_operators_count_where_they_are_reached(self):
        def rename(name, data):
            renamed = data.replace(b"torch.sin(", b"ops.a.sin(").replace(b".cos(", b".koz(")
            return renamed if name.endswith(".py") else data

        path = repack(self.saved(Outer()), rename)
        self.assertEqual(braze("run", path, "f32[3]", False, "--entry", "waves").returncode, 0)
        waves = path, "f32[3]", True, "--entry", "waves"
        self.assert_refuses(3, "operator a::sin is not supported", "run", *waves)
        self.assert_refuses(3, "(?s)a::sin.*aten::koz", "check", *waves)
        done = braze("check", path, "f32[3]")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, "(?s)a::sin.*does not reach.*aten::koz")

    def test_inspect(self):
        path = self.saved(Outer(), _extra_files={"config.json": '{"rate": 8}'})
        self.assertEqual(
            braze("inspect", path).stdout,
            "methods:\n"
            "  forward(x: Tensor, scale: float=2.) -> Tensor\n"
            "  waves(x: Tensor, fast: bool) -> Tensor\n"
            "attributes:\n"
            "  labels: ['a', 'b']\n"
            "  inner.weight: f32[2, 3]\n"
            "  inner.bias: f32[2]\n"
            "extra files:\n"
            "  config.json: 11 bytes, '{\"rate\": 8}'\n",
        )

    def test_without_forward(self):
        path = self.saved(Codec())
        self.assert_refuses(1, "name an entry: decode, encode", "run", path, "f32[1]")
        self.assert_agrees(path, torch.randn(2), method="encode")


if __name__ == "__main__":
    unittest.main()
