#pragma once

#include <vector>

#include "ir/graph.h"
#include "passes/emit/plan_memory.h"

namespace braze::passes {

/// By the ids of the variables: whether a launch may store through the variable's own pointer, or
/// one that it is passed on to. Writes to the same storage under other names do not count.
std::vector<bool> written_buffers(const ir::Graph& graph, const MemoryPlan& plan);

}  // namespace braze::passes
