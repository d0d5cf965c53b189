#pragma once

// Barriers, votes, shuffles and atomics.

#include "language.h"

namespace emulator {

inline int lane() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % kWarpSize;
}

/// One value from each lane that took part. It holds until the thread next waits for others.
template <class T>
struct Lanes {
  unsigned present;

  T operator[](int lane) const {
    if (!(present >> lane & 1)) trap("a thread reads from a lane that takes no part");
    return *reinterpret_cast<const T*>(registers.exchanged[lane]);
  }
};

template <class T>
Lanes<T> exchange(unsigned mask, const T& mine) {
  static_assert(sizeof(T) <= kExchangeBytes);
  return {meet_warp(mask, &mine, sizeof(T))};
}

/// The value of lane `source`, or the thread's own if that lane is not `allowed`.
template <class T>
T shuffle(unsigned mask, T mine, int source, bool allowed, int width) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  if (width < 1 || width > kWarpSize || width & (width - 1)) trap("a shuffle of a bad width");
  const Lanes<T> lanes = exchange(mask, mine);
  return allowed ? lanes[source] : mine;
}

/// Threads take turns, so any update is atomic.
template <class T>
[[gnu::no_sanitize_thread]] T peek(T* address) {
  check_atomic(address, sizeof(T));
  return *address;
}

template <class T>
[[gnu::no_sanitize_thread]] T replace(T* address, T value) {
  const T old = *address;
  *address = value;
  return old;
}

template <class T>
struct Same {
  using Type = T;
};

}  // namespace emulator

inline void __syncthreads(int line = __builtin_LINE()) { emulator::barrier(line); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  return emulator::meet_block(line, vote);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
  return emulator::meet_block(line, vote) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
  return emulator::meet_block(line, !vote) == 0;
}
inline void __syncwarp(unsigned mask = ~0u) { emulator::meet_warp(mask, nullptr, 0); }
inline void __threadfence() { emulator::fence(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  const unsigned present = emulator::meet_warp(mask, &vote, sizeof vote);
  unsigned votes = 0;
  for (int lane = 0; lane < warpSize; ++lane) {
    if (present >> lane & 1 && *reinterpret_cast<int*>(emulator::registers.exchanged[lane])) {
      votes |= 1u << lane;
    }
  }
  return votes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const emulator::Lanes<T> lanes = emulator::exchange(mask, value);
  unsigned peers = 0;
  for (int lane = 0; lane < warpSize; ++lane) {
    if (lanes.present >> lane & 1 && lanes[lane] == value) peers |= 1u << lane;
  }
  return peers;
}

// The unary plus widens a narrow integer, as CUDA's overloads do.
template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  const int first = emulator::lane() & -width;
  return emulator::shuffle(mask, +value, first + (source & (width - 1)), true, width);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = emulator::lane();
  return emulator::shuffle(mask, +value, lane - delta, (lane & (width - 1)) >= delta, width);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = emulator::lane();
  return emulator::shuffle(mask, +value, lane + delta, (lane & (width - 1)) + delta < width, width);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const int lane = emulator::lane();
  return emulator::shuffle(mask, +value, lane ^ flip, (lane ^ flip) <= (lane | (width - 1)), width);
}

#define ATOMIC(name, updated)                                  \
  template <class T>                                           \
  T name(T* address, typename emulator::Same<T>::Type value) { \
    const T old = emulator::peek(address);                     \
    return emulator::replace<T>(address, updated);             \
  }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicExch, value)
ATOMIC(atomicMin, value < old ? value : old)
ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ATOMIC(atomicAnd, (old & value))
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
#undef ATOMIC

template <class T>
T atomicCAS(T* address, typename emulator::Same<T>::Type expected,
            typename emulator::Same<T>::Type value) {
  const T old = emulator::peek(address);
  return emulator::replace(address, old == expected ? value : old);
}
