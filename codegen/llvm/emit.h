#pragma once

#include <string>

#include "ir/loop_nest.h"

namespace llvm {
class Module;
}

namespace braze::codegen {

/// What only some CPUs have instructions for.
struct Abilities {
  bool converts_halves = false;  ///< Between float16 and float32.
  bool dots_bytes = false;       ///< As in `ir::Target`.
};

/// Adds `nest` to `module` as a function of the type `runtime::CompiledKernel::Entry`, in portable
/// vector IR.
void emit(const ir::LoopNest& nest, const std::string& name, const Abilities& abilities,
          llvm::Module& module);

}  // namespace braze::codegen
