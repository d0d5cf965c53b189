// Tensors as values, and the routines that no kernel expresses. Each routine gives a
// contiguous tensor, which is fresh unless it says otherwise.

#include <algorithm>
#include <cstring>

#include "runtime/accelerator.h"
#include "runtime/bind.h"
#include "runtime/compare.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/recycler.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

int dimension(std::int64_t dim, int rank) {
  if (rank == 0) fail("IndexError", "Dimension specified as {} but tensor has no dimensions", dim);
  if (dim < -rank || dim >= rank) {
    fail("IndexError", "Dimension out of range (expected to be in range of [{}, {}], but got {})",
         -rank, rank - 1, dim);
  }
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

std::shared_ptr<Storage> storage_of(const Tensor& x) { return x.storage(); }
std::int64_t size_at(const Tensor& x, std::int64_t d) { return x.sizes()[dimension(d, x.rank())]; }
std::int64_t stride_at(const Tensor& x, std::int64_t d) {
  return x.strides()[dimension(d, x.rank())];
}
std::int64_t offset_in_storage(const Tensor& x) { return x.offset(); }
std::int64_t bytes_in(const Value& storage) {
  return static_cast<std::int64_t>(storage.as_storage()->bytes());
}
Tensor copy(const Tensor& x) { return x.copy_as(x.dtype()); }
Tensor contiguous(const Tensor& x) { return x.contiguous(); }

// Nested lists.

bool is_nested(const Value& value) { return value.is(Tag::List) || value.is(Tag::Tuple); }

/// As PyTorch, which lets a negative int wrap to an unsigned one.
void require_in_range(const Value& number, DType dtype) {
  if (dtype == DType::Bool || dtype > DType::Int64 || !is_number(number)) return;
  const std::int64_t highest = dtype == DType::UInt8 ? 255 : INT64_MAX >> (64 - 8 * size_of(dtype));
  const bool is_float = number.is(Tag::Float);
  const std::int64_t lowest = dtype != DType::UInt8 ? -highest - 1 : is_float ? 0 : -highest;
  const long double exact =
      is_float ? static_cast<long double>(number.as_float()) : number.as_int();
  if (exact >= lowest && exact <= highest) return;
  fail("RuntimeError", "value cannot be converted to type {} without overflow", name_of(dtype));
}

/// Writes `data` from element `next` on, and gives the position after it.
std::int64_t fill_from(const Value& data, const Tensor& result, int dim, std::int64_t next) {
  if (dim == result.rank()) {
    const bool is_element = data.is(Tag::Tensor) && data.as_tensor().numel() == 1;
    const Value number = is_element ? element_of(data.as_tensor(), 0) : data;
    require_in_range(number, result.dtype());
    set_element(result, next, number);
    return next + 1;
  }
  if (!is_nested(data)) fail("TypeError", "not a sequence");
  if (std::ssize(items_of(data)) != result.sizes()[dim]) {
    fail("ValueError", "expected sequence of length {} at dim {} (got {})", result.sizes()[dim],
         dim, items_of(data).size());
  }
  for (const Value& item : items_of(data)) next = fill_from(item, result, dim + 1, next);
  return next;
}

Tensor from_list(const Value& data, const Value& dtype) {
  Shape sizes;
  for (const Value* level = &data; is_nested(*level); level = items_of(*level).data()) {
    if (sizes.size() == 128) fail("ValueError", "too many dimensions '{}'", type_name(*level));
    sizes.push_back(std::ssize(items_of(*level)));
    if (sizes.back() == 0) break;
  }
  Tensor result = Tensor::empty(dtype.as_dtype(), std::move(sizes));
  fill_from(data, result, 0, 0);
  return result;
}

Value nested_from(const Tensor& x, int dim, std::int64_t offset) {
  if (dim == x.rank()) return element_of(x, offset);
  List items(checked_length(x.sizes()[dim]));
  for (std::int64_t i = 0; i < std::ssize(items); ++i) {
    items[i] = nested_from(x, dim + 1, offset + i * x.strides()[dim]);
  }
  return items;
}

Value to_list(const Tensor& x) { return nested_from(x, 0, 0); }

// Routines.

/// Copies each part to its place in `result`, which has one more dimension if they are stacked.
void interleave_on(Accelerator& device, const List& parts, const Tensor& result, int dim) {
  std::int64_t offset = 0;
  for (const Value& item : parts) {
    const Tensor& part = item.as_tensor();
    if (part.numel() == 0) continue;
    const bool is_stacked = part.rank() < result.rank();
    Shape strides = result.strides();
    if (is_stacked) strides.erase(strides.begin() + dim);
    device.copy(part, {result.storage(), result.dtype(), part.sizes(), std::move(strides), offset});
    offset += (is_stacked ? 1 : part.sizes()[dim]) * result.strides()[dim];
  }
}

/// A tensor of `sizes` that has, at each position before `dim`, the elements of each part in turn.
Tensor interleave(Accelerator* device, const List& parts, Shape sizes, int dim) {
  const DType dtype = parts.front().as_tensor().dtype();
  for (const Value& part : parts) {
    if (part.as_tensor().dtype() != dtype) {
      unsupported("joining a list of tensors of several dtypes");
    }
  }
  if (device != nullptr) {
    Tensor result = device->empty(dtype, std::move(sizes));
    interleave_on(*device, parts, result, dim);
    return result;
  }
  Tensor result = Tensor::empty(dtype, std::move(sizes));
  if (result.numel() == 0) return result;
  std::int64_t rows = 1;
  for (int d = 0; d < dim; ++d) rows *= result.sizes()[d];
  const std::size_t row_bytes = result.numel() / rows * size_of(dtype);
  std::byte* target = result.data();
  for (const Value& item : parts) {
    const Tensor& part = item.as_tensor();
    const std::size_t bytes = part.numel() / rows * size_of(dtype);
    if (rows == 1) {
      copy_elements(part, target);
    } else if (bytes > 0) {
      const Tensor dense = part.contiguous();
      const std::byte* source = dense.data();
      for (std::int64_t i = 0; i < rows; ++i) {
        std::memcpy(target + i * row_bytes, source + i * bytes, bytes);
      }
    }
    target += bytes;
  }
  return result;
}

/// PyTorch lets a tensor of the sizes [0] join tensors of any sizes.
bool is_neutral(const Value& part) {
  return part.as_tensor().rank() == 1 && part.as_tensor().numel() == 0;
}

void require_joinable(const Tensor& first, const Tensor& part, std::size_t position, int dim) {
  if (part.rank() != first.rank()) {
    fail("RuntimeError", "Tensors must have same number of dimensions: got {} and {}", first.rank(),
         part.rank());
  }
  for (int d = 0; d < part.rank(); ++d) {
    if (d == dim || part.sizes()[d] == first.sizes()[d]) continue;
    fail("RuntimeError",
         "Sizes of tensors must match except in dimension {}. Expected size {} but got size {} for "
         "tensor number {} in the list.",
         dim, first.sizes()[d], part.sizes()[d], position);
  }
}

Tensor cat(Context& context, const Value& sequence, std::int64_t given_dim) {
  const List& parts = items_of(sequence);
  if (parts.empty()) fail("ValueError", "torch.cat(): expected a non-empty list of Tensors");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].as_tensor().rank() > 0) continue;
    fail("RuntimeError", "zero-dimensional tensor (at position {}) cannot be concatenated", i);
  }
  ++context.launched;
  const auto model = std::find_if_not(parts.begin(), parts.end(), is_neutral);
  if (model == parts.end()) return interleave(context.accelerator, parts, {0}, 0);
  const Tensor& first = model->as_tensor();
  const int dim = dimension(given_dim, first.rank());
  Shape sizes = recycled_copy(first.sizes());
  sizes[dim] = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (is_neutral(parts[i])) continue;
    require_joinable(first, parts[i].as_tensor(), i, dim);
    sizes[dim] += parts[i].as_tensor().sizes()[dim];
  }
  return interleave(context.accelerator, parts, std::move(sizes), dim);
}

