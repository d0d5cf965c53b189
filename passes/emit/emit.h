#pragma once

#include <memory>
#include <vector>

#include "ir/graph.h"
#include "ir/kernel.h"
#include "runtime/program.h"

namespace braze::passes {

/// What one of a program's kernels was made from.
struct KernelSource {
  std::shared_ptr<const ir::Kernel> kernel;
  ir::Origin origin;
};

/// Plans the memory of a graph whose tensor work is all in launches, and writes its bytecode.
/// The program needs `backend` to live on, but not the graph. `sources`, if given, gets one entry
/// for each of its kernels.
runtime::Program emit_program(const ir::Graph& graph, ir::Backend& backend,
                              std::vector<KernelSource>* sources = nullptr);

}  // namespace braze::passes
