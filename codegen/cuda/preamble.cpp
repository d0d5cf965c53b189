// The functions that kernels call. A program carries only those that it mentions.
#include <iterator>
#include <string_view>

#include "codegen/cuda/generate.h"

namespace braze::codegen::cuda {
namespace {

constexpr std::string_view kTypes = R"(typedef signed char i8;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
)";

struct Piece {
  std::string_view mention;  ///< Text that shows that the piece is needed.
  std::string_view text;
};

/// A piece may use those before it. Inline PTX stands only under `__CUDA_ARCH__`, in functions that
/// the tests' emulator has its own versions of.
constexpr Piece kPieces[] = {
    {"Pack<", R"(
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T at[N];
};
)"},
    {"half_to_float(", R"(
#ifdef __CUDA_ARCH__
__device__ inline float half_to_float(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
#endif
)"},
    {"float_to_half(", R"(
#ifdef __CUDA_ARCH__
__device__ inline u16 float_to_half(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif
)"},
    {"bfloat_to_float(", R"(
__device__ inline float bfloat_to_float(u16 bits) { return __uint_as_float(u32(bits) << 16); }
)"},
    {"float_to_bfloat(", R"(
__device__ inline u16 float_to_bfloat(float value) {
  const u32 bits = __float_as_uint(value);
  return value != value ? u16(0x7fc0) : u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
)"},
    {"truncated_to_int(", R"(
template <class T>
__device__ inline int truncated_to_int(T x) {
  return x > T(-0x1p31) && x < T(0x1p31) ? int(x) : int(1u << 31);
}
)"},
    {"truncated_to_i64(", R"(
template <class T>
__device__ inline i64 truncated_to_i64(T x) {
  return x > T(-0x1p63) && x < T(0x1p63) ? i64(x) : i64(1ull << 63);
}
)"},
    {"integer_quotient<", R"(
template <class T>
__device__ inline T integer_quotient(T a, T b) {
  return b == 0 ? T(0) : b == -1 ? T(0 - u64(a)) : a / b;
}
)"},
    {"integer_remainder<", R"(
template <class T>
__device__ inline T integer_remainder(T a, T b) {
  return b == 0 || b == -1 ? T(0) : a % b;
}
)"},
    {"integer_power(", R"(
__device__ inline u64 integer_power(i64 base, i64 exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  u64 result = 1;
  for (u64 rest = exponent, square = base; rest != 0; rest >>= 1, square *= square) {
    if (rest & 1) result *= square;
  }
  return result;
}
)"},
    {"shifted_left<", R"(
template <class T>
__device__ inline T shifted_left(T a, T count) {
  return u64(count) < 8 * sizeof(T) ? T(u64(a) << count) : T(0);
}
)"},
    {"shifted_right<", R"(
template <class T>
__device__ inline T shifted_right(T a, T count) {
  return T(i64(a) >> (u64(count) < 8 * sizeof(T) ? int(count) : 63));
}
)"},
    {"philox_bits(", R"(
__device__ inline i64 philox_bits(u64 key, u64 counter) {
  u32 a = u32(counter), b = u32(counter >> 32), c = 0, d = 0;
#pragma unroll
  for (u32 step = 0; step < 10; ++step) {
    const u64 first = u64(a) * 0xD2511F53u, second = u64(c) * 0xCD9E8D57u;
    a = u32(second >> 32) ^ b ^ (u32(key) + step * 0x9E3779B9u);
    b = u32(second);
    c = u32(first >> 32) ^ d ^ (u32(key >> 32) + step * 0xBB67AE85u);
    d = u32(first);
  }
  return i64(a | u64(b) << 32);
}
)"},
    {"floor_quotient<", R"(
template <class T>
__device__ inline T floor_quotient(T a, T b) {
  return b <= 0 ? T(0) : a / b - (a % b < 0);
}
)"},
    {"floor_remainder<", R"(
template <class T>
__device__ inline T floor_remainder(T a, T b) {
  return b <= 0 ? T(0) : a % b + (a % b < 0 ? b : T(0));
}
)"},
    {"report_fault(", R"(
__device__ inline void report_fault(i64* fault, i64 check, i64 value, i64 limit) {
  if (atomicCAS((u64*)fault, ~0ull, u64(check)) != ~0ull) return;
  fault[1] = value;
  fault[2] = limit;
}
)"},
};

}  // namespace

std::string program_of(std::span<const KernelSource> kernels) {
  std::string text;
  for (const KernelSource& kernel : kernels) text += "\n" + kernel.text;
  for (auto piece = std::rbegin(kPieces); piece != std::rend(kPieces); ++piece) {
    if (text.find(piece->mention) != std::string::npos) text.insert(0, piece->text);
  }
  return text.insert(0, kTypes);
}

}  // namespace braze::codegen::cuda