Tensor stack(Context& context, const Value& sequence, std::int64_t given_dim) {
  const List& parts = items_of(sequence);
  if (parts.empty()) fail("RuntimeError", "stack expects a non-empty TensorList");
  const Shape& first = parts.front().as_tensor().sizes();
  Shape sizes = recycled<std::int64_t>(first.size() + 1);
  sizes.assign(first.begin(), first.end());
  const int dim = dimension(given_dim, static_cast<int>(sizes.size()) + 1);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const Shape& other = parts[i].as_tensor().sizes();
    if (other == sizes) continue;
    fail("RuntimeError",
         "stack expects each tensor to be equal size, but got {} at entry 0 and {} at entry {}",
         repr(List(sizes.begin(), sizes.end())), repr(List(other.begin(), other.end())), i);
  }
  ++context.launched;
  sizes.insert(sizes.begin() + dim, std::ssize(parts));
  return interleave(context.accelerator, parts, std::move(sizes), dim);
}

/// The first `length` slices of the contiguous `room` along `dim`, then those of `part`, then spare
/// ones. That is `room` itself, if it has enough and came from here.
Tensor extend(Context& context, const Tensor& room, const Tensor& part, std::int64_t dim,
              std::int64_t length, bool is_ours) {
  ++context.launched;
  const std::int64_t needed = length + part.sizes()[dim];
  const bool moves = !is_ours || needed > room.sizes()[dim];
  Tensor result = room;
  if (moves) {
    Shape sizes = recycled_copy(room.sizes());
    sizes[dim] = needed + needed / 2 + 16;
    result = Tensor::empty(room.dtype(), std::move(sizes));
  }
  std::int64_t rows = 1;
  auto slice_bytes = static_cast<std::int64_t>(size_of(room.dtype()));
  for (int d = 0; d < room.rank(); ++d) {
    if (d != dim) (d < dim ? rows : slice_bytes) *= room.sizes()[d];
  }
  const auto place = [&](const Tensor& source, std::int64_t count, std::int64_t start) {
    for (std::int64_t row = 0; row < rows && count * slice_bytes > 0; ++row) {
      std::memcpy(result.data() + (row * result.sizes()[dim] + start) * slice_bytes,
                  source.data() + row * source.sizes()[dim] * slice_bytes, count * slice_bytes);
    }
  };
  if (moves) place(room, length, 0);
  place(part.contiguous(), needed - length, length);
  return result;
}

constexpr Builtin kTable[] = {
    builtin<storage_of>("tensor.storage", Effect::None, kKeeps),
    builtin<size_at>("tensor.size", Effect::None),
    builtin<stride_at>("tensor.stride", Effect::None),
    builtin<offset_in_storage>("tensor.offset", Effect::None),
    builtin<bytes_in>("storage.bytes", Effect::None),
    builtin<copy>("tensor.copy", Effect::Reads),
    builtin<contiguous>("tensor.contiguous", Effect::Reads, kKeeps),
    builtin<from_list>("tensor.from_list", Effect::Reads),
    builtin<to_list>("tensor.to_list", Effect::Reads),
    builtin<cat>("tensor.cat", Effect::Reads),
    builtin<stack>("tensor.stack", Effect::Reads),
    builtin<extend>("tensor.extend", Effect::Reads),
};

}  // namespace

std::span<const Builtin> tensor_builtins() { return kTable; }

}  // namespace braze::runtime
