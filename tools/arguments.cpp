#include "tools/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "braze/io.h"

namespace braze::tools {
namespace {

/// Null unless the arguments are examples.
using OpenSizes = std::vector<OpenSize>*;
using Named = std::vector<std::pair<std::string, Value>>;

constexpr std::string_view kSafetensors = ".safetensors";
/// What an example has for an open size.
constexpr std::int64_t kSomeSize = 2;

bool is_identifier(std::string_view text) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; };
  return !text.empty() && (text[0] < '0' || text[0] > '9') &&
         std::all_of(text.begin(), text.end(), is_part);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Removes from `text` all up to its first `separator`, and that too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

Named::iterator find_named(Named& named, std::string_view name) {
  return std::find_if(named.begin(), named.end(), [&](const auto& n) { return n.first == name; });
}

std::int64_t read_size(std::string_view text, const std::string& type) {
  if (is_identifier(text)) {
    throw UsageError(
        fmt::format("{}: only `compile` can leave the size '{}' open; give a number", type, text));
  }
  std::int64_t size = -1;
  // As in `f32[1,000]`, where the comma was meant to group digits.
  const bool has_leading_zero = text.size() > 1 && text[0] == '0';
  if (std::from_chars(text.begin(), text.end(), size).ptr != text.end() || size < 0 ||
      has_leading_zero) {
    throw UsageError(fmt::format("{}: '{}' is no size", type, text));
  }
  return size;
}

/// Normal floats; ints below 10, which can serve as indices; fair bools.
Tensor random_tensor(DType dtype, Shape sizes, unsigned seed) {
  if (is_complex(dtype)) {
    const Tensor shaped = Tensor::empty(dtype, std::move(sizes));
    const DType part = dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    return {random_tensor(part, {shaped.numel(), 2}, seed).storage(), dtype, shaped.sizes(),
            shaped.strides()};
  }
  const Tensor floats = Tensor::empty(DType::Float32, std::move(sizes));
  std::mt19937 bits(seed);
  std::normal_distribution<float> normal;
  const unsigned limit = dtype == DType::Bool ? 2 : 10;
  for (float& element : std::span(floats.data<float>(), floats.numel())) {
    element = is_floating(dtype) ? normal(bits) : static_cast<float>(bits() % limit);
  }
  return dtype == DType::Float32 ? floats : floats.copy_as(dtype);
}

/// `type` is such as `f32[8,128]`.
Tensor tensor_of_type(const std::string& type, unsigned seed, OpenSizes open_sizes) {
  std::string_view rest(type.data(), type.size() - 1);
  const std::string_view name = take_until(rest, '[');
  const std::optional<DType> dtype = dtype_named(name);
  if (!dtype) {
    throw UsageError(
        fmt::format("{}: the dtypes are f16 bf16 f32 f64 i8 i16 i32 i64 u8 bool c64 c128", type));
  }
  Shape sizes;
  std::map<int, std::string> names;
  while (!trimmed(rest).empty()) {
    const std::string_view size = trimmed(take_until(rest, ','));
    const bool is_open = open_sizes != nullptr && is_identifier(size);
    if (is_open) names.emplace(sizes.size(), size);
    sizes.push_back(is_open ? kSomeSize : read_size(size, type));
  }
  if (open_sizes == nullptr) return random_tensor(*dtype, std::move(sizes), seed);
  Tensor example = Tensor::empty(*dtype, std::move(sizes));
  for (const auto& [dim, size] : names) open_sizes->push_back({size, example, dim});
  return example;
}

Tensor tensor_by_key(const std::string& file, const std::string& key) {
  const NamedTensors tensors = read_safetensors(file);
  if (const auto found = tensors.find(key); found != tensors.end()) return found->second;
  constexpr std::size_t kLongestList = 200;
  std::string keys;
  for (const auto& [name, tensor] : tensors) {
    keys += keys.empty() ? "; it has " : ", ";
    if (keys.size() > kLongestList) {
      keys += "...";
      break;
    }
    keys += name;
  }
  throw Error(Error::Kind::Program, "", fmt::format("{} has no tensor '{}'{}", file, key, keys));
}

bool is_file(const std::string& path) {
  std::error_code unreachable;
  return std::filesystem::is_regular_file(path, unreachable);
}

Value literal_value(const std::string& text) {
  try {
    return parse_literal(text);
  } catch (const Error& error) {
    if (error.kind == Error::Kind::Unsupported) throw;
    if (is_file(text)) {
      throw UsageError(
          fmt::format("cannot read '{}': a tensor comes from a .npy or .safetensors file", text));
    }
    // The advice below would make a str of `false`, and that is true.
    if (text == "true" || text == "false" || text == "null" || text == "none") {
      throw UsageError(fmt::format("'{}' is no Python literal: write True, False or None", text));
    }
    if (text.find_first_of("\"'([{-0123456789") == 0) {
      throw UsageError(fmt::format("{} is no Python literal: {}", text, error.message));
    }
    throw UsageError(
        fmt::format("'{0}' is no Python literal, tensor type or .npy file; "
                    "for a string, keep its quotes from the shell: '\"{0}\"'",
                    text));
  }
}

Value read_value(const std::string& text, unsigned seed, OpenSizes open_sizes) {
  if (names_npy(text)) return read_npy(text);
  if (text.ends_with(kSafetensors)) {
    throw UsageError(fmt::format("name one tensor as {0}:KEY, or all with --inputs {0}", text));
  }
  const std::size_t suffix = text.find(std::string(kSafetensors) + ':');
  if (suffix != std::string::npos && text.find_first_of("\"'") > suffix) {
    const std::size_t colon = suffix + kSafetensors.size();
    return tensor_by_key(text.substr(0, colon), text.substr(colon + 1));
  }
  if (text.ends_with(']') && is_identifier(text.substr(0, text.find('[')))) {
    return tensor_of_type(text, seed, open_sizes);
  }
  return literal_value(text);
}

/// Values by the parts of their dotted keys.
struct KeyTree {
  /// Fails if the key is taken, continues another, or is continued by one.
  bool add(std::string_view key, Value item) {
    KeyTree* tree = this;
    do {
      tree = &tree->children[std::string(take_until(key, '.'))];
      if (tree->value) return false;
    } while (!key.empty());
    tree->value = std::move(item);
    return tree->children.empty();
  }

