#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "api/tensor_file.h"
#include "braze/io.h"
#include "runtime/complex.h"
#include "runtime/fail.h"

namespace braze {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthPosition = kMagic.size() + 2;  // After the version's two bytes.

constexpr std::pair<std::string_view, DType> kTypeCodes[] = {
    {"b1", DType::Bool},      {"u1", DType::UInt8},       {"i1", DType::Int8},
    {"i2", DType::Int16},     {"i4", DType::Int32},       {"i8", DType::Int64},
    {"f2", DType::Float16},   {"f4", DType::Float32},     {"f8", DType::Float64},
    {"c8", DType::Complex64}, {"c16", DType::Complex128},
};

struct Header {
  Value type;  ///< Such as '<f4', or a list of fields.
  bool is_fortran = false;
  Shape sizes;
  std::size_t end = 0;
};

Header read_header(const api::TensorFile& file) {
  const std::string_view bytes = file.bytes();
  if (bytes.starts_with("PK")) file.reject("it is a zip archive, such as .npz, not a .npy file");
  if (!bytes.starts_with(kMagic)) file.reject("it is not a .npy file");
  if (bytes.size() < kLengthPosition) file.reject("it is truncated before its header");
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) file.reject(fmt::format(".npy has no version {}", version));
  const std::string_view text = file.header_at(kLengthPosition, version == 1 ? 2 : 4);

  try {
    const Value fields = parse_literal(std::string(text.substr(0, text.rfind('}') + 1)));
    const auto field = [&](const char* name) -> const Value& {
      const Value* value = fields.as_dict().find(name);
      if (value == nullptr) fail("KeyError", "it has no '{}'", name);
      return *value;
    };
    Header header{.type = field("descr"), .is_fortran = field("fortran_order").as_bool()};
    for (const Value& size : field("shape").as_tuple().items) header.sizes.push_back(size.as_int());
    header.end = text.end() - bytes.begin();
    return header;
  } catch (const Error& error) {
    file.reject("its header is malformed: " + error.message);
  }
}

DType dtype_of(const Value& type, const std::filesystem::path& path) {
  if (!type.is(Value::Tag::Str)) unsupported("the structured array in {}", path.string());
  std::string_view code = type.as_str();
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const auto& [known, dtype] : kTypeCodes) {
    if (known == code) return dtype;
  }
  unsupported("the dtype '{}' in {}", type.as_str(), path.string());
}

void swap_bytes(const Tensor& tensor) {
  const std::size_t size = size_of(tensor.dtype());
  std::byte* element = tensor.data();
  for (std::int64_t left = tensor.numel(); left > 0; --left, element += size) {
    std::reverse(element, element + size);
  }
}

Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

std::string header_for(const Tensor& tensor, std::string_view code) {
  std::string shape;
  for (const std::int64_t size : tensor.sizes()) shape += fmt::format("{}, ", size);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({})}}",
                                 size_of(tensor.dtype()) == 1 ? '|' : '<', code, shape);
  // The elements start at a multiple of 64 bytes.
  text.append(63 - (kLengthPosition + 2 + text.size()) % 64, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + api::little_endian(text.size(), 2) + text;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path) {
  const api::TensorFile file(path);
  const Header header = read_header(file);
  const DType dtype = dtype_of(header.type, path);
  Tensor stored = file.tensor_at(
      header.end, dtype, header.is_fortran ? reversed(header.sizes) : header.sizes, "the array");
  if (header.type.as_str().starts_with('>')) swap_bytes(runtime::stored_reals(stored));
  if (!header.is_fortran) return stored;
  return {stored.storage(), dtype, header.sizes, reversed(stored.strides())};
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  for (const auto& [code, dtype] : kTypeCodes) {
    if (dtype != tensor.dtype()) continue;
    api::write_tensor_file(path, header_for(tensor, code), {&tensor, 1});
    return;
  }
  fail("", "cannot write {}: .npy has no {}; .safetensors does", path.string(),
       name_of(tensor.dtype()));
}

}  // namespace braze
