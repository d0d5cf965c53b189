#include "passes/analysis.h"

#include <algorithm>

#include "ir/composites.h"
#include "ir/primitives.h"
#include "runtime/builtins.h"

namespace braze::passes {

using namespace ir;

namespace {

/// Whether it is, or holds, something that lasts from call to call and may be written.
bool is_mutable(const Value& literal) {
  using enum Value::Tag;
  if (literal.is(Tuple)) return std::ranges::any_of(literal.as_tuple().items, is_mutable);
  return literal.is(List) || literal.is(Dict) || literal.is(Object) || literal.is(Tensor) ||
         literal.is(Storage);
}

}  // namespace

Uses::Uses(const Graph& graph) : uses_(graph.var_count()) {
  for (const auto& block : graph.blocks) {
    for (Node& node : block->nodes) {
      graph.for_each_use(node, [&](const Var* var) {
        std::vector<Use>& uses = uses_[var->id];
        if (uses.empty() || uses.back().node != &node) uses.push_back({&node, block.get()});
      });
    }
  }
}

std::span<const Uses::Use> Uses::of(const Var* var) const {
  return var->id < std::ssize(uses_) ? uses_[var->id] : std::span<const Use>();
}

Node* Uses::sole_source(const Var* var, const Block& block) const {
  return var->block == &block && of(var).size() == 1 ? var->producer : nullptr;
}

Timeline::Timeline(const Block& block, const Effects& effects) : effects_(effects) {
  positions_.reserve(block.nodes.size());
  for (const Node& node : block.nodes) {
    const int position = static_cast<int>(positions_.size());
    positions_.emplace(&node, position);
    if (node.op != Op::Guard && ir::has_effect(node)) effect_positions_.push_back(position);
    if (writes_tensors(node)) writers_.emplace_back(position, &node);
  }
}

bool Timeline::may_change(const Var* buffer, int from, int to) const {
  // Past this many writers the answer is yes, which keeps the passes linear.
  constexpr int kMostWriters = 64;
  if (!effects_.is_mutable(buffer)) return false;
  auto writer = std::ranges::upper_bound(writers_, from, {}, &std::pair<int, const Node*>::first);
  for (int seen = 0; writer != writers_.end() && writer->first < to; ++writer) {
    if (++seen > kMostWriters || effects_.may_write(*writer->second, buffer)) return true;
  }
  return false;
}

bool Timeline::inputs_may_change(const Node& node, int to) const {
  return std::ranges::any_of(node.inputs, [&](const Operand& input) {
    const Var* buffer = buffer_of(input);
    return buffer != nullptr && may_change(buffer, position(node), to);
  });
}

bool Timeline::has_effect(int from, int to) const {
  const auto next = std::ranges::upper_bound(effect_positions_, from);
  return next != effect_positions_.end() && *next < to;
}

Constants::Constants(const Graph& graph, const Effects& effects)
    : graph_(graph), known_(graph.var_count()) {
  for (int id = 0; id < graph.var_count(); ++id) known_[id] = effects.is_frozen(graph.var(id));
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      if (!is_primitive(node.op) && !is_composite(node.op) && node.op != Op::Launch) continue;
      const auto is_seen = [&](const Var* output) {
        return effects.escapes(output) || effects.is_mutable(output);
      };
      if (ir::has_effect(node) || std::ranges::any_of(node.outputs, is_seen)) continue;
      if (!suffice_for(node)) continue;
      for (const Var* output : node.outputs) known_[output->id] = true;
    }
  }
}

bool Constants::contains(const Var* var) const {
  return var->id < std::ssize(known_) && known_[var->id];
}

bool Constants::suffice_for(const Node& node) const {
  bool all = true;
  graph_.for_each_use(node, [&](const Var* var) { all = all && contains(var); });
  return all;
}

bool is_pure_builtin(const Node& node) {
  using Effect = runtime::Builtin::Effect;
  if (node.op != Op::Builtin) return false;
  const std::string& name = node.attribute("name").as_str();
  const Effect effect = runtime::find_builtin(name)->effect;
  if (effect != Effect::None && effect != Effect::Raises) return false;
  if (name == "tensor.storage" || name == "tensor.size" || name == "tensor.stride" ||
      name == "tensor.offset") {
    return true;
  }
  // Any other may look into a tensor or a container that has changed since.
  return std::ranges::none_of(node.inputs, [](const Operand& input) {
    if (const auto* literal = std::get_if<Value>(&input)) return is_mutable(*literal);
    const auto* var = std::get_if<Var*>(&input);
    return buffer_of(input) != nullptr || (var != nullptr && (*var)->type == Type::Boxed);
  });
}

bool writes_tensors(const Node& node) {
  return is_write(node.op) || node.op == Op::Dispatch || !node.launch.written.empty();
}

Var* buffer_of(const Operand& operand) {
  if (const auto* view = std::get_if<View>(&operand)) return view->buffer;
  const auto* var = std::get_if<Var*>(&operand);
  return var != nullptr && (*var)->type == Type::Buffer ? *var : nullptr;
}

}  // namespace braze::passes
