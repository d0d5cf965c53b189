#pragma once

#include <vector>

#include "braze/error.h"
#include "ir/graph.h"

/// What can be told of a graph's errors without running it.
namespace braze::api {

bool may_return(const ir::Graph& graph);
/// All that is unsupported on any path, and if no path returns, the errors that they end in.
std::vector<Error> notable_errors(const ir::Graph& graph);

}  // namespace braze::api
