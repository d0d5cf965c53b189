#pragma once

#include <cstdint>

/// Python's arithmetic on ints of 64 bits, which wrap.
namespace braze::runtime {

constexpr std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + b);
}

constexpr std::int64_t wrapping_sub(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - b);
}

constexpr std::int64_t wrapping_mul(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
}

constexpr std::uint64_t magnitude_of(std::int64_t a) { return a < 0 ? wrapping_sub(0, a) : a; }

/// Zero for a divisor of zero.
constexpr std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  // The processor also traps on the lowest int divided by -1.
  if (b == 0 || b == -1) return wrapping_mul(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// Has the divisor's sign. Zero for a divisor of zero.
constexpr std::int64_t floor_remainder(std::int64_t a, std::int64_t b) {
  if (b == 0 || b == -1) return 0;
  return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

/// Truncates. Raises for what no int stands for.
std::int64_t float_to_int(double number);

}  // namespace braze::runtime
