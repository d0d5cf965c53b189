#include "passes/editing.h"

#include "runtime/fail.h"

namespace braze::passes {

using namespace ir;

void Substitution::add(const Var* var, Operand replacement) {
  replacements_.insert_or_assign(var->id, std::move(replacement));
}

void Substitution::apply(Node& node) const {
  if (replacements_.empty()) return;
  for (Operand& input : node.inputs) apply(input);
  for (Var* output : node.outputs) apply(output->layout);
  for (Edge& edge : node.targets) {
    for (Operand& argument : edge.arguments) apply(argument);
  }
}

void Substitution::apply(Operand& operand) const {
  if (auto* value = std::get_if<Sym>(&operand)) {
    apply(*value);
  } else if (auto* view = std::get_if<View>(&operand)) {
    apply(static_cast<Layout&>(*view));
    const auto found = replacements_.find(view->buffer->id);
    if (found != replacements_.end()) view->buffer = std::get<Var*>(found->second);
  } else if (auto* var = std::get_if<Var*>(&operand)) {
    const auto found = replacements_.find((*var)->id);
    if (found != replacements_.end()) operand = found->second;
  }
}

void Substitution::apply(Layout& layout) const {
  for (Sym& size : layout.sizes) apply(size);
  for (Sym& stride : layout.strides) apply(stride);
  apply(layout.offset);
}

void Substitution::apply(Sym& value) const {
  if (value.is_constant()) return;
  value = value.substitute([&](const Sym& symbol) -> std::optional<Sym> {
    const auto found = replacements_.find(symbol.as_atom()->id);
    if (found == replacements_.end()) return std::nullopt;
    return std::get<Sym>(found->second);
  });
}

void rewrite_nodes(Graph& graph, Block& block,
                   const std::function<std::optional<View>(Node&, Builder&)>& rewrite) {
  for (auto node = block.nodes.begin(); node != block.nodes.end();) {
    Builder builder(graph, block, node, node->origin);
    const std::optional<View> result = rewrite(*node, builder);
    if (!result) {
      ++node;
      continue;
    }
    Node& last = *std::prev(node);
    Var* output = node->output();
    BRAZE_ASSERT(result->buffer == last.output() && result->dtype() == output->dtype);
    result->buffer->producer = nullptr;
    last.outputs = {output};
    output->producer = &last;
    node = block.nodes.erase(node);
  }
}

void erase_nodes(Block& block, const std::function<bool(const Node&)>& is_gone) {
  block.nodes.remove_if([&](const Node& node) {
    if (!is_gone(node)) return false;
    for (Var* output : node.outputs) {
      if (output->producer == &node) output->producer = nullptr;
    }
    return true;
  });
}

}  // namespace braze::passes
