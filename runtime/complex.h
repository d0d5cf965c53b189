#pragma once

#include "braze/value.h"
#include "runtime/builtins.h"

/// A complex tensor is a view of real numbers that lie in pairs. Kernels see only those.
namespace braze::runtime {

/// The dtype of the real and the imaginary part. A real dtype is its own.
constexpr DType part_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// For parts of float32 or float64.
constexpr DType complex_dtype(DType part) {
  return part == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

/// The real numbers that the tensor views, as they lie in memory: without signs, and for a complex
/// tensor with a last dimension of 2.
Tensor stored_reals(const Tensor& tensor);
/// The converse.
Tensor viewed_as(const Tensor& reals, bool is_complex, Signs signs);

/// The `type_key` of such tensors.
constexpr std::int64_t tensor_key(DType dtype, int rank, Signs signs) {
  const int major = static_cast<int>(dtype) | int{signs.conjugate} << 8 | int{signs.negative} << 9;
  return type_key(Value::Tag::Tensor, major, rank);
}

}  // namespace braze::runtime
