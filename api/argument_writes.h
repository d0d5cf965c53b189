#pragma once

#include <set>
#include <string_view>

#include "braze/model.h"
#include "ir/graph.h"

namespace braze::api {

class Engine;

/// Which of a graph's writes may land in the tensors that it is given.
struct ArgumentWrites {
  std::set<std::size_t> written;  ///< The positions of its parameters.
  bool writes_elsewhere = false;  ///< To a buffer that came from outside by some other way.
};

/// Of a graph that no pass has seen.
ArgumentWrites argument_writes_of(const ir::Graph& graph);

/// See Model::writes_of.
Writes writes_of(Engine& engine, std::string_view method, const Arguments& arguments);

}  // namespace braze::api
