#include "runtime/c_arguments.h"

#include <algorithm>
#include <cstring>

#include "runtime/c_errors.h"
#include "runtime/fail.h"
#include "runtime/on_exit.h"
#include "runtime/outputs.h"
#include "runtime/recycler.h"
#include "runtime/stack.h"

namespace braze::runtime {
namespace {

static_assert(static_cast<int>(DType::Complex128) == BRAZE_COMPLEX128);
static_assert(static_cast<int>(Device::Cuda) == BRAZE_CUDA);

constexpr int kMaxDepth = 1000;
constexpr int kMaxRank = 128;
/// No count of elements up to this overflows as one of bytes.
constexpr std::int64_t kMostElements = std::int64_t{1} << 56;
/// A copy starts at the same place within so many bytes, which keeps every dtype aligned.
constexpr std::size_t kWidestElement = 16;

DType dtype_of(braze_dtype dtype) {
  if (dtype < 0 || dtype > BRAZE_COMPLEX128) misuse("{} is no braze_dtype", dtype);
  return static_cast<DType>(dtype);
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > kMostElements) {
    misuse("a tensor's sizes or strides overflow");
  }
  return product;
}

/// Kernels may read one element of an empty tensor, so it gets memory of its own.
std::shared_ptr<Storage> storage_of(const braze_tensor& tensor, const HostLayout& layout) {
  if (layout.bytes == 0) return Storage::allocate(0);
  const std::size_t alignment = size_of(layout.dtype) / (is_complex(layout.dtype) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(not_null(tensor.data, "a tensor's data")) % alignment != 0) {
    misuse("the data of a {} tensor is not aligned to {} bytes", name_of(layout.dtype), alignment);
  }
  return Storage::wrap(tensor.data, layout.bytes, nullptr);
}

/// Moves storages, which lie within `extent`, to a copy of it. Their holders do not notice.
void move_together(std::span<const std::shared_ptr<Storage>> storages,
                   std::span<const std::byte> extent) {
  const std::size_t skipped = reinterpret_cast<std::uintptr_t>(extent.data()) % kWidestElement;
  const std::shared_ptr<Storage> copy = Storage::allocate(skipped + extent.size());
  std::memcpy(copy->data() + skipped, extent.data(), extent.size());
  for (const std::shared_ptr<Storage>& storage : storages) {
    std::byte* data = copy->data() + skipped + (storage->data() - extent.data());
    const std::size_t bytes = storage->bytes();
    std::destroy_at(storage.get());
    std::construct_at(storage.get(), data, bytes, copy);
  }
}

}  // namespace

HostLayout::HostLayout(const braze_tensor& tensor) : dtype(dtype_of(tensor.dtype)) {
  if (tensor.rank < 0 || tensor.rank > kMaxRank) misuse("a tensor has the rank {}", tensor.rank);
  if (tensor.device == BRAZE_CUDA) unsupported("giving a model an address on the GPU");
  if (tensor.device != BRAZE_CPU) misuse("{} is no braze_device", tensor.device);
  sizes = recycled_copy(array_of(tensor.sizes, tensor.rank, "the array of a tensor's sizes"));
  strides = recycled_copy(sizes);

  std::int64_t dense = 1;
  bool is_contiguous = true;
  bool is_empty = false;
  for (int d = tensor.rank - 1; d >= 0; --d) {
    if (sizes[d] < 0) misuse("a tensor has the negative size {}", sizes[d]);
    is_contiguous &= tensor.strides == nullptr || sizes[d] == 1 || tensor.strides[d] == dense;
    is_empty |= sizes[d] == 0;
    strides[d] = dense;
    dense = checked_product(dense, std::max<std::int64_t>(sizes[d], 1));
  }
  // Libraries differ in the strides that do not matter, and compiled code expects the usual ones.
  if (is_contiguous || is_empty) {
    bytes = is_empty ? 0 : dense * size_of(dtype);
    return;
  }
  std::int64_t span = 1;
  for (int d = 0; d < tensor.rank; ++d) {
    strides[d] = tensor.strides[d];
    if (strides[d] < 0) misuse("a tensor has the negative stride {}", strides[d]);
    span += checked_product(sizes[d] - 1, strides[d]);
  }
  bytes = checked_product(span, 1) * size_of(dtype);
}

Tensor HostLayout::over(std::shared_ptr<Storage> storage) {
  return {std::move(storage), dtype, std::move(sizes), std::move(strides)};
}

Tensor view_of(const braze_tensor& tensor) {
  HostLayout layout(tensor);
  return layout.over(storage_of(tensor, layout));
}

