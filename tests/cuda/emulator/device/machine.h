#pragma once

/// What a kernel that was compiled for the host asks of the stand-in driver. Nothing in this folder
/// includes a system header, which would take longer to compile than most programs.
#pragma GCC visibility push(default)
namespace emulator {

struct Dim3 {
  unsigned x, y, z;
};

constexpr int kWarpSize = 32;
constexpr int kExchangeBytes = 128;

/// What the running thread can see besides memory.
struct Registers {
  Dim3 thread, block, block_size, grid_size;
  /// What each lane gave to the thread's latest `meet_warp`.
  alignas(16) char exchanged[kWarpSize][kExchangeBytes];
};
extern Registers registers;

struct Parameter {
  int bytes;
  bool is_pointer;
};

/// A kernel. Its library exports it as `NAME_entry`.
struct Entry {
  void (*run)(void* const* arguments);
  /// From `__launch_bounds__`, or 0.
  int most_threads;
  /// Ends with one of no bytes.
  const Parameter* parameters;
};

/// Waits for the block's other threads at the same line, and counts the true votes.
int meet_block(int line, bool vote);
/// The same without a vote, unless a test has taken this barrier out.
void barrier(int line);
/// Waits for the lanes of `mask`, gives them `value`, and returns those that have not exited.
unsigned meet_warp(unsigned mask, const void* value, int bytes);

/// The block's memory for the declaration that `place` stands for.
void* static_shared(const void* place, unsigned long bytes, unsigned long alignment);
void* dynamic_shared(unsigned long alignment);

/// From here on, the launch is trusted to order its blocks' earlier accesses itself.
void fence();
void check_atomic(const void* address, int bytes);
[[noreturn]] void trap(const char* reason);

}  // namespace emulator
#pragma GCC visibility pop
