#include "braze/wrap.h"

#include <algorithm>

#include "runtime/complex.h"
#include "runtime/fail.h"

namespace braze {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 56;

/// `base + a * b`.
std::int64_t add_product(std::int64_t base, std::int64_t a, std::int64_t b) {
  if (a != 0 && b > (kMostElements - base) / a) fail("ValueError", "wrap: the tensor is too large");
  return base + a * b;
}

void require_counts(const Shape& counts, std::string_view what) {
  for (const std::int64_t count : counts) {
    if (count < 0) fail("ValueError", "wrap: the {} {} is negative", what, count);
  }
}

}  // namespace

Tensor wrap(void* data, DType dtype, Shape sizes, Shape strides, std::shared_ptr<void> owner) {
  require_counts(sizes, "size");
  require_counts(strides, "stride");
  if (!strides.empty() && strides.size() != sizes.size()) {
    fail("ValueError", "wrap: there are {} sizes, but {} strides", sizes.size(), strides.size());
  }
  if (std::ranges::count(sizes, 0) > 0) return Tensor::empty(dtype, std::move(sizes));
  if (data == nullptr) fail("ValueError", "wrap: the pointer is null");
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(runtime::part_dtype(dtype)) != 0) {
    fail("ValueError", "wrap: the pointer is not aligned for {}", name_of(dtype));
  }

  const bool is_contiguous = strides.empty();
  strides.resize(sizes.size());
  std::int64_t elements = 1;
  std::int64_t extent = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    // A stride that is never taken would only make for another signature.
    if (is_contiguous || sizes[dim] == 1) strides[dim] = elements;
    elements = add_product(0, elements, sizes[dim]);
    extent = add_product(extent, sizes[dim] - 1, strides[dim]);
  }
  return {Storage::wrap(data, extent * size_of(dtype), std::move(owner)), dtype, std::move(sizes),
          std::move(strides)};
}

}  // namespace braze
