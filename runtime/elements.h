#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "braze/value.h"
#include "runtime/half.h"

/// What the runtime's own routines need to work on tensors of any dtype and strides.
namespace braze::runtime {

struct Half {
  Half() = default;
  explicit Half(float value) : bits(float_to_half(value)) {}
  std::uint16_t bits;
};

struct BFloat {
  BFloat() = default;
  explicit BFloat(float value) : bits(float_to_bfloat(value)) {}
  std::uint16_t bits;
};

/// An element as a type that C++ can compute with.
template <class T>
T widen(T element) {
  return element;
}
inline float widen(Half element) { return half_to_float(element.bits); }
inline float widen(BFloat element) { return bfloat_to_float(element.bits); }

/// Converts as PyTorch does: integers wrap, and a float out of range gives the lowest int64.
template <class T, class Number>
T narrow(Number number) {
  if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(number));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> &&
                       std::is_floating_point_v<Number>) {
    const bool fits = number >= -0x1p63 && number < 0x1p63;
    return static_cast<T>(fits ? static_cast<std::int64_t>(number)
                               : std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<T>(number);
  }
}

[[noreturn]] void fail_on_complex();

/// Calls `visit` with a zero of the element type of `dtype`, which is real.
template <class Visit>
auto with_element_type(DType dtype, Visit&& visit) {
  switch (dtype) {
    case DType::Bool: return visit(bool{});
    case DType::UInt8: return visit(std::uint8_t{});
    case DType::Int8: return visit(std::int8_t{});
    case DType::Int16: return visit(std::int16_t{});
    case DType::Int32: return visit(std::int32_t{});
    case DType::Int64: return visit(std::int64_t{});
    case DType::Float16: return visit(Half{});
    case DType::BFloat16: return visit(BFloat{});
    case DType::Float32: return visit(float{});
    case DType::Float64: return visit(double{});
    case DType::Complex64:
    case DType::Complex128: break;
  }
  fail_on_complex();
}

/// Element `offset` of the array `data`, converted.
template <class Number>
Number load_as(const void* data, DType dtype, std::int64_t offset) {
  return with_element_type(dtype, [&]<class T>(T) {
    return narrow<Number>(widen(static_cast<const T*>(data)[offset]));
  });
}

template <class Number>
void store_as(void* data, DType dtype, std::int64_t offset, Number number) {
  with_element_type(dtype, [&]<class T>(T) { static_cast<T*>(data)[offset] = narrow<T>(number); });
}

/// The element at `offset` from the tensor's first, as one of Python's numbers.
Value element_of(const Tensor& tensor, std::int64_t offset);
/// The converse, for a tensor without signs.
void set_element(const Tensor& tensor, std::int64_t offset, const Value& number);

/// Writes the elements of `source` to `target`, in row-major order.
void copy_elements(const Tensor& source, std::byte* target);

}  // namespace braze::runtime
