#include "ir/loop_nest.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/expr_text.h"
#include "ir/free_indices.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

using Kind = Statement::Kind;

void print(const Statements& statements, int depth, std::string& text) {
  for (const Statement& statement : statements) {
    ExprPrinter printer(text, depth);
    const std::string index = to_text(statement.index);
    const std::string count = to_text(statement.count);
    switch (statement.kind) {
      case Kind::Loop: printer.line(fmt::format("for {} < {}", index, count)); break;
      case Kind::SharedLoop: printer.line(fmt::format("share {} < {}", index, count)); break;
      case Kind::Lanes: printer.line(fmt::format("lanes < {}", count)); break;
      case Kind::When: printer.line("when " + printer.name(statement.condition)); break;
      case Kind::Routine: printer.line("routine"); break;
      case Kind::Prefetch:
        printer.line("prefetch " + printer.element(statement.slot, statement.index, {}));
        break;
      case Kind::Update:
        for (const Expr& root : roots_of(statement)) printer.name(root);
        for (const auto& [local, value] : statement.assignments) {
          printer.line(printer.name(local) + " = " + printer.name(value));
        }
        for (const auto& [slot, offset, gathered, value] : statement.stores) {
          printer.line(printer.element(slot, offset, gathered) + " = " + printer.name(value));
        }
        break;
    }
    print(statement.body, depth + 1, text);
  }
}

class Verifier {
 public:
  explicit Verifier(const LoopNest& nest) : nest_(nest) {
    for (const KernelParameter& parameter : nest.parameters) {
      if (parameter.kind == KernelParameter::Kind::Size) variables_.push_back(parameter.symbol);
    }
  }

  void verify(const Statements& statements) {
    // A local is dead after the block that first assigned it.
    const std::unordered_set<Expr, Expr::Hash> outer_locals = locals_;
    for (const Statement& statement : statements) verify(statement);
    locals_ = outer_locals;
  }

 private:
  void require(bool holds, std::string_view complaint) const {
    if (!holds) BRAZE_BUG("{} in\n{}", complaint, to_text(nest_));
  }

  void verify_bound(const Sym& value, bool may_vary) const {
    value.for_each_variable([&](const Sym& variable) {
      require(contains(variables_, variable) || (may_vary && variable == nest_.lane.index),
              "a variable is unbound");
    });
  }

  void verify_buffer(int slot, DType dtype) const {
    const auto parameters = std::ssize(nest_.parameters);
    require(slot >= 0 && slot < parameters + std::ssize(nest_.scratch), "a slot is out of range");
    const DType declared =
        slot < parameters ? nest_.parameters[slot].dtype : nest_.scratch[slot - parameters].dtype;
    require(declared == dtype, "a buffer has another dtype");
  }

  void verify_part(const Expr& part) const {
    verify_bound(part->index, true);
    switch (part->kind) {
      case ExprNode::Kind::Load: return verify_buffer(part->slot, part->dtype);
      case ExprNode::Kind::Local: return require(locals_.contains(part), "a local has no value");
      case ExprNode::Kind::Reduce:
        return require(part->axes == Axes{nest_.lane}, "a reduction has no loops");
      case ExprNode::Kind::Product: return require(false, "a product has no loops");
      default: return;
    }
  }

  void verify(const Statement& statement) {
    verify_bound(statement.count, false);
    if (statement.kind == Kind::Prefetch) verify_bound(statement.index, false);
    for_each_part(roots_of(statement), [&](const Expr& part) { verify_part(part); });
    for (const auto& [local, value] : statement.assignments) {
      require(local->kind == ExprNode::Kind::Local && local->dtype == value->dtype,
              "an assignment has the wrong target");
      require(local->index == nest_.lane.index || !free_.uses(value, nest_.lane.index),
              "a scalar is assigned a vector");
      locals_.insert(local);
    }
    for (const Store& store : statement.stores) {
      verify_buffer(store.slot, store.value->dtype);
      verify_bound(store.offset, true);
    }
    const bool binds = statement.kind == Kind::Loop || statement.kind == Kind::SharedLoop;
    if (binds) variables_.push_back(statement.index);
    if (statement.kind == Kind::Routine) {
      auto outer_locals = std::exchange(locals_, {});
      verify(statement.body);
      locals_ = std::move(outer_locals);
    } else if (!statement.body.empty()) {
      verify(statement.body);
    }
    if (binds) variables_.pop_back();
  }

  const LoopNest& nest_;
  FreeIndices free_;
  Syms variables_;
  std::unordered_set<Expr, Expr::Hash> locals_;
};

}  // namespace

std::vector<Expr> roots_of(const Statement& statement) {
  std::vector<Expr> roots;
  if (statement.condition) roots.push_back(statement.condition);
  for (const Assignment& assignment : statement.assignments) roots.push_back(assignment.value);
  for (const Store& store : statement.stores) {
    if (store.gathered) roots.push_back(store.gathered);
    roots.push_back(store.value);
  }
  return roots;
}

Sym terms_using(const Sym& value, const Sym& index) {
  std::vector<Term> terms;
  for (const Term& term : value.terms()) {
    const auto uses_index = [&](const AtomPtr& factor) { return Sym(factor).uses(index); };
    if (std::ranges::any_of(term.factors, uses_index)) terms.push_back(term);
  }
  return {0, std::move(terms)};
}

std::optional<std::vector<std::int64_t>> lane_pattern(const Sym& offset, const Axis& lane) {
  const Sym varying = terms_using(offset, lane.index);
  bool is_constant = true;
  varying.for_each_variable([&](const Sym& variable) { is_constant &= variable == lane.index; });
  if (!is_constant) return std::nullopt;
  const auto in_lane = [&](std::int64_t i) {
    return varying.evaluate([i](const Atom&) { return i; });
  };
  std::vector<std::int64_t> pattern;
  for (int i = 0; i < lane.extent.constant(); ++i) pattern.push_back(in_lane(i) - in_lane(0));
  return pattern;
}

bool is_dense(const std::vector<std::int64_t>& pattern) {
  constexpr int kMaxVectors = 4;
  const auto [low, high] = std::ranges::minmax(pattern);
  return high - low < kMaxVectors * std::ssize(pattern);
}

std::string to_text(const LoopNest& nest) {
  std::string text =
      fmt::format("nest({}) lanes [{}]\n", to_text(nest.parameters), to_text(Axes{nest.lane}));
  std::size_t slot = nest.parameters.size();
  for (const Scratch& scratch : nest.scratch) {
    text += fmt::format("  b{}: {}[{}]\n", slot++, short_name_of(scratch.dtype), scratch.elements);
  }
  print(nest.body, 1, text);
  return text;
}

void verify(const LoopNest& nest) { Verifier(nest).verify(nest.body); }

}  // namespace braze::ir
