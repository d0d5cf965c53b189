#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/kernel.h"

namespace braze::codegen {

struct LoadedCode {
  std::shared_ptr<void> memory;
  std::vector<runtime::CompiledKernel::Entry> entries;
};

/// Maps an object file from `translate`, which holds `count` kernels, into this process.
LoadedCode load(const std::string& object, std::size_t count);

}  // namespace braze::codegen
