#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "braze/value.h"

namespace braze::runtime {

class Accelerator;
class ThreadPool;

/// What running code may touch besides its arguments.
struct Context {
  ThreadPool* pool = nullptr;          ///< Null: all work stays on the caller.
  Accelerator* accelerator = nullptr;  ///< Null: tensors lie on the CPU.
  std::function<void(std::string_view)> print;
  /// Runs the code of a dispatch site that fits these arguments, compiling it if need be.
  std::function<Value(std::int64_t site, std::span<const Value> arguments)> dispatch;
  std::uint64_t random_seed = 0;
  std::uint64_t random_draws = 0;
  std::int64_t launched = 0;  ///< Kernels and tensor routines run.
};

}  // namespace braze::runtime
