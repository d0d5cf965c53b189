#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace braze::passes {

/// A number in terms of the size parameters of a launch's kernel, in the graph's symbols.
ir::Sym at_launch(const ir::Sym& number, const ir::Node& launch);

/// Tells which launches are worth more than one thread.
class Sharing {
 public:
  explicit Sharing(const ir::Graph& graph);

  /// The work that there is to share, less what sharing it costs. See `runtime::kParallelWork`.
  [[nodiscard]] ir::Sym work_of(const ir::Node& launch) const;

 private:
  std::unordered_set<const ir::Var*> read_by_one_thread_;
  /// Whether each weight has left the second-level cache by the time that it is needed again.
  bool streams_weights_ = false;
};

}  // namespace braze::passes
