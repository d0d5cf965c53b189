#include "runtime/cuda/module.h"

namespace braze::runtime::cuda {

Module::~Module() {
  if (handle_ == nullptr) return;
  const Gpu::Current current(*gpu_, std::nothrow);
  driver().unload_module.in_destructor(handle_);
}

FunctionHandle Module::function(const std::string& name, int dynamic_shared_bytes) {
  if (handle_ == nullptr) {
    gpu_.emplace();
    driver().load_module(&handle_, image_.c_str());
  }
  FunctionHandle function = nullptr;
  driver().get_function(&function, handle_, name.c_str());
  // The default limit covers static shared memory too, so a smaller amount may need this as well.
  if (dynamic_shared_bytes > 0) {
    driver().set_function_attribute(function, kMostDynamicSharedBytes, dynamic_shared_bytes);
  }
  return function;
}

}  // namespace braze::runtime::cuda
