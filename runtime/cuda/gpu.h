#pragma once

#include <new>
#include <string>

#include "runtime/cuda/driver.h"

namespace braze::runtime::cuda {

struct GpuInfo {
  int device = 0;
  std::string name;
  int architecture = 0;  ///< 80 for sm_80.
};

/// The first GPU that the process may see. If there is none that Braze can use, throws an `Error`
/// that says why.
const GpuInfo& find_gpu();

/// A hold on that GPU's primary context, which is also PyTorch's and that of CUDA's runtime. All
/// that lives in the context has such a hold, so the context goes last.
class Gpu {
 public:
  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  /// While it lives, the context is the thread's current one. Then the earlier one is again.
  class Current {
   public:
    explicit Current(const Gpu& gpu);
    /// For destructors, in which the calls that follow fail too if this does.
    Current(const Gpu& gpu, std::nothrow_t) noexcept;
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();

   private:
    bool is_pushed_ = true;
  };

 private:
  ContextHandle context_ = nullptr;
};

}  // namespace braze::runtime::cuda
