#pragma once

#include <cstdint>

#include "codegen/cuda/space.h"

namespace braze::codegen::cuda {

/// About as many threads as a large GPU runs at once.
constexpr std::int64_t kEnoughThreads = 1 << 17;

/// How threads share a kernel of maps and reductions. Its outermost axes number the rows, and a
/// team of threads within one block sweeps each row: its reductions, and then its other axes. In a
/// plain map, each point is a row with a team of one.
struct Schedule {
  [[nodiscard]] int teams() const { return threads / team; }

  ir::Axes rows;    ///< In the order that suits memory.
  ir::Axes within;  ///< The other axes.
  int threads = kWarpSize;
  int team = 1;
  /// Neighbouring threads work on neighbouring rows, as those are what is contiguous in memory.
  bool is_across = false;
  int rows_per_team = 1;
  /// How many neighbouring points of a sweep one thread takes.
  int width = 1;
  /// A sweep with no more points for each thread is unrolled, and leaves its values in registers.
  int most_unrolled = 1;
};

Schedule choose_schedule(const ir::Kernel& kernel);

/// The estimate of a count, at least 1, and small enough to multiply with a number of threads.
std::int64_t likely(const ir::Sym& count);
int power_of_two_for(std::int64_t count, int most);

/// The axes of a Reduce, with one that is contiguous in memory innermost.
ir::Axes in_memory_order(const ir::Expr& reduction);

}  // namespace braze::codegen::cuda
