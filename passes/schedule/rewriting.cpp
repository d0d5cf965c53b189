#include "passes/schedule/rewriting.h"

#include <algorithm>

namespace braze::passes::scheduling {
namespace {

/// The loops that may be merged, apart from those of reductions.
Axes& own_loops(ir::Kernel& kernel) {
  return kernel.contraction ? kernel.contraction->depth : kernel.axes;
}

bool has(const Axes& axes, const Axis& axis) { return std::ranges::find(axes, axis) != axes.end(); }

/// Turns the loops over `outer` and `inner` into one over `joined`.
struct Merge {
  Axis outer;
  Axis inner;
  Axis joined;

  [[nodiscard]] Sym apply(const Sym& value) const {
    return value.substitute(outer.index, 0).substitute(inner.index, joined.index);
  }

  [[nodiscard]] bool allows(const Sym& value) const {
    return apply(value).substitute(joined.index, flat_position({outer, inner})) == value;
  }

  [[nodiscard]] bool allows(const Axes& axes) const {
    const auto first = std::ranges::find(axes, outer);
    if (first == axes.end()) return !has(axes, inner);
    return first + 1 != axes.end() && first[1] == inner;
  }

  void apply(Axes& axes) const {
    std::erase(axes, outer);
    std::ranges::replace(axes, inner, joined);
  }

