#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "ir/kernel.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// Stricter than Python's `==`: 1 is not 1.0, 0.0 is not -0.0, and nothing mutable is the same.
bool same_literal(const Value& a, const Value& b) {
  if (a.tag() != b.tag()) return false;
  switch (a.tag()) {
    case Value::Tag::None: return true;
    case Value::Tag::Bool:
    case Value::Tag::Int: return a.as_int() == b.as_int();
    case Value::Tag::Float:
      return std::bit_cast<std::int64_t>(a.as_float()) == std::bit_cast<std::int64_t>(b.as_float());
    case Value::Tag::Str: return a.as_str() == b.as_str();
    case Value::Tag::DType: return a.as_dtype() == b.as_dtype();
    case Value::Tag::Tuple:
      return a.as_tuple().type == b.as_tuple().type &&
             std::ranges::equal(a.as_tuple().items, b.as_tuple().items, same_literal);
    default: return false;
  }
}

bool same_operand(const Operand& a, const Operand& b) {
  if (a.index() != b.index()) return false;
  if (const auto* var = std::get_if<Var*>(&a)) return *var == std::get<Var*>(b);
  if (const auto* value = std::get_if<Sym>(&a)) return *value == std::get<Sym>(b);
  if (const auto* view = std::get_if<View>(&a)) return *view == std::get<View>(b);
  return same_literal(std::get<Value>(a), std::get<Value>(b));
}

bool same_node(const Node& a, const Node& b) {
  const auto same_attribute = [](const auto& x, const auto& y) {
    return x.first == y.first && same_literal(x.second, y.second);
  };
  const auto same_type = [](const Var* x, const Var* y) {
    return x->type == y->type && x->dtype == y->dtype && x->layout == y->layout;
  };
  return a.op == b.op && std::ranges::equal(a.inputs, b.inputs, same_operand) &&
         std::ranges::equal(a.attributes, b.attributes, same_attribute) &&
         std::ranges::equal(a.outputs, b.outputs, same_type) &&
         (a.op != Op::Launch || to_text(*a.launch.kernel) == to_text(*b.launch.kernel));
}

class Hasher {
 public:
  std::uint64_t of(const Node& node) {
    add(static_cast<int>(node.op));
    for (const Operand& input : node.inputs) std::visit([&](const auto& x) { add(x); }, input);
    for (const auto& [name, value] : node.attributes) add(value);
    for (const Var* output : node.outputs) add(output->layout);
    return hash_;
  }

 private:
  void mix(std::uint64_t word) { hash_ = (std::rotl(hash_, 23) ^ word) * 0x9E3779B97F4A7C15; }
  void add(int number) { mix(number); }
  void add(const Var* var) { mix(var->id); }
  void add(const Sym& value) { mix(value.hash()); }
  void add(const Layout& layout) {
    for (const Sym& size : layout.sizes) add(size);
    for (const Sym& stride : layout.strides) add(stride);
    add(layout.offset);
  }
  void add(const View& view) {
    add(view.buffer);
    add(static_cast<const Layout&>(view));
  }
  void add(const Value& literal) {
    if (literal.is(Value::Tag::Str)) mix(std::hash<std::string>()(literal.as_str()));
    if (literal.is(Value::Tag::Float)) mix(std::bit_cast<std::uint64_t>(literal.as_float()));
    if (literal.is(Value::Tag::Int)) mix(literal.as_int());
  }

  std::uint64_t hash_ = 1;
};

class Sharer {
 public:
  explicit Sharer(const Effects& effects) : effects_(effects) {}

  void run(Block& block) {
    const Timeline timeline(block, effects_);
    std::unordered_multimap<std::uint64_t, const Node*> seen;
    std::unordered_set<const Node*> shared;
    for (Node& node : block.nodes) {
      substitution_.apply(node);
      if (!is_shareable(node)) continue;
      const std::uint64_t hash = Hasher().of(node);
      const auto [first, last] = seen.equal_range(hash);
      const auto twin = std::find_if(
          first, last, [&](const auto& entry) { return same_node(*entry.second, node); });
      if (twin == last) {
        seen.emplace(hash, &node);
      } else if (timeline.inputs_may_change(*twin->second, timeline.position(node)) ||
                 !merge(*twin->second, node)) {
        twin->second = &node;
      } else {
        shared.insert(&node);
      }
    }
    erase_nodes(block, [&](const Node& node) { return shared.contains(&node); });
  }

 private:
  [[nodiscard]] bool is_shareable(const Node& node) const {
    if (node.op == Op::Builtin) return is_pure_builtin(node);
    return !has_effect(node) && std::ranges::none_of(node.outputs, [&](const Var* output) {
      return output->type == Type::Buffer && effects_.is_mutable(output);
    });
  }

  [[nodiscard]] bool escapes(const Var* var) const {
    return effects_.escapes(var) || now_escaping_.contains(var);
  }

  /// Two buffers that both escape stay two, as whoever gets them may write one.
  bool merge(const Node& kept, const Node& copy) {
    for (std::size_t i = 0; i < copy.outputs.size() && copy.op != Op::Builtin; ++i) {
      if (escapes(kept.outputs[i]) && escapes(copy.outputs[i])) return false;
    }
    for (std::size_t i = 0; i < copy.outputs.size(); ++i) {
      Var* var = kept.outputs[i];
      if (escapes(copy.outputs[i])) now_escaping_.insert(var);
      substitution_.add(copy.outputs[i], var->type == Type::Int ? Operand(var->symbol) : var);
    }
    return true;
  }

  const Effects& effects_;
  Substitution substitution_;
  std::unordered_set<const Var*> now_escaping_;
};

}  // namespace

void share_common_subexpressions(Graph& graph, const Effects& effects) {
  Sharer sharer(effects);
  for (const auto& block : graph.blocks) sharer.run(*block);
}

}  // namespace braze::passes