  std::optional<Value> value;
  std::map<std::string, KeyTree> children;
};

Value value_of(const KeyTree& tree) {
  if (tree.value) return *tree.value;
  List list;
  for (auto item = tree.children.find("0"); item != tree.children.end();
       item = tree.children.find(std::to_string(list.size()))) {
    list.push_back(value_of(item->second));
  }
  if (list.size() == tree.children.size()) return list;
  Dict dict;
  for (const auto& [key, child] : tree.children) dict.set(key, value_of(child));
  return dict;
}

KeyTree read_inputs(const std::string& file) {
  KeyTree root;
  // A key is sorted before those that continue it.
  for (const auto& [key, tensor] : read_safetensors(file)) {
    if (root.add(key, tensor)) continue;
    throw Error(Error::Kind::Program, "",
                fmt::format("{}: the key '{}' continues that of another tensor", file, key));
  }
  return root;
}

/// A parameter's name, which may go on as in `data.pos` or `cache.0`.
bool is_key(std::string_view text) {
  bool is_valid = is_identifier(take_until(text, '.'));
  while (!text.empty()) is_valid &= is_identifier("_" + std::string(take_until(text, '.')));
  return is_valid;
}

Arguments read_call(const Command::Call& call, OpenSizes open_sizes) {
  Arguments arguments;
  KeyTree root = call.inputs ? read_inputs(*call.inputs) : KeyTree();
  for (const auto& [name, tree] : root.children) arguments.named.emplace_back(name, Value());
  unsigned seed = 0;
  for (const std::string& word : call.arguments) {
    const std::size_t equals = word.find('=');
    const std::string key = word.substr(0, equals);
    if (equals == std::string::npos || !is_key(key) || is_file(word)) {
      arguments.positional.push_back(read_value(word, ++seed, open_sizes));
      continue;
    }
    const std::string name = key.substr(0, key.find('.'));
    if (!root.children.contains(name)) arguments.named.emplace_back(name, Value());
    if (!root.add(key, read_value(word.substr(equals + 1), ++seed, open_sizes))) {
      throw UsageError(fmt::format("the argument '{}' is given twice", key));
    }
  }
  for (auto& [name, value] : arguments.named) value = value_of(root.children.at(name));
  return arguments;
}

}  // namespace

bool names_npy(std::string_view path) { return path.ends_with(".npy") || path.ends_with(".NPY"); }

Arguments read_arguments(const Command& command) {
  return read_call({.arguments = command.arguments, .inputs = command.inputs}, nullptr);
}

Example read_example(const Command::Call& call) {
  Example example{.method = call.entry};
  example.arguments = read_call(call, &example.open_sizes);
  return example;
}

Arguments bind_arguments(Arguments arguments, const std::vector<Parameter>& parameters) {
  auto& [positional, named] = arguments;
  // The first `slot` parameters are passed by position, named ones among them.
  for (std::size_t slot = 0; slot < std::min(positional.size(), parameters.size()); ++slot) {
    if (parameters[slot].is_keyword_only) break;
    const auto found = find_named(named, parameters[slot].name);
    if (found == named.end()) continue;
    positional.insert(positional.begin() + static_cast<std::ptrdiff_t>(slot), found->second);
    named.erase(found);
  }
  return arguments;
}

}  // namespace braze::tools
