#include "braze/tensor.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "runtime/accelerator.h"
#include "runtime/complex.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/recycler.h"

namespace braze {
namespace {

struct DTypeInfo {
  std::string_view name;
  std::string_view short_name;
  std::size_t size;
};

constexpr DTypeInfo kDTypes[] = {
    {"bool", "bool", 1},   {"uint8", "u8", 1},      {"int8", "i8", 1},
    {"int16", "i16", 2},   {"int32", "i32", 4},     {"int64", "i64", 8},
    {"float16", "f16", 2}, {"bfloat16", "bf16", 2}, {"float32", "f32", 4},
    {"float64", "f64", 8}, {"complex64", "c64", 8}, {"complex128", "c128", 16},
};

/// Copies the part of `tensor` that starts at `source` and spans the dimensions from `dim` on.
template <class T>
T* copy_strided(const Tensor& tensor, int dim, const std::byte* source, T* target) {
  const std::int64_t size = tensor.sizes()[dim];
  const std::int64_t stride = tensor.strides()[dim] * std::int64_t{sizeof(T)};
  if (dim + 1 == tensor.rank()) {
    for (std::int64_t i = 0; i < size; ++i) std::memcpy(target + i, source + i * stride, sizeof(T));
    return target + size;
  }
  for (std::int64_t i = 0; i < size; ++i) {
    target = copy_strided(tensor, dim + 1, source + i * stride, target);
  }
  return target;
}

/// Applies the signs of `source` to `target`, a contiguous copy of its memory.
void apply_signs(const Tensor& source, std::byte* target) {
  const auto [conjugate, negative] = source.signs();
  const int parts = is_complex(source.dtype()) ? 2 : 1;
  runtime::with_element_type(runtime::part_dtype(source.dtype()), [&]<class T>(T) {
    T* numbers = reinterpret_cast<T*>(target);
    for (std::int64_t i = 0, count = source.numel() * parts; i < count; ++i) {
      const bool is_imaginary = i % parts == 1;
      if (negative == (conjugate && is_imaginary)) continue;
      numbers[i] = runtime::narrow<T>(-runtime::widen(numbers[i]));
    }
  });
}

/// A weight in a file may not be.
bool is_aligned(const Tensor& tensor) {
  const std::size_t alignment = size_of(runtime::part_dtype(tensor.dtype()));
  return (reinterpret_cast<std::uintptr_t>(tensor.data()) & (alignment - 1)) == 0;
}

bool is_plain(const Tensor& tensor) {
  return !is_complex(tensor.dtype()) && tensor.signs() == Signs{};
}

}  // namespace

std::string_view name_of(DType dtype) { return kDTypes[static_cast<int>(dtype)].name; }
std::string_view short_name_of(DType dtype) { return kDTypes[static_cast<int>(dtype)].short_name; }
std::size_t size_of(DType dtype) { return kDTypes[static_cast<int>(dtype)].size; }

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t i = 0; i < std::size(kDTypes); ++i) {
    if (kDTypes[i].name == name || kDTypes[i].short_name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

Tensor::Tensor(std::shared_ptr<Storage> storage, DType dtype, Shape sizes, Shape strides,
               std::int64_t offset, Signs signs) {
  struct RecycledView : View {
    explicit RecycledView(View&& view) : View(std::move(view)) {}
    ~RecycledView() {
      runtime::recycle(this->sizes);
      runtime::recycle(this->strides);
    }
  };
  view_ = runtime::make_recycled<RecycledView>(
      View{std::move(storage), dtype, std::move(sizes), std::move(strides), offset, signs});
}

namespace {

template <class Allocate>
Tensor contiguous_tensor(DType dtype, Shape sizes, const Allocate& allocate) {
  Shape strides = runtime::recycled_copy(sizes);
  std::int64_t stride = 1;
  bool is_empty = false;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] < 0) fail("RuntimeError", "a tensor cannot have the negative size {}", sizes[d]);
    strides[d] = stride;
    is_empty |= sizes[d] == 0;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(sizes[d], 1), &stride) ||
        stride >> 60 != 0) {
      fail("RuntimeError", "the size of a tensor's storage overflows");
    }
  }
  return {allocate(is_empty ? 0 : stride * size_of(dtype)), dtype, std::move(sizes),
          std::move(strides)};
}

}  // namespace

Tensor Tensor::empty(DType dtype, Shape sizes) {
  return contiguous_tensor(dtype, std::move(sizes), Storage::allocate);
}

