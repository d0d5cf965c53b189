#include "frontend/archive/stored_tensors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/fail.h"

namespace braze::archive {
namespace {

using Kind = Pickled::Kind;

constexpr std::size_t kMaxRank = 64;
constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;
constexpr std::string_view kRebuild = "torch._utils._rebuild_";

constexpr std::pair<std::string_view, DType> kStorageTypes[] = {
    {"torch.BoolStorage", DType::Bool},
    {"torch.ByteStorage", DType::UInt8},
    {"torch.CharStorage", DType::Int8},
    {"torch.ShortStorage", DType::Int16},
    {"torch.IntStorage", DType::Int32},
    {"torch.LongStorage", DType::Int64},
    {"torch.HalfStorage", DType::Float16},
    {"torch.BFloat16Storage", DType::BFloat16},
    {"torch.FloatStorage", DType::Float32},
    {"torch.DoubleStorage", DType::Float64},
    {"torch.ComplexFloatStorage", DType::Complex64},
    {"torch.ComplexDoubleStorage", DType::Complex128},
    {"torch.QUInt8Storage", DType::UInt8},
    {"torch.QInt8Storage", DType::Int8},
    {"torch.QInt32Storage", DType::Int32}};

DType dtype_stored_in(std::string_view type) {
  for (const auto& [name, dtype] : kStorageTypes) {
    if (name == type) return dtype;
  }
  if (type.starts_with("torch.") && type.ends_with("Storage")) unsupported("a {}", type);
  fail("", "'{}' is no type of storage", type);
}

Shape counts_in(const Pickled& tuple) {
  if (!tuple.is(Kind::Tuple)) fail("", "a shape is malformed");
  if (tuple.items.size() > kMaxRank) {
    fail("", "a tensor of {} dimensions passes the limit of {}", tuple.items.size(), kMaxRank);
  }
  Shape counts;
  for (const Pickled* item : tuple.items) counts.push_back(item->integer());
  return counts;
}

bool lies_within(const Shape& sizes, const Shape& strides, std::int64_t offset, std::int64_t room) {
  const auto is_count = [](std::int64_t n) { return n >= 0 && n <= kMaxElements; };
  if (sizes.size() != strides.size() || !is_count(offset)) return false;
  std::int64_t elements = 1;
  std::int64_t last = offset;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const std::int64_t size = std::max<std::int64_t>(sizes[d], 1);
    if (!is_count(sizes[d]) || !is_count(strides[d]) || size > kMaxElements / elements ||
        (size > 1 && strides[d] > kMaxElements / (size - 1))) {
      return false;
    }
    elements *= size;
    last += (size - 1) * strides[d];
  }
  return last < room || std::ranges::count(sizes, 0) > 0;
}

/// Kernels take a bool to be 0 or 1. Only other bytes are written, so that pages stay shared.
void normalise_bools(const Storage& storage) {
  for (std::byte& byte : std::span(storage.data(), storage.bytes())) {
    if (byte > std::byte{1}) byte = std::byte{1};
  }
}

}  // namespace

const StoredTensors::Loaded& StoredTensors::storage_of(const Pickled& reference) {
  if (!reference.is(Kind::Persistent) || reference[0][0].text() != "storage") {
    fail("", "a tensor has no storage");
  }
  // The device that follows the key is only where the storage was when it was saved.
  const DType dtype = dtype_stored_in(reference[0][1].name());
  const std::string record = folder_ + '/' + reference[0][2].text();
  auto found = loaded_.find(record);
  if (found == loaded_.end()) {
    found = loaded_.emplace(record, Loaded{zip_.map(record, size_of(dtype)), dtype}).first;
    if (dtype == DType::Bool) normalise_bools(*found->second.storage);
  }
  if (found->second.dtype != dtype) fail("", "the storage '{}' has two dtypes", record);
  return found->second;
}

std::optional<Tensor> StoredTensors::tensor_of(const Pickled& part) {
  std::string_view function = part.name();
  const Pickled* arguments = part.arguments;
  if (function.starts_with("torch._utils._rebuild_parameter")) {
    function = part.argument(0).name();
    arguments = part.argument(0).arguments;
  } else if (function == "torch._tensor._rebuild_from_type_v2") {
    function = part.argument(0).name();
    arguments = &part.argument(2);
  }
  if (!function.starts_with(kRebuild) || arguments == nullptr) return std::nullopt;
  function.remove_prefix(kRebuild.size());
  const Pickled& given = *arguments;
  if (function == "tensor_v3") unsupported("a tensor of {}", given[6].name());
  if (function != "tensor_v2" && function != "tensor" && function != "qtensor") {
    unsupported("a stored {}", function);
  }
  if (function == "tensor_v2" && given.items.size() > 6 && !given[6].items.empty()) {
    unsupported("a stored tensor with a pending conjugation or negation");
  }

  const auto& [storage, dtype] = storage_of(given[0]);
  const std::int64_t offset = given[1].integer();
  Shape sizes = counts_in(given[2]);
  Shape strides = counts_in(given[3]);
  const auto room = static_cast<std::int64_t>(storage->bytes() / size_of(dtype));
  if (!lies_within(sizes, strides, offset, room)) {
    fail("",
         "a tensor of sizes {}, strides {} and offset {} does not fit its storage of {} elements",
         sizes, strides, offset, room);
  }
  const bool is_empty = std::ranges::count(sizes, 0) > 0;
  return Tensor(storage, dtype, std::move(sizes), std::move(strides), is_empty ? 0 : offset);
}

const Pickled* quantisation_of(const Pickled& part) {
  return part.name() == "torch._utils._rebuild_qtensor" ? &part.argument(4) : nullptr;
}

}  // namespace braze::archive
