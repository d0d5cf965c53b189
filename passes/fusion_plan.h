#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/effects.h"
#include "ir/products.h"
#include "passes/analysis.h"
#include "passes/estimates.h"

/// The steps of fusion. In each block, `find_epilogues` gives every contraction the elementwise
/// work after it; `plan_groups` walks backwards, and puts each other node into the kernel of its
/// readers or starts a new one; `launch_of` writes each group's kernel. They are in
/// fusion_epilogue.cpp, fusion_plan.cpp and fusion_kernel.cpp, and fuse.cpp runs them.
/// fusion_attention.cpp finds the contractions that are attention, fusion_loops.cpp chooses a
/// kernel's loops, and fusion_facts.cpp gathers what is known of the whole graph.
namespace braze::passes {

/// Whether indices have grown too long to follow further, as they do through many reshapes.
bool is_tangled(const ir::Syms& at);

/// One element of what a node makes.
struct Element {
  const ir::Node* node = nullptr;
  ir::Syms at;
};

/// A left operand that is the softmax of scores, which are maps of another matrix product.
struct Scores {
  /// All that only this operand needs: the other product first, then maps and reductions.
  std::vector<const ir::Node*> nodes;
  /// What one score takes: an element of the other product first, and the score last.
  std::vector<Element> steps;
  /// An operand of the other product, at the element that a score reads for one feature.
  struct Factor {
    ir::View view;
    ir::Syms at;
  };
  Factor query;
  Factor key;
  ir::Axis feature{0, 1};
  bool zeroes_hidden_rows = false;
};

/// A contraction, and the maps that are applied to its result before that is stored.
struct Epilogue {
  ir::ProductLoops loops;
  /// The product first and what is stored last, each at the one element that a point computes.
  std::vector<Element> steps;
  std::optional<Scores> scores;  ///< For attention.
};

/// The nodes that make one kernel, which runs in the place of the last of them.
struct Group {
  /// Axes for a reduction at `at`. They are the kernel's own where those fit and do not enclose it,
  /// so that passes over one row share their expressions.
  ir::Axes reduction_axes(const ir::Syms& extents, const ir::Syms& at);

  Element root;
  ir::Axes axes;
  std::optional<Epilogue> epilogue;
  /// Stored besides the root, for readers in later kernels.
  std::vector<Element> also_stored;
  /// What is computed here rather than loaded, the latest first. Leaves need not be listed.
  std::vector<const ir::Node*> members;
  /// `axes`, then those that only reductions use.
  ir::Axes all_axes;
};

/// Whether several points of a kernel for `root` may store to one element.
bool is_ordered(const ir::Node& root);

/// A group with `root` alone in it. Its loops follow memory, unless it `expects_reductions`.
Group group_of(const ir::Node& root, bool expects_reductions = false);

/// What fusion knows of the whole graph.
class FusionFacts {
 public:
  FusionFacts(const ir::Graph& graph, const ir::Effects& effects, const ir::Target& target);

  /// A Full or an Iota that nothing writes: computed wherever it is read, in any block.
  [[nodiscard]] bool is_leaf(const ir::Var* buffer) const;
  /// Cheaper to compute than to load, as it takes a few operations and no load.
  [[nodiscard]] bool is_generated(const ir::Var* buffer) const {
    return generated_.contains(buffer);
  }
  /// Stays the same for more trips of a loop than what reads it, and is worth keeping that long.
  [[nodiscard]] bool is_kept(const ir::Var* buffer) const { return kept_.contains(buffer); }
  /// Whether a guard leads there.
  [[nodiscard]] bool is_cold(const ir::Block* block) const { return cold_.contains(block); }

  const ir::Effects& effects;
  const ir::Target target;
  const Uses uses;
  const Constants constants;

 private:
  struct Generated {
    int cost = 0;
    ir::Expr sketch;  ///< An element, whatever the views: enough to tell what will fold.
  };

  void note_if_generated(const ir::Node& node);
  void find_kept(const ir::Graph& graph);

  std::unordered_map<const ir::Var*, Generated> generated_;
  std::unordered_set<const ir::Var*> kept_;
  std::unordered_set<const ir::Block*> cold_;
};

/// By the product that they weigh.
std::unordered_map<const ir::Node*, Scores> find_scores(const ir::Block& block,
                                                        const Timeline& timeline,
                                                        const FusionFacts& facts);

std::vector<Epilogue> find_epilogues(const ir::Block& block, const Timeline& timeline,
                                     const FusionFacts& facts);

std::vector<Group> plan_groups(const ir::Block& block, const FusionFacts& facts);

/// Leaves are loaded like any other buffer if there are no `facts`.
ir::Node launch_of(Group group, const FusionFacts* facts);

}  // namespace braze::passes
