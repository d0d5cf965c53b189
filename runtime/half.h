#pragma once

#include <bit>
#include <cstdint>

/// The bits of float16 and bfloat16 numbers. Narrowing rounds to the nearest, and ties to even.
namespace braze::runtime {

constexpr float half_to_float(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t rest = half & 0x7fffU;
  if (rest >= 0x7c00) return std::bit_cast<float>(sign | 0x7f800000 | rest << 13);
  if (rest >= 0x0400) return std::bit_cast<float>(sign | (rest + (112 << 10)) << 13);
  const float subnormal = static_cast<float>(rest) * 0x1p-24F;
  return sign ? -subnormal : subnormal;
}

/// `bits` divided by two to the `shift`.
constexpr std::uint32_t shift_to_nearest_even(std::uint32_t bits, std::uint32_t shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

constexpr std::uint16_t float_to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = bits >> 16 & 0x8000;
  const std::uint32_t rest = bits & 0x7fffffff;
  const std::uint32_t exponent = rest >> 23;
  if (rest > 0x7f800000) return sign | 0x7e00;
  if (exponent >= 127 + 16) return sign | 0x7c00;
  if (exponent >= 127 - 14) return sign | shift_to_nearest_even(rest - (112 << 23), 13);
  if (exponent < 127 - 25) return sign;
  return sign | shift_to_nearest_even((rest & 0x7fffff) | 0x800000, 126 - exponent);
}

constexpr float bfloat_to_float(std::uint16_t bfloat) {
  return std::bit_cast<float>(std::uint32_t{bfloat} << 16);
}

constexpr std::uint16_t float_to_bfloat(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : shift_to_nearest_even(bits, 16);
}

}  // namespace braze::runtime
