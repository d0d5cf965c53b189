#pragma once

#include "ir/graph.h"
#include "ir/kernel.h"
#include "runtime/program.h"

namespace braze::passes {

/// Plans the memory of a graph whose tensor work is all in launches, and writes its bytecode.
/// The program needs `backend` to live on, but not the graph.
runtime::Program emit_program(const ir::Graph& graph, ir::Backend& backend);

}  // namespace braze::passes
