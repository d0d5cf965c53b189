#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "ir/builder.h"

/// How passes change graphs.
namespace braze::passes {

/// Replacements for variables: a `Sym` for an Int, and a variable for a buffer.
class Substitution {
 public:
  /// `replacement` is final: it is not itself replaced.
  void add(const ir::Var* var, ir::Operand replacement);
  void apply(ir::Node& node) const;

 private:
  void apply(ir::Operand& operand) const;
  void apply(ir::Layout& layout) const;
  void apply(ir::Sym& value) const;

  std::unordered_map<int, ir::Operand> replacements_;
};

/// Offers each node of `block` to `rewrite`, with a builder that inserts before it. If that gives
/// all of the buffer that it built last, the node that made it takes the offered one's place.
void rewrite_nodes(
    ir::Graph& graph, ir::Block& block,
    const std::function<std::optional<ir::View>(ir::Node& node, ir::Builder& builder)>& rewrite);

/// Erases the nodes that `is_gone` picks, leaving no variable pointing at them.
void erase_nodes(ir::Block& block, const std::function<bool(const ir::Node&)>& is_gone);

}  // namespace braze::passes
