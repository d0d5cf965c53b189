#pragma once

#include <set>
#include <vector>

#include "ir/graph.h"

namespace braze::ir {

/// Whether a node stays even if its outputs are unused.
bool has_effect(const Node& node);

/// All that passes may ask about aliasing. It describes the graph as it was when it was made.
class Effects {
 public:
  /// `unfrozen`: constants that other code writes.
  explicit Effects(const Graph& graph, const std::set<const Storage*>& unfrozen = {});

  /// Whether the buffer gets another name: it is returned, passed along an edge, or given to a
  /// dispatch or to a builtin that keeps it. Its layout and its identity then matter.
  [[nodiscard]] bool escapes(const Var* buffer) const;
  /// Whether anything may write the buffer after it is made, through any name.
  [[nodiscard]] bool is_mutable(const Var* buffer) const;
  /// Whether `node` may write `buffer`, through any name.
  [[nodiscard]] bool may_write(const Node& node, const Var* buffer) const;
  /// Whether two buffers may be the same memory.
  [[nodiscard]] bool may_alias(const Var* a, const Var* b) const;
  /// A constant that nothing writes.
  [[nodiscard]] bool is_frozen(const Var* buffer) const;

 private:
  /// Whether a buffer of unknown origin may be this one.
  [[nodiscard]] bool is_reachable(const Var* buffer) const;

  std::vector<bool> escapes_;
  std::vector<bool> has_other_name_;  ///< While the graph still runs.
  std::vector<bool> written_;
  bool writes_unknown_ = false;
  bool writes_reachable_ = false;
};

}  // namespace braze::ir
