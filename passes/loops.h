#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/effects.h"
#include "ir/graph.h"

/// The loops of a graph, and what stays the same from trip to trip.
namespace braze::passes {

/// A cycle of blocks that can be entered only at its header.
struct Loop {
  [[nodiscard]] bool contains(const ir::Block* block) const { return members.contains(block); }

  ir::Block* header = nullptr;
  std::vector<ir::Block*> blocks;  ///< In the graph's order.
  std::unordered_set<const ir::Block*> members;
  std::vector<const ir::Block*> entries;  ///< Those outside that lead to the header.
};

/// Each comes before those within it.
std::vector<Loop> find_loops(const ir::Graph& graph);

/// The attribute of a node whose Int numbers the batches of a loop's trips, from 0. Its value is
/// the id of the loop's header.
constexpr const char* kNumbersBatches = "numbers_batches_of";

/// How long a value stays the same: from entering `loop` to leaving it, or until `batch` changes.
struct Period {
  bool operator==(const Period&) const = default;

  const Loop* loop = nullptr;
  const ir::Var* batch = nullptr;
};

/// What would come out the same if it were computed again in the next trip of one loop. A buffer
/// is steady only if no one could tell that it is the same memory, too.
class Steadiness {
 public:
  Steadiness(const ir::Graph& graph, const Loop& loop, const ir::Effects& effects);

  /// Nothing, if it may change in each trip.
  [[nodiscard]] std::optional<Period> of(const ir::Var* var) const;
  /// Whether it stays the same in all trips.
  [[nodiscard]] bool is_invariant(const ir::Operand& operand) const;

 private:
  [[nodiscard]] std::optional<Period> of_results(const ir::Node& node) const;

  const ir::Graph& graph_;
  const Loop& loop_;
  const ir::Effects& effects_;
  std::vector<const ir::Node*> writers_;
  std::unordered_map<const ir::Var*, Period> periods_;  ///< Of what the loop defines.
};

/// For each primitive or launch that is steady in one of `loops`, its period in the outermost.
std::unordered_map<const ir::Node*, Period> find_periods(const ir::Graph& graph,
                                                         const std::vector<Loop>& loops,
                                                         const ir::Effects& effects);

}  // namespace braze::passes
