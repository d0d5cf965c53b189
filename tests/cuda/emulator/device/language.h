#pragma once

// CUDA C++'s keywords, types and built-in variables, for g++.

#include "machine.h"

#define __global__
#define __device__
#define __host__
#define __constant__ const
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? void() : emulator::trap("a false assumption"))

#define threadIdx emulator::registers.thread
#define blockIdx emulator::registers.block
#define blockDim emulator::registers.block_size
#define gridDim emulator::registers.grid_size
constexpr int warpSize = emulator::kWarpSize;

using size_t = unsigned long;

#define VECTOR_TYPES(name, T)                                \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };       \
  struct __align__(4 * sizeof(T)) name##4 { T x, y, z, w; }; \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTOR_TYPES(float, float)
VECTOR_TYPES(int, int)
VECTOR_TYPES(uint, unsigned)
#undef VECTOR_TYPES

struct __align__(16) double2 {
  double x, y;
};
struct __align__(16) longlong2 {
  long long x, y;
};
struct __align__(16) ulonglong2 {
  unsigned long long x, y;
};

[[noreturn]] inline void __trap() { emulator::trap("__trap()"); }

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return *address;
}

namespace emulator {

template <class T>
constexpr bool kIsPointer = false;
template <class T>
constexpr bool kIsPointer<T*> = true;

template <class Kernel>
struct Signature;

template <class... P>
struct Signature<void(P...)> {
  static constexpr Parameter kParameters[] = {{sizeof(P), kIsPointer<P>}..., {0, false}};

  template <void (*kernel)(P...), int... kIndex>
  [[gnu::no_sanitize_thread]] static void run(void* const* arguments) {
    kernel(*static_cast<P*>(arguments[kIndex])...);
  }

  template <void (*kernel)(P...)>
  static constexpr Entry entry(int most_threads = 0, int /*least_blocks*/ = 0) {
    return {run<kernel, __integer_pack(sizeof...(P))...>, most_threads, kParameters};
  }
};

}  // namespace emulator
