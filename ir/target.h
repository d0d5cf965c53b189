#pragma once

namespace braze::ir {

/// What passes and schedules need to know of a processor.
struct Target {
  [[nodiscard]] bool is_gpu() const { return gpu_architecture != 0; }
  int vector_bytes = 32;
  int vector_registers = 16;
  /// Whether one instruction sums the products of four unsigned and four signed bytes in each lane.
  bool dots_bytes = false;
  int gpu_architecture = 0;  ///< 80 for sm_80, and 0 for a CPU.
};

}  // namespace braze::ir
