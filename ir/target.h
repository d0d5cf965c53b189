#pragma once

namespace braze::ir {

/// What schedules need to know of a CPU.
struct Target {
  int vector_bytes = 32;
  int vector_registers = 16;
};

}  // namespace braze::ir
