#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/cuda/gpu.h"

namespace braze::runtime {
namespace cuda {

/// A cubin, or PTX. It needs a GPU only once a function of it is wanted.
class Module {
 public:
  explicit Module(std::string image) : image_(std::move(image)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// The GPU's context is current.
  FunctionHandle function(const std::string& name, int dynamic_shared_bytes);

 private:
  std::string image_;
  std::optional<Gpu> gpu_;
  ModuleHandle handle_ = nullptr;
};

}  // namespace cuda

/// A function with parameters of 8 bytes each, for a grid and a block of one dimension.
struct DeviceKernel {
  [[nodiscard]] cuda::FunctionHandle function() const {
    if (loaded == nullptr) loaded = module->function(name, dynamic_shared_bytes);
    return loaded;
  }

  std::shared_ptr<cuda::Module> module;
  std::string name;
  int threads = 0;
  int dynamic_shared_bytes = 0;
  /// Whether its last two parameters say where and how to report a failed check.
  bool has_checks = false;
  mutable cuda::FunctionHandle loaded = nullptr;
};

}  // namespace braze::runtime