void ArgumentReader::read(std::span<const braze_value> arguments) {
  for (const braze_value& argument : arguments) {
    try {
      Value value = value_of(argument, 0);
      if (argument.name == nullptr) {
        positional_.push_back(std::move(value));
        continue;
      }
      if (*argument.name == '\0') misuse("its keyword is empty");
      if (named_count_ == named_.size()) named_.emplace_back();
      named_[named_count_].first = argument.name;
      named_[named_count_++].second = std::move(value);
    } catch (Error& error) {
      error.message = fmt::format("arguments[{}]: {}", &argument - arguments.data(), error.message);
      throw;
    }
  }
}

void ArgumentReader::clear() {
  positional_.clear();
  for (; named_count_ > 0; --named_count_) named_[named_count_ - 1].second = {};
}

Value ArgumentReader::value_of(const braze_value& value, int depth) {
  if (depth > kMaxDepth) misuse("it contains itself, or nests over {} deep", kMaxDepth);
  require_stack_to_nest(depth);
  switch (value.kind) {
    case BRAZE_KIND_NONE: return {};
    case BRAZE_KIND_BOOL: return value.as.integer != 0;
    case BRAZE_KIND_INT: return value.as.integer;
    case BRAZE_KIND_FLOAT: return value.as.real;
    case BRAZE_KIND_COMPLEX: return Complex{value.as.parts[0], value.as.parts[1]};
    case BRAZE_KIND_STR: {
      const auto text = array_of(value.as.text.data, value.as.text.size, "a str's data");
      return std::string(text.begin(), text.end());
    }
    case BRAZE_KIND_DTYPE: return dtype_of(value.as.dtype);
    case BRAZE_KIND_TENSOR: return tensor_of(value);
    case BRAZE_KIND_TUPLE: return Tuple{list_of(value.as.items, depth)};
    case BRAZE_KIND_LIST: return list_of(value.as.items, depth);
    case BRAZE_KIND_DICT: return dict_of(value.as.items, depth);
    case BRAZE_KIND_OBJECT:
    case BRAZE_KIND_OPAQUE: misuse("an object can only be in a result");
    default: misuse("{} is no braze_kind", value.kind);
  }
}

List ArgumentReader::list_of(const braze_items& items, int depth) {
  List list = recycled<Value>(items.count);
  for (const braze_value& item : array_of(items.values, items.count, "the array of items")) {
    list.push_back(value_of(item, depth + 1));
  }
  return list;
}

Dict ArgumentReader::dict_of(const braze_items& items, int depth) {
  const auto keys = array_of(items.keys, items.count, "the array of a dict's keys");
  const auto values = array_of(items.values, items.count, "the array of a dict's values");
  Dict dict;
  for (std::size_t i = 0; i < items.count; ++i) {
    dict.set(value_of(keys[i], depth + 1), value_of(values[i], depth + 1));
  }
  return dict;
}

Tensor BorrowedArguments::tensor_of(const braze_value& value) {
  const braze_tensor& tensor = value.as.tensor;
  HostLayout layout(tensor);
  std::shared_ptr<Storage> storage = storage_of(tensor, layout);
  if (layout.bytes == 0) return layout.over(std::move(storage));
  // The same tensor given twice is one, also to `is`.
  const auto same = std::ranges::find_if(borrowed_, [&](const std::shared_ptr<Storage>& earlier) {
    return earlier->data() == tensor.data && earlier->bytes() == layout.bytes;
  });
  return layout.over(same != borrowed_.end() ? *same : borrowed_.emplace_back(std::move(storage)));
}

bool BorrowedArguments::is_borrowed(const Storage& storage) const {
  return std::ranges::count(borrowed_, &storage, &std::shared_ptr<Storage>::get) > 0;
}

bool BorrowedArguments::view(const Storage& memory) const {
  return std::ranges::any_of(borrowed_, [extent = extent_of(memory)](const auto& storage) {
    return overlaps(extent_of(*storage), extent);
  });
}

bool BorrowedArguments::overlap() const {
  for (std::size_t i = 0; i < borrowed_.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      if (overlaps(extent_of(*borrowed_[i]), extent_of(*borrowed_[k]))) return true;
    }
  }
  return false;
}

void BorrowedArguments::give_back() {
  clear();
  const OnExit forget([this] { borrowed_.clear(); });
  std::erase_if(borrowed_, [](const auto& storage) { return storage.use_count() == 1; });
  std::ranges::sort(borrowed_, {}, &Storage::data);
  // Those that overlap go on doing so.
  for (auto first = borrowed_.begin(); first != borrowed_.end();) {
    std::byte* end = (*first)->data() + (*first)->bytes();
    auto last = first + 1;
    for (; last != borrowed_.end() && (*last)->data() < end; ++last) {
      end = std::max(end, (*last)->data() + (*last)->bytes());
    }
    move_together({first, last}, {(*first)->data(), end});
    first = last;
  }
}

}  // namespace braze::runtime
