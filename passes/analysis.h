#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "ir/effects.h"
#include "ir/graph.h"

/// What several passes need to know. Each describes the graph as it was when it was made.
namespace braze::passes {

/// The nodes that use each variable.
class Uses {
 public:
  struct Use {
    ir::Node* node;
    const ir::Block* block;
  };

  explicit Uses(const ir::Graph& graph);

  /// Each node once, in program order.
  [[nodiscard]] std::span<const Use> of(const ir::Var* var) const;
  /// The producer of `var`, if it is in `block` and only one node uses `var`.
  [[nodiscard]] ir::Node* sole_source(const ir::Var* var, const ir::Block& block) const;

 private:
  std::vector<std::vector<Use>> uses_;
};

/// The order of a block's nodes, and what happens between two of them.
class Timeline {
 public:
  Timeline(const ir::Block& block, const ir::Effects& effects);

  [[nodiscard]] int position(const ir::Node& node) const { return positions_.at(&node); }
  /// Whether `buffer` may change strictly between two positions.
  [[nodiscard]] bool may_change(const ir::Var* buffer, int from, int to) const;
  /// Whether what `node` reads may change between it and the position `to`.
  [[nodiscard]] bool inputs_may_change(const ir::Node& node, int to) const;
  /// Whether something other than a guard has an effect strictly between two positions.
  [[nodiscard]] bool has_effect(int from, int to) const;

 private:
  const ir::Effects& effects_;
  std::unordered_map<const ir::Node*, int> positions_;
  std::vector<int> effect_positions_;
  std::vector<std::pair<int, const ir::Node*>> writers_;
};

/// The buffers that can be computed before any call.
class Constants {
 public:
  Constants(const ir::Graph& graph, const ir::Effects& effects);

  /// Whether it is a frozen constant, or will be once constants are folded.
  [[nodiscard]] bool contains(const ir::Var* var) const;
  /// Whether `node` uses nothing else.
  [[nodiscard]] bool suffice_for(const ir::Node& node) const;

 private:
  const ir::Graph& graph_;
  std::vector<bool> known_;
};

/// Whether `node` is a builtin that gives the same whenever its operands are the same variables.
bool is_pure_builtin(const ir::Node& node);
bool writes_tensors(const ir::Node& node);

/// The buffer of a view, or the buffer itself; null for any other operand.
ir::Var* buffer_of(const ir::Operand& operand);

}  // namespace braze::passes
