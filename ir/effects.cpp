#include "ir/effects.h"

#include <algorithm>

#include "runtime/builtins.h"

namespace braze::ir {
namespace {

const runtime::Builtin& builtin_of(const Node& node) {
  return *runtime::find_builtin(node.attribute("name").as_str());
}

const Var* buffer_of(const Operand& operand) {
  if (const auto* view = std::get_if<View>(&operand)) return view->buffer;
  const auto* var = std::get_if<Var*>(&operand);
  return var != nullptr && (*var)->type == Type::Buffer ? *var : nullptr;
}

/// Whether the buffer came from elsewhere, so that it may be any buffer that has another name.
bool is_unknown(const Var* buffer) {
  return !buffer->constant && (buffer->producer == nullptr || buffer->producer->op == Op::Builtin);
}

std::vector<const Var*> written_by(const Node& node) {
  if (node.op == Op::Store || node.op == Op::Scatter) return {node.view(0).buffer};
  std::vector<const Var*> buffers;
  buffers.reserve(node.launch.written.size());
  for (const int input : node.launch.written) buffers.push_back(buffer_of(node.inputs[input]));
  return buffers;
}

bool keeps_inputs(const Node& node) {
  return node.op == Op::Return || node.op == Op::Dispatch ||
         (node.op == Op::Builtin && builtin_of(node).keeps_arguments);
}

/// Whether it is the storage of one of the graph's arguments.
bool is_argument(const Var* buffer) {
  const Node* node = buffer->producer;
  if (node == nullptr || node->op != Op::Builtin) return false;
  if (node->attribute("name").as_str() != "tensor.storage") return false;
  const auto* tensor = std::get_if<Var*>(node->inputs.data());
  return tensor != nullptr && (*tensor)->producer == nullptr && (*tensor)->block->id == 0;
}

/// Whether the graph makes it, so that it is none that existed before the call.
bool is_fresh(const Var* buffer) { return !buffer->constant && !is_unknown(buffer); }

/// The first of the block's last nodes, which only wrap up what it returns.
const Node* start_of_result(const Block& block) {
  if (block.nodes.empty() || block.nodes.back().op != Op::Return) return nullptr;
  const auto wraps = [](const Node& node) {
    return node.op == Op::Builtin && node.output()->type == Type::Boxed;
  };
  return &*std::find_if_not(std::next(block.nodes.rbegin()), block.nodes.rend(), wraps).base();
}

}  // namespace

bool has_effect(const Node& node) {
  using Effect = runtime::Builtin::Effect;
  if (node.op == Op::Builtin) {
    const Effect effect = builtin_of(node).effect;
    return effect == Effect::Raises || effect == Effect::Writes;
  }
  return node.op == Op::Dispatch || node.outputs.empty() || !node.launch.written.empty();
}

Effects::Effects(const Graph& graph, const std::set<const Storage*>& unfrozen)
    : escapes_(graph.var_count()), has_other_name_(graph.var_count()), written_(graph.var_count()) {
  bool is_returning = false;
  const auto escape = [&](const std::vector<Operand>& operands) {
    for (const Operand& operand : operands) {
      const Var* buffer = buffer_of(operand);
      if (buffer == nullptr) continue;
      escapes_[buffer->id] = true;
      // A constant that is returned may come back as an argument.
      if (!is_returning || buffer->constant) has_other_name_[buffer->id] = true;
    }
  };
  std::vector<const Var*> targets;
  for (const auto& block : graph.blocks) {
    const Node* result = start_of_result(*block);
    is_returning = false;
    for (const Node& node : block->nodes) {
      is_returning |= &node == result;
      if (keeps_inputs(node)) escape(node.inputs);
      for (const Edge& edge : node.targets) escape(edge.arguments);
      for (const Var* buffer : written_by(node)) targets.push_back(buffer);
      writes_unknown_ |= node.op == Op::Dispatch;
    }
  }
  for (int id = 0; id < graph.var_count(); ++id) {
    // Code that writes a constant may also have left it where this graph finds it again.
    if (!unfrozen.contains(graph.var(id)->constant.get())) continue;
    written_[id] = escapes_[id] = has_other_name_[id] = true;
  }
  for (const Var* buffer : targets) {
    written_[buffer->id] = true;
    writes_unknown_ |= is_unknown(buffer);
    writes_reachable_ |= is_reachable(buffer);
  }
}

// A variable newer than this analysis is an intermediate that a pass has made.
bool Effects::escapes(const Var* buffer) const {
  return buffer->id < std::ssize(escapes_) && escapes_[buffer->id];
}

bool Effects::is_reachable(const Var* buffer) const {
  return is_unknown(buffer) || (escapes(buffer) && has_other_name_[buffer->id]);
}

bool Effects::is_mutable(const Var* buffer) const {
  if (buffer->id < std::ssize(written_) && written_[buffer->id]) return true;
  return (writes_unknown_ && is_reachable(buffer)) || (writes_reachable_ && is_unknown(buffer));
}

bool Effects::may_alias(const Var* a, const Var* b) const {
  if ((is_fresh(a) && is_argument(b)) || (is_fresh(b) && is_argument(a))) return false;
  return a == b || (is_unknown(a) && is_reachable(b)) || (is_unknown(b) && is_reachable(a));
}

bool Effects::may_write(const Node& node, const Var* buffer) const {
  if (node.op == Op::Dispatch) return is_reachable(buffer);
  return std::ranges::any_of(written_by(node),
                             [&](const Var* target) { return may_alias(target, buffer); });
}

bool Effects::is_frozen(const Var* buffer) const { return buffer->constant && !is_mutable(buffer); }

}  // namespace braze::ir
