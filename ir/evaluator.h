#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ir/kernel.h"

namespace braze::ir {

/// Runs kernels as they are written, one element at a time: the reference for generated code, and
/// the quicker way for a small kernel that runs once. Part 0 does all the work. Floats are summed
/// in double precision.
class Evaluator : public Backend {
 public:
  std::vector<runtime::CompiledKernel> compile(std::span<const Kernel* const> kernels) override;

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> programs_;
};

}  // namespace braze::ir