  void apply(ir::Kernel& kernel) const {
    const auto edit = [&](Expr& root) {
      root = ir::rewrite({&root, 1}, [&](ExprNode& node) {
        node.index = apply(node.index);
        apply(node.axes);
      })[0];
    };
    apply(own_loops(kernel));
    if (kernel.contraction) {
      edit(kernel.contraction->left);
      edit(kernel.contraction->right);
    }
    for (ir::Store& store : kernel.stores) {
      store.offset = apply(store.offset);
      edit(store.gathered);
      edit(store.value);
    }
  }
};

bool merge_one_pair(ir::Kernel& kernel, FreshAxes& fresh) {
  std::vector<Axes> nests{own_loops(kernel)};
  Syms indices;
  for (const ir::Store& store : kernel.stores) indices.push_back(store.offset);
  for_each_part(ir::roots_of(kernel), [&](const Expr& part) {
    if (!part->axes.empty()) nests.push_back(part->axes);
    if (!part->index.is_constant()) indices.push_back(part->index);
  });
  for (const Axes& axes : nests) {
    for (std::size_t i = 1; i < axes.size(); ++i) {
      const Merge merge{axes[i - 1], axes[i], fresh.make(axes[i - 1].extent * axes[i].extent)};
      const auto allowed = [&](const auto& item) { return merge.allows(item); };
      if (std::ranges::all_of(nests, allowed) && std::ranges::all_of(indices, allowed)) {
        merge.apply(kernel);
        return true;
      }
    }
  }
  return false;
}

/// Adds each part that it has done to `replacements`.
Expr replace_in(const Expr& part, Replacements& replacements) {
  if (!part) return part;
  if (const auto found = replacements.find(part); found != replacements.end()) return found->second;
  ExprNode node = *part;
  for (Expr& operand : node.operands) operand = replace_in(operand, replacements);
  const bool is_same = node.operands == part->operands;
  return replacements[part] = is_same ? part : ir::expr::rebuild(std::move(node));
}

}  // namespace

Exprs roots_of(const Stores& stores) {
  Exprs roots;
  for (const ir::Store& store : stores) {
    if (store.gathered) roots.push_back(store.gathered);
    roots.push_back(store.value);
  }
  return roots;
}

Exprs bodies_of(const Exprs& reductions) {
  Exprs bodies;
  for (const Expr& reduction : reductions) bodies.push_back(reduction->operands[0]);
  return bodies;
}

bool holds_reduce(const Exprs& roots) {
  bool found = false;
  for_each_part(roots, [&](const Expr& part) { found |= part->kind == ExprNode::Kind::Reduce; });
  return found;
}

Sym points_of(const Axes& axes) {
  Sym points = 1;
  for (const Axis& axis : axes) points *= axis.extent;
  return points;
}

std::int64_t typical(const Sym& extent) {
  const Sym first = extent.substitute([](const Sym& variable) {
    return ir::is_index(variable) ? std::optional<Sym>(0) : std::nullopt;
  });
  return std::max<std::int64_t>(estimate(first), 1);
}

FreshAxes::FreshAxes(const ir::Kernel& kernel) {
  const auto skip = [&](const Axes& axes) {
    for (const Axis& axis : axes) {
      if (const ir::Atom* atom = axis.index.as_atom()) next_id_ = std::max(next_id_, atom->id + 1);
    }
  };
  skip(kernel.axes);
  if (kernel.contraction) skip(kernel.contraction->depth);
  if (kernel.attention) skip(kernel.attention->features);
  for_each_part(ir::roots_of(kernel), [&](const Expr& part) { skip(part->axes); });
}

Substitution::Substitution(ir::FreeIndices& free, Syms indices, Syms values)
    : free_(free), indices_(std::move(indices)), values_(std::move(values)) {}

Substitution Substitution::unflatten(ir::FreeIndices& free, const Axes& axes, const Sym& position) {
  Syms indices;
  Syms digits;
  Sym rest = position;
  for (std::size_t i = axes.size(); i-- > 0;) {
    indices.push_back(axes[i].index);
    digits.push_back(i == 0 ? rest : mod(rest, axes[i].extent));
    rest = floor_div(rest, axes[i].extent);
  }
  return {free, std::move(indices), std::move(digits)};
}

Sym Substitution::operator()(const Sym& value) const {
  return value.substitute([&](const Sym& variable) -> std::optional<Sym> {
    const auto found = std::ranges::find(indices_, variable);
    if (found == indices_.end()) return std::nullopt;
    return values_[found - indices_.begin()];
  });
}

Expr Substitution::operator()(const Expr& value) {
  const auto is_used = [&](const Sym& index) { return free_.uses(value, index); };
  if (!value || std::ranges::none_of(indices_, is_used)) return value;
  if (const auto found = done_.find(value); found != done_.end()) return found->second;
  ExprNode node = *value;
  // Only then does a body need a substitution of its own, which forgets what has been done. That
  // would take exponential time in a chain of softmaxes.
  const auto is_concerned = [&](const Axis& axis) {
    return axis.extent == 1 || (*this)(axis.extent) != axis.extent ||
           std::ranges::find(indices_, axis.index) != indices_.end();
  };
  if (node.kind == ExprNode::Kind::Reduce && std::ranges::any_of(node.axes, is_concerned)) {
    return done_[value] = in_reduce(std::move(node));
  }
  node.index = (*this)(node.index);
  for (Expr& operand : node.operands) operand = (*this)(operand);
  return done_[value] = ir::expr::rebuild(std::move(node));
}

Expr Substitution::in_reduce(ExprNode node) const {
  Substitution inner(free_, {}, {});
  for (Axis& axis : node.axes) {
    axis.extent = (*this)(axis.extent);
    if (axis.extent != 1) continue;
    inner.indices_.push_back(axis.index);
    inner.values_.emplace_back(0);
  }
  for (std::size_t i = 0; i < indices_.size(); ++i) {
    if (std::ranges::find(node.axes, indices_[i], &Axis::index) != node.axes.end()) continue;
    inner.indices_.push_back(indices_[i]);
    inner.values_.push_back(values_[i]);
  }
  node.operands[0] = inner(node.operands[0]);
  return ir::expr::rebuild(std::move(node));
}

ir::Store Substitution::operator()(const ir::Store& store) {
  return {store.slot, (*this)(store.offset), (*this)(store.gathered), (*this)(store.value)};
}

Stores Substitution::operator()(const Stores& stores) {
  Stores result;
  for (const ir::Store& store : stores) result.push_back((*this)(store));
  return result;
}

Sym flat_position(const Axes& axes) {
  Sym position;
  for (const Axis& axis : axes) position = position * axis.extent + axis.index;
  return position;
}

void replace(Stores& stores, Replacements replacements) {
  for (ir::Store& store : stores) {
    store.gathered = replace_in(store.gathered, replacements);
    store.value = replace_in(store.value, replacements);
  }
}

Expr replaced(const Expr& value, Replacements replacements) {
  return replace_in(value, replacements);
}

ir::Kernel with_merged_axes(ir::Kernel kernel, FreshAxes& fresh) {
  std::erase_if(own_loops(kernel), [](const Axis& axis) { return axis.extent == 1; });
  while (merge_one_pair(kernel, fresh)) {
  }
  return kernel;
}

ir::Kernel with_product_as_sum(ir::Kernel kernel) {
  const ir::Contraction& product = *kernel.contraction;
  const Expr term = ir::expr::apply(ir::ScalarOp::Mul, {product.left, product.right});
  replace(kernel.stores, {{ir::expr::product(term->dtype),
                           ir::expr::reduce(ir::ReduceOp::Sum, product.depth, term)}});
  kernel.contraction.reset();
  return kernel;
}

}  // namespace braze::passes::scheduling
