#include <algorithm>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "api/tensor_file.h"
#include "braze/io.h"
#include "runtime/fail.h"
#include "runtime/file_pages.h"

namespace braze {
namespace {

using nlohmann::json;

constexpr std::size_t kLengthBytes = 8;
constexpr std::string_view kMetadata = "__metadata__";

/// In the order of `DType`. The format has no complex128.
constexpr std::string_view kDTypeNames[] = {"BOOL", "U8",   "I8",  "I16", "I32", "I64",
                                            "F16",  "BF16", "F32", "F64", "C64"};
/// How the names of the format's other dtypes begin.
constexpr std::string_view kOtherDTypes[] = {"F4", "F6_", "F8_", "U16", "U32", "U64"};

/// A tensor's line in the header.
struct Entry {
  std::string name;
  std::string dtype;
  Shape sizes;
  std::int64_t begin = 0;  ///< From the header's end.
  std::int64_t end = 0;
};

bool is_list_of_counts(const json& list) {
  return list.is_array() && std::all_of(list.begin(), list.end(), [](const json& item) {
           return item.is_number_unsigned() && item.get<std::int64_t>() >= 0;
         });
}

Entry read_entry(const api::TensorFile& file, const std::string& name, const json& fields) {
  const auto field = [&](const char* key, bool (*is_valid)(const json&)) -> const json& {
    if (!fields.contains(key) || !is_valid(fields[key])) {
      file.reject(fmt::format("tensor '{}' has no valid \"{}\"", name, key));
    }
    return fields[key];
  };
  const json& dtype = field("dtype", [](const json& value) { return value.is_string(); });
  const json& sizes = field("shape", is_list_of_counts);
  const json& offsets = field("data_offsets", [](const json& value) {
    return is_list_of_counts(value) && value.size() == 2 && value[0] <= value[1];
  });
  return {name, dtype.get<std::string>(), sizes.get<Shape>(), offsets[0].get<std::int64_t>(),
          offsets[1].get<std::int64_t>()};
}

/// In the order of their elements in the file.
std::vector<Entry> read_entries(const api::TensorFile& file, std::string_view header) {
  const json table = json::parse(header, nullptr, /*allow_exceptions=*/false);
  if (!table.is_object()) file.reject("its header is not valid JSON");
  std::vector<Entry> entries;
  for (const auto& [name, fields] : table.items()) {
    if (name != kMetadata) entries.push_back(read_entry(file, name, fields));
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });
  return entries;
}

DType dtype_of(const Entry& entry, const api::TensorFile& file, const std::filesystem::path& path) {
  const auto* found = std::find(std::begin(kDTypeNames), std::end(kDTypeNames), entry.dtype);
  if (found != std::end(kDTypeNames)) return static_cast<DType>(found - kDTypeNames);
  for (const std::string_view other : kOtherDTypes) {
    if (!entry.dtype.starts_with(other)) continue;
    unsupported("the dtype {} of '{}' in {}", entry.dtype, entry.name, path.string());
  }
  file.reject(fmt::format("tensor '{}' has the unknown dtype '{}'", entry.name, entry.dtype));
}

void check_format(const api::TensorFile& file) {
  const std::string_view bytes = file.bytes();
  if (bytes.size() <= kLengthBytes) file.reject("it is too short for a safetensors file");
  if (bytes.starts_with("PK\3\4")) {
    file.reject("it is a zip archive, such as torch.save writes, not a safetensors file");
  }
  if (bytes[kLengthBytes] != '{') file.reject("it is not a safetensors file");
}

std::int64_t bytes_of(const Tensor& tensor) {
  return tensor.numel() * static_cast<std::int64_t>(size_of(tensor.dtype()));
}

}  // namespace

NamedTensors api::read_safetensors(const TensorFile& file, Misaligned misaligned) {
  check_format(file);
  const std::string_view header = file.header_at(0, kLengthBytes);

  NamedTensors tensors;
  std::int64_t taken = 0;
  for (const Entry& entry : read_entries(file, header)) {
    const std::string what = fmt::format("tensor '{}'", entry.name);
    const Tensor tensor =
        file.tensor_at(kLengthBytes + header.size() + entry.begin,
                       dtype_of(entry, file, file.path()), entry.sizes, what, misaligned);
    if (bytes_of(tensor) != entry.end - entry.begin) {
      file.reject(fmt::format("{} needs {} bytes, but its offsets span {}", what, bytes_of(tensor),
                              entry.end - entry.begin));
    }
    // Tensors with storages of their own must not share memory.
    if (entry.begin < taken) file.reject(what + " overlaps another");
    taken = entry.end;
    tensors.emplace(entry.name, tensor);
  }
  // Reading a small tensor maps the pages around it too.
  runtime::give_back_pages(std::as_bytes(std::span(file.bytes())));
  return tensors;
}

NamedTensors read_safetensors(const std::filesystem::path& path) {
  return api::read_safetensors(api::TensorFile(path), api::Misaligned::Copied);
}

void write_safetensors(const std::filesystem::path& path, const NamedTensors& tensors) {
  if (tensors.contains(std::string(kMetadata))) {
    fail("", "cannot write {}: the name '{}' is reserved", path.string(), kMetadata);
  }
  for (const auto& [name, tensor] : tensors) {
    if (tensor.dtype() != DType::Complex128) continue;
    fail("", "cannot write {}: .safetensors has no complex128; .npy does", path.string());
  }
  json table = json::object();
  std::vector<Tensor> in_order;
  std::int64_t end = 0;
  // The widest elements come first, so that every tensor is aligned.
  for (const std::size_t width : {8, 4, 2, 1}) {
    for (const auto& [name, tensor] : tensors) {
      if (size_of(tensor.dtype()) != width) continue;
      table[name] = {{"dtype", kDTypeNames[static_cast<int>(tensor.dtype())]},
                     {"shape", tensor.sizes()},
                     {"data_offsets", {end, end + bytes_of(tensor)}}};
      end += bytes_of(tensor);
      in_order.push_back(tensor);
    }
  }
  std::string header = table.dump(-1, ' ', false, json::error_handler_t::replace);
  header.append(-header.size() % kLengthBytes, ' ');
  api::write_tensor_file(path, api::little_endian(header.size(), kLengthBytes) + header, in_order);
}

}  // namespace braze
