#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ir/graph.h"

namespace braze::passes {

/// Where each buffer lies, and when each buffer and boxed value is let go.
struct MemoryPlan {
  struct Entry {
    /// The variable whose memory this one has: itself, unless it takes over that of an input.
    /// The other fields are set for owners alone, and cover all that they pass their memory to.
    const ir::Var* owner = nullptr;
    /// The node after which it is dead, if that lies in its own block and does not end it.
    const ir::Node* last_use = nullptr;
    std::optional<std::size_t> arena_offset;
    std::size_t arena_bytes = 0;
  };

  /// The entry of the variable's owner.
  [[nodiscard]] const Entry& of(const ir::Var* var) const {
    return entries[entries[var->id].owner->id];
  }

  std::vector<Entry> entries;  ///< By the ids of the variables.
  std::size_t arena_bytes = 0;
};

/// Puts in one arena the outputs of launches that have a known or a small size, get no other name,
/// and die in their own block. Two share memory only if they never live at once. A use on a guard's
/// cold path counts as a use by the guard.
MemoryPlan plan_memory(const ir::Graph& graph);

/// The blocks that run without any guard failing, in the graph's order.
std::vector<const ir::Block*> hot_blocks(const ir::Graph& graph);

}  // namespace braze::passes
