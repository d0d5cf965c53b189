#pragma once

#include <string>

#include "ir/loop_nest.h"

namespace llvm {
class Module;
}

namespace braze::codegen {

/// Adds `nest` to `module` as a function of the type `runtime::CompiledKernel::Entry`, in portable
/// vector IR. `converts_halves` says that the CPU has instructions between float16 and float32.
void emit(const ir::LoopNest& nest, const std::string& name, bool converts_halves,
          llvm::Module& module);

}  // namespace braze::codegen
