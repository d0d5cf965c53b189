#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "braze/model.h"
#include "braze/value.h"

/// Values to and from files and text. A fault is an `Error` that names the file and the cause.
namespace braze {

Tensor read_npy(const std::filesystem::path& path);
NamedTensors read_safetensors(const std::filesystem::path& path);
/// A safetensors file, a state dict that `torch.save` wrote, or the JSON index of shards of either.
/// They are for `Options::weights`. Large ones stay where the file has them, even if that is
/// misaligned for their dtype; `read_safetensors` and `Tensor::copy_as` give aligned elements.
NamedTensors read_weights(const std::filesystem::path& path);
/// The bytes that `torch.jit.save` was given as `_extra_files`, by name.
std::map<std::string, std::string> read_extra_files(const std::filesystem::path& archive);
/// A file appears whole or not at all: a write that fails or is killed leaves an earlier one
/// untouched.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);
void write_safetensors(const std::filesystem::path& path, const NamedTensors& tensors);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The value of a Python literal.
Value parse_literal(const std::string& text);
/// One line of JSON, in the form that docs/command-line.md gives.
std::string to_json(const Value& value);

}  // namespace braze
