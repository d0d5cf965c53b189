#pragma once

#include "ir/graph.h"

namespace braze::ir {

/// Reports as a bug in Braze, with the graph's text, the first place where it breaks what
/// ir/graph.h promises: terminators, the types on edges and in launches, the links from variables
/// to their definitions, definitions that dominate their uses, and guards that end in a raise.
/// Blocks that cannot be reached are allowed. Takes about linear time.
void verify(const Graph& graph);

}  // namespace braze::ir
