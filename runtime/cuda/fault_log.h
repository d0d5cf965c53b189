#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <span>
#include <vector>

#include "runtime/program.h"

namespace braze::runtime::cuda {

/// A failed check of a kernel. It is no `Error` until it leaves the call, since the code that it
/// passes through is not where it happened, and must neither handle it nor add its own places.
struct KernelFault : std::exception {
  explicit KernelFault(Error error) : error{std::move(error)} {}  // NOLINT(*-throw-keyword-missing)
  [[nodiscard]] const char* what() const noexcept override { return error.what(); }

  Error error;
};

/// Numbers the checks of the kernels that a call launches, so that one word tells which failed.
/// Calls that launch the same kernels give them the same numbers, and so can replay one graph.
class FaultLog {
 public:
  using Callers = std::span<const std::vector<Place>* const>;

  /// The number of the kernel's first check.
  std::int64_t number(const Program& program, const Program::Kernel& kernel, Callers callers);
  [[nodiscard]] Error error_of(std::int64_t number, std::int64_t value, std::int64_t limit) const;
  void clear();

 private:
  struct Site {
    const Program* program;
    const Program::Kernel* kernel;
    std::vector<const std::vector<Place>*> callers;
  };

  std::vector<Site> sites_;
  std::map<std::vector<const void*>, std::int64_t> positions_;  ///< By the kernel and its callers.
  std::vector<const void*> key_;
};

}  // namespace braze::runtime::cuda
