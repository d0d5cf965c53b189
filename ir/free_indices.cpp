#include "ir/free_indices.h"

#include <algorithm>

namespace braze::ir {
namespace {

void add(Syms& indices, const Sym& index) {
  if (!contains(indices, index)) indices.push_back(index);
}

void add_mentions(Syms& indices, const Sym& value) {
  value.for_each_variable([&](const Sym& variable) {
    if (is_index(variable)) add(indices, variable);
  });
}

}  // namespace

bool is_index(const Sym& variable) {
  const Atom* atom = variable.as_atom();
  return atom != nullptr && atom->kind == Atom::Kind::Index;
}

bool mentions_an_index(const Sym& value) {
  bool found = false;
  value.for_each_variable([&](const Sym& variable) { found |= is_index(variable); });
  return found;
}

bool contains(const Syms& variables, const Sym& variable) {
  return std::ranges::find(variables, variable) != variables.end();
}

const Syms& FreeIndices::of(const Expr& value) {
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  Syms indices;
  if (value) {
    add_mentions(indices, value->index);
    for (const Expr& operand : value->operands) {
      for (const Sym& index : of(operand)) add(indices, index);
    }
    for (const Axis& axis : value->axes) add_mentions(indices, axis.extent);
    for (const Axis& axis : value->axes) std::erase(indices, axis.index);
  }
  return known_.emplace(value, std::move(indices)).first->second;
}

Syms FreeIndices::of(const Store& store) {
  Syms indices = of(store.value);
  for (const Sym& index : of(store.gathered)) add(indices, index);
  add_mentions(indices, store.offset);
  return indices;
}

std::size_t depth_of(const Syms& indices, const Axes& axes) {
  std::size_t depth = axes.size();
  while (depth > 0 && !contains(indices, axes[depth - 1].index)) --depth;
  return depth;
}

}  // namespace braze::ir
