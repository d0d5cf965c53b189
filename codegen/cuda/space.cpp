#include "codegen/cuda/space.h"

#include <algorithm>

namespace braze::codegen::cuda {

using namespace ir;

std::vector<Expr> roots_of(const Stores& stores) {
  std::vector<Expr> roots;
  for (const Store& store : stores) {
    if (store.gathered) roots.push_back(store.gathered);
    roots.push_back(store.value);
  }
  return roots;
}

Sym count_of(const Axes& axes) {
  Sym count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  return count;
}

bool Access::is_contiguous_along(const Sym& index) const {
  const std::optional<Sym> stride = offset.coefficient_of(index);
  return stride == 1 || stride == -1;
}

std::vector<Access> accesses_of(const Stores& stores, bool writes) {
  std::vector<Access> accesses;
  for_each_part(roots_of(stores), [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Load) accesses.push_back({part->index, part->dtype});
  });
  for (const Store& store : stores) {
    if (writes) accesses.push_back({store.offset, store.value->dtype});
  }
  return accesses;
}

Space::Space(const Axes& axes, const Stores& stores) {
  Syms mentions;
  for_each_part(roots_of(stores), [&](const Expr& part) {
    if (!part->index.is_constant()) mentions.push_back(part->index);
  });
  for (const Store& store : stores) mentions.push_back(store.offset);
  const auto are_as_one = [&](const Axis& outer, const Axis& inner) {
    return std::ranges::all_of(mentions, [&](const Sym& value) {
      const std::optional<Sym> step = value.coefficient_of(inner.index);
      return step && !step->uses(outer.index) &&
             value.coefficient_of(outer.index) == *step * inner.extent;
    });
  };
  for (Axis axis : axes) {
    if (axis.extent == 1) continue;
    if (!axes_.empty() && are_as_one(axes_.back(), axis)) {
      absorbed_.push_back(axes_.back().index);
      axis.extent *= axes_.back().extent;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
}

std::pair<Axes, Stores> Space::merged(Stores stores) const {
  Axes axes;
  for (const Axis& axis : axes_) axes.emplace_back(axis.index.as_atom()->id, axis.extent);
  for (Store& store : stores) {
    for (const Sym& index : absorbed_) store = substitute(store, index, 0);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      store = substitute(store, axes_[i].index, axes[i].index);
    }
  }
  return {axes, stores};
}

int Space::fitting_width(int width, Printer& printer) const {
  if (axes_.empty()) return 1;
  // A vector may straddle rows of a constant length, as dividing by a constant is cheap.
  const Sym& length = innermost().extent;
  const auto fits = [&] {
    return length.is_constant() ? exact_div(count_of(axes_), width).has_value()
                                : printer.is_multiple(length, width);
  };
  while (width > 1 && !fits()) width /= 2;
  return width;
}

Sym Space::vectors(int width) const { return floor_div(count_of(axes_), width); }

Stores Space::at(const Stores& stores, const Sym& number, int width) const {
  Stores copies;
  for (int lane = 0; lane < width; ++lane) {
    Stores copy = stores;
    const auto set = [&](const Sym& index, const Sym& value) {
      for (Store& store : copy) store = substitute(store, index, value);
    };
    for (const Sym& index : absorbed_) set(index, 0);
    Sym rest = number * width + lane;
    for (std::size_t i = axes_.size(); i-- > 1;) {
      const Axis& axis = axes_[i];
      if (i + 1 == axes_.size() && !axis.extent.is_constant()) {
        const Sym length = floor_div(axis.extent, width);
        set(axis.index, mod(number, length) * width + lane);
        rest = floor_div(number, length);
      } else {
        set(axis.index, mod(rest, axis.extent));
        rest = floor_div(rest, axis.extent);
      }
    }
    if (!axes_.empty()) set(axes_[0].index, rest);
    copies.insert(copies.end(), copy.begin(), copy.end());
  }
  return copies;
}

}  // namespace braze::codegen::cuda
