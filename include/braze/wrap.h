#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <utility>

#include "braze/tensor.h"

namespace braze {

/// A tensor over the caller's memory, which a program reads and may write where it lies. The
/// memory must last as long as any tensor views it, also one that a model keeps as its state; until
/// then `owner` lives. Strides count elements and are not negative; without any, it is contiguous.
Tensor wrap(void* data, DType dtype, Shape sizes, Shape strides = {},
            std::shared_ptr<void> owner = {});

/// The dtype of a C++ type.
template <class T>
inline constexpr auto kDTypeOf = nullptr;
// clang-format off
template <> inline constexpr DType kDTypeOf<bool> = DType::Bool;
template <> inline constexpr DType kDTypeOf<std::uint8_t> = DType::UInt8;
template <> inline constexpr DType kDTypeOf<std::int8_t> = DType::Int8;
template <> inline constexpr DType kDTypeOf<std::int16_t> = DType::Int16;
template <> inline constexpr DType kDTypeOf<std::int32_t> = DType::Int32;
template <> inline constexpr DType kDTypeOf<std::int64_t> = DType::Int64;
template <> inline constexpr DType kDTypeOf<float> = DType::Float32;
template <> inline constexpr DType kDTypeOf<double> = DType::Float64;
template <> inline constexpr DType kDTypeOf<std::complex<float>> = DType::Complex64;
template <> inline constexpr DType kDTypeOf<std::complex<double>> = DType::Complex128;
// clang-format on

/// Likewise, with the pointer's own type.
template <class T>
Tensor wrap(T* data, Shape sizes, Shape strides = {}, std::shared_ptr<void> owner = {}) {
  return wrap(static_cast<void*>(data), kDTypeOf<T>, std::move(sizes), std::move(strides),
              std::move(owner));
}

}  // namespace braze
