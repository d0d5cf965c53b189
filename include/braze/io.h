#pragma once

#include <filesystem>
#include <string>

#include "braze/model.h"
#include "braze/value.h"

/// Values to and from files and text. A fault is an `Error` that names the file and the cause.
namespace braze {

Tensor read_npy(const std::filesystem::path& path);
NamedTensors read_safetensors(const std::filesystem::path& path);
/// A failed write leaves an earlier file untouched.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);
void write_safetensors(const std::filesystem::path& path, const NamedTensors& tensors);

/// The value of a Python literal.
Value parse_literal(const std::string& text);
/// One line of JSON, in the form that docs/command-line.md gives.
std::string to_json(const Value& value);

}  // namespace braze
