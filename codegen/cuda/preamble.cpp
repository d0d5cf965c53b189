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
    {"Found<", R"(
template <class T, class Position>
struct Found {
  T value;
  Position position;
};

// NaN beats every number, and of equals the earlier wins.
template <bool kLargest, class T, class P>
__device__ inline Found<T, P> first_extreme(Found<T, P> a, Found<T, P> b) {
  const bool a_beats = (kLargest ? a.value > b.value : a.value < b.value) || a.value != a.value;
  const bool b_beats = (kLargest ? b.value > a.value : b.value < a.value) || b.value != b.value;
  return (a_beats == b_beats ? a.position < b.position : a_beats) ? a : b;
}

template <class T, class P>
__device__ inline Found<T, P> exchanged(Found<T, P> own, int distance) {
  return {T(__shfl_xor_sync(~0u, +own.value, distance)),
          __shfl_xor_sync(~0u, own.position, distance)};
}
)"},
    {"team_total<", R"(
template <class T>
__device__ inline T exchanged(T own, int distance) {
  return T(__shfl_xor_sync(~0u, +own, distance));
}

template <int kEntries>
__device__ inline void* shared_entries() {
  __shared__ __align__(16) u64 entries[2 * kEntries];
  return entries;
}

// Joins the values of kTeam threads that are kDistance apart. Each gets the result.
template <int kTeam, int kDistance, int kThreads, class T, class Join>
__device__ inline T team_total(T value, Join join) {
  constexpr int kWarps = kTeam * kDistance / 32;
#pragma unroll
  for (int step = kDistance; step < kTeam * kDistance && step < 32; step *= 2) {
    value = join(value, exchanged(value, step));
  }
  if constexpr (kWarps > 1 && kDistance == 1) {
    T* of_warps = (T*)shared_entries<kThreads / 32>();
    const int warp = threadIdx.x / 32;
    if (threadIdx.x % 32 == 0) of_warps[warp] = value;
    __syncthreads();
    value = of_warps[warp / kWarps * kWarps + threadIdx.x % kWarps];
    __syncthreads();
    value = team_total<kWarps, 1, kThreads>(value, join);
  } else if constexpr (kWarps > 1) {
    constexpr int kApart = kDistance < 32 ? 32 : kDistance;
    T* of_threads = (T*)shared_entries<kThreads>();
    of_threads[threadIdx.x] = value;
    __syncthreads();
    value = of_threads[threadIdx.x % kApart];
#pragma unroll
    for (int other = kApart; other < kThreads; other += kApart) {
      value = join(value, of_threads[other + threadIdx.x % kApart]);
    }
    __syncthreads();
  }
  return value;
}
)"},
    {"is_first_for<", R"(
// Of the waiting threads that name one element, true for the first at most; and true for someone.
// The caller's next barrier must come before another call.
template <int kThreads>
__device__ inline bool is_first_for(i64 element, bool is_waiting) {
  __shared__ int firsts[2 * kThreads];
  int* first = &firsts[(u64(element) * 0x9E3779B97F4A7C15ull >> 40) % (2 * kThreads)];
  if (is_waiting) atomicExch(first, kThreads);
  __syncthreads();
  if (is_waiting) atomicMin(first, int(threadIdx.x));
  __syncthreads();
  return is_waiting && *first == int(threadIdx.x);
}
)"},
    {"is_last_for<", R"(
// Of the waiting threads that name one element, true for the last.
template <int kThreads>
__device__ inline bool is_last_for(i64 element, bool is_waiting) {
  __shared__ int lasts[2 * kThreads];
  __shared__ i64 elements[kThreads];
  int* last = &lasts[(u64(element) * 0x9E3779B97F4A7C15ull >> 40) % (2 * kThreads)];
  elements[threadIdx.x] = element;
  bool is_last = false;
  while (__syncthreads_or(is_waiting)) {
    if (is_waiting) atomicExch(last, 0);
    __syncthreads();
    if (is_waiting) atomicMax(last, int(threadIdx.x));
    __syncthreads();
    if (is_waiting && elements[*last] == element) {
      is_last = *last == int(threadIdx.x);
      is_waiting = false;
    }
  }
  return is_last;
}
)"},
    {"report_fault(", R"(
__device__ inline void report_fault(i64* fault, i64 check, i64 value, i64 limit) {
  if (atomicCAS((u64*)fault, ~0ull, u64(check)) != ~0ull) return;
  fault[1] = value;
  fault[2] = limit;
}
)"},
    {
        "Tile<",
#include "device/tiles.cuh.inc"
    },
    {
        "FmaProduct<",
#include "device/fma_product.cuh.inc"
    },
    {
        "MmaProduct<",
#include "device/mma_product.cuh.inc"
    },
    {
        "tiled_product<",
#include "device/product.cuh.inc"
    },
    {
        "tiled_attention<",
#include "device/attention.cuh.inc"
    },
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