Tensor runtime::Accelerator::empty(DType dtype, Shape sizes) {
  return contiguous_tensor(dtype, std::move(sizes),
                           [this](std::size_t bytes) { return allocate(bytes); });
}

Tensor Tensor::of(DType dtype, Shape sizes, const std::vector<double>& values) {
  Tensor result = empty(dtype, std::move(sizes));
  if (result.numel() != std::ssize(values)) {
    fail("ValueError", "the tensor has {} elements, but {} values were given", result.numel(),
         values.size());
  }
  for (std::int64_t i = 0; i < std::ssize(values); ++i) runtime::set_element(result, i, values[i]);
  return result;
}

std::int64_t Tensor::numel() const {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes()) count *= size;
  return count;
}

bool Tensor::is_contiguous() const {
  std::int64_t expected = 1;
  for (int d = rank() - 1; d >= 0; --d) {
    if (sizes()[d] != 1 && strides()[d] != expected) return numel() == 0;
    expected *= sizes()[d];
  }
  return true;
}

Tensor Tensor::contiguous() const {
  return is_contiguous() && signs() == Signs{} ? *this : copy_as(dtype());
}

Tensor Tensor::copy_as(DType target) const {
  Tensor result = empty(target, runtime::recycled_copy(sizes()));
  std::byte* to = result.data();
  if (target == dtype()) {
    runtime::copy_elements(*this, to);
    return result;
  }
  const Tensor source = is_aligned(*this) ? contiguous() : copy_as(dtype());
  if (is_complex(dtype()) || is_complex(target)) {
    for (std::int64_t i = 0, count = numel(); i < count; ++i) {
      runtime::set_element(result, i, runtime::element_of(source, i));
    }
    return result;
  }
  const std::byte* from = source.data();
  const auto convert_through = [&]<class Number>(Number) {
    for (std::int64_t i = 0, count = numel(); i < count; ++i) {
      runtime::store_as(to, target, i, runtime::load_as<Number>(from, dtype(), i));
    }
  };
  is_floating(dtype()) ? convert_through(double{}) : convert_through(std::int64_t{});
  return result;
}

std::vector<double> Tensor::to_doubles() const {
  const Tensor doubles = copy_as(DType::Float64);
  return {doubles.data<double>(), doubles.data<double>() + numel()};
}

void runtime::fail_on_complex() { fail("TypeError", "expected a real tensor, not a complex one"); }

Value runtime::element_of(const Tensor& tensor, std::int64_t offset) {
  const DType dtype = tensor.dtype();
  if (tensor.signs() != Signs{} || !is_aligned(tensor)) {
    const Tensor one(tensor.storage(), dtype, {}, {}, tensor.offset() + offset, tensor.signs());
    return element_of(one.copy_as(dtype), 0);
  }
  if (is_complex(dtype)) {
    return Complex{load_as<double>(tensor.data(), part_dtype(dtype), 2 * offset),
                   load_as<double>(tensor.data(), part_dtype(dtype), 2 * offset + 1)};
  }
  if (dtype == DType::Bool) return tensor.data<std::uint8_t>()[offset] != 0;
  if (is_floating(dtype)) return load_as<double>(tensor.data(), dtype, offset);
  return load_as<std::int64_t>(tensor.data(), dtype, offset);
}

void runtime::set_element(const Tensor& tensor, std::int64_t offset, const Value& number) {
  const DType dtype = tensor.dtype();
  if (is_complex(dtype)) {
    store_as(tensor.data(), part_dtype(dtype), 2 * offset, number.as_complex().real);
    store_as(tensor.data(), part_dtype(dtype), 2 * offset + 1, number.as_complex().imag);
  } else if (number.is(Value::Tag::Int)) {
    store_as(tensor.data(), dtype, offset, number.as_int());
  } else {
    store_as(tensor.data(), dtype, offset, number.as_float());
  }
}

void runtime::copy_elements(const Tensor& source, std::byte* target) {
  if (source.numel() == 0) return;
  if (!is_plain(source)) {
    copy_elements(stored_reals(source), target);
    if (source.signs() != Signs{}) apply_signs(source, target);
    return;
  }
  if (source.is_contiguous()) {
    std::memcpy(target, source.data(), source.numel() * size_of(source.dtype()));
    return;
  }
  with_element_type(source.dtype(), [&]<class T>(T) {
    copy_strided(source, 0, source.data(), reinterpret_cast<T*>(target));
  });
}

}  // namespace braze
