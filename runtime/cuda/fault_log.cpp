#include "runtime/cuda/fault_log.h"

namespace braze::runtime::cuda {
namespace {

constexpr std::int64_t kChecksOfAKernel = 1 << 16;

}  // namespace

std::int64_t FaultLog::number(const Program& program, const Program::Kernel& kernel,
                              Callers callers) {
  key_.assign(1, &kernel);
  key_.insert(key_.end(), callers.begin(), callers.end());
  const auto [found, is_new] = positions_.try_emplace(key_, std::ssize(sites_));
  if (is_new) sites_.push_back({&program, &kernel, {callers.begin(), callers.end()}});
  return found->second * kChecksOfAKernel;
}

Error FaultLog::error_of(std::int64_t number, std::int64_t value, std::int64_t limit) const {
  const Site& site = sites_.at(number / kChecksOfAKernel);
  Error error = runtime::error_of(*site.program, site.kernel->checks.at(number % kChecksOfAKernel),
                                  value, limit);
  for (auto caller = site.callers.rbegin(); caller != site.callers.rend(); ++caller) {
    error.places.insert(error.places.end(), (*caller)->begin(), (*caller)->end());
  }
  return error;
}

void FaultLog::clear() {
  sites_.clear();
  positions_.clear();
}

}  // namespace braze::runtime::cuda
