#pragma once

#include <functional>
#include <map>
#include <span>

#include "ir/graph.h"
#include "passes/emit/registers.h"

/// Launches that a loop skips for as long as it has their results from an earlier trip.
namespace braze::passes {

/// The launch is to run once after any of `entries` has, and again whenever the Int `batch`
/// changes, if there is one. That is never negative.
void mark_as_skippable(ir::Node& launch, std::span<const ir::Block* const> entries,
                       const ir::Var* batch);
/// What the launch makes is also read in trips that skip it, so it has its memory to itself.
void mark_results_as_lasting(ir::Node& launch);
bool has_lasting_results(const ir::Node& launch);

/// Emits the instructions that skip. Each such launch has a slot for the batch that it last ran in.
class Skipper {
 public:
  Skipper(const ir::Graph& graph, Registers& registers, Assembler& assembler);

  /// Comes before the block's nodes.
  void enter(const ir::Block& block);
  void unless_repeated(const ir::Node& launch, const std::function<void()>& emit_launch);

 private:
  const ir::Graph& graph_;
  Registers& registers_;
  Assembler& assembler_;
  std::map<const ir::Node*, Index> last_batches_;
  std::multimap<std::int64_t, Index> reset_in_;  ///< By the ids of blocks.
};

}  // namespace braze::passes
