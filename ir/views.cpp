#include "ir/views.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace braze::ir {
namespace {

std::vector<int> identity_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Syms fresh_indices(const Syms& sizes) {
  Syms indices;
  indices.reserve(sizes.size());
  for (const Sym& size : sizes) {
    indices.push_back(Sym::index(static_cast<int>(indices.size()), size));
  }
  return indices;
}

/// Positive if dimension `a` belongs outside `b`, by the first operand that has an opinion.
int compare_dims(std::span<const View> operands, int a, int b) {
  for (const View& operand : operands) {
    const Sym& first = operand.strides[a];
    const Sym& second = operand.strides[b];
    if (first == 0 || second == 0) continue;
    if (first == second) {
      if (estimate(operand.sizes[a]) > estimate(operand.sizes[b])) return 1;
      continue;
    }
    // Where paths meet, a stride may become any number. Its estimate is then no reason to put it
    // inside a constant one, or on either side of another like it.
    const std::int64_t difference = estimate(first - second);
    const Sym& outer = difference > 0 ? first : second;
    const Sym& inner = difference > 0 ? second : first;
    if (difference == 0 || (outer.is_constant() && inner.range().high > outer.range().high)) {
      continue;
    }
    return difference > 0 ? 1 : -1;
  }
  return 0;
}

/// The usual case, which needs no division: each dimension is one of `dense`, or a broadcast.
std::optional<Syms> matched_indices(const Layout& dense, const Layout& view, const Syms& at) {
  if (view.offset != 0) return std::nullopt;
  Syms indices(dense.sizes.size());
  std::vector<bool> taken(indices.size());
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (view.sizes[dim] == 1 || view.strides[dim] == 0) continue;
    int match = 0;
    while (match < dense.rank() && (taken[match] || dense.sizes[match] != view.sizes[dim] ||
                                    dense.strides[match] != view.strides[dim])) {
      ++match;
    }
    if (match == dense.rank()) return std::nullopt;
    taken[match] = true;
    indices[match] = at[dim];
  }
  return indices;
}

/// Merges the dimensions that are neighbours in both layouts.
std::pair<Layout, Layout> coalesced(const Layout& dense, const Layout& other) {
  Layout a{.offset = dense.offset};
  Layout b{.offset = other.offset};
  for (const int dim : dense.order()) {
    const Sym& size = dense.sizes[dim];
    if (size == 1) continue;
    if (a.rank() > 0 && a.strides.back() == size * dense.strides[dim] &&
        b.strides.back() == size * other.strides[dim]) {
      a.sizes.back() *= size;
      a.strides.back() = dense.strides[dim];
      b.strides.back() = other.strides[dim];
    } else {
      a.sizes.push_back(size);
      a.strides.push_back(dense.strides[dim]);
      b.strides.push_back(other.strides[dim]);
    }
  }
  b.sizes = a.sizes;
  return {a, b};
}

}  // namespace

View permuted(const View& view, std::span<const int> order) {
  View result = view;
  for (int dim = 0; dim < view.rank(); ++dim) {
    result.sizes[dim] = view.sizes[order[dim]];
    result.strides[dim] = view.strides[order[dim]];
  }
  return result;
}

View moved_dim(const View& view, int from, int to) {
  std::vector<int> order = identity_order(view.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return permuted(view, order);
}

View repeated(const View& view, int dim, const Sym& size) {
  View result = view;
  result.sizes.insert(result.sizes.begin() + dim, size);
  result.strides.insert(result.strides.begin() + dim, 0);
  return result;
}

View spread(const View& vector, const Syms& sizes, int dim) {
  View result = broadcast(vector, sizes);
  result.strides[dim] = vector.strides.front();
  return result;
}

View broadcast(const View& view, const Syms& sizes) {
  return {{sizes, Syms(sizes.size()), view.offset}, view.buffer};
}

Layout elementwise_layout(std::span<const View> operands) {
  const View& first = operands.front();
  if (std::ranges::all_of(operands, &View::is_contiguous)) return Layout::contiguous(first.sizes);
  // An insertion sort, innermost first, that looks past the pairs that no operand orders.
  std::vector<int> order = identity_order(first.rank());
  std::ranges::reverse(order);
  for (int next = 1; next < first.rank(); ++next) {
    for (int moving = next, other = next - 1; other >= 0; --other) {
      const int comparison = compare_dims(operands, order[other], order[moving]);
      if (comparison < 0) break;
      if (comparison > 0) std::swap(order[other], order[std::exchange(moving, other)]);
    }
  }
  std::ranges::reverse(order);
  return Layout::dense(first.sizes, order);
}

bool overlaps_itself(const Layout& layout) {
  Sym reach = 0;
  const std::vector<int> order = layout.order();
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    if (layout.sizes[*dim] == 1) continue;
    if (known_le(layout.strides[*dim], reach)) return true;
    reach += layout.strides[*dim] * (layout.sizes[*dim] - 1);
  }
  return false;
}

Syms unflatten(const Layout& dense, const Sym& offset) {
  const Sym numel = dense.numel();
  Syms indices(dense.sizes.size());
  for (int dim = 0; dim < dense.rank(); ++dim) {
    if (dense.sizes[dim] == 1) continue;
    const Sym steps = floor_div(offset, dense.strides[dim]);
    const bool is_outermost = dense.sizes[dim] * dense.strides[dim] == numel;
    indices[dim] = is_outermost ? steps : mod(steps, dense.sizes[dim]);
  }
  return indices;
}

Syms indices_in(const Layout& dense, const Layout& view, const Syms& at) {
  if (std::optional<Syms> indices = matched_indices(dense, view, at)) return *std::move(indices);
  // Under a guard `at` may leave its range, so the divisions are simplified without it.
  Syms indices = unflatten(dense, view.offset_of(fresh_indices(view.sizes)));
  for (Sym& index : indices) {
    index = index.substitute([&](const Sym& variable) -> std::optional<Sym> {
      const Atom& atom = *variable.as_atom();
      if (atom.kind != Atom::Kind::Index) return std::nullopt;
      return at[atom.id];
    });
  }
  return indices;
}

std::optional<Layout> as_layout(const Sym& offset, const Syms& indices, const Syms& extents) {
  Layout layout{extents, {}, offset};
  for (const Sym& index : indices) {
    const std::optional<Sym> stride = offset.coefficient_of(index);
    if (!stride || std::ranges::any_of(indices, [&](const Sym& i) { return stride->uses(i); })) {
      return std::nullopt;
    }
    layout.strides.push_back(*stride);
    if (!index.is_constant()) layout.offset = layout.offset.substitute(index, 0);
  }
  return layout;
}

std::optional<Layout> restride(const Layout& view, const Layout& dense, const Layout& other) {
  if (view.sizes == dense.sizes && view.strides == dense.strides && view.offset == 0) return other;
  if (view.numel() == 0 || dense.numel() == 0) return Layout::contiguous(view.sizes);
  const auto [from, to] = coalesced(dense, other);
  const Syms at = fresh_indices(view.sizes);
  return as_layout(to.offset_of(indices_in(from, view, at)), at, view.sizes);
}

bool follows_dim(const Layout& view, int view_dim, const Layout& dense, int dim) {
  if (view.sizes[view_dim] != dense.sizes[dim] || view.numel() == 0) return false;
  if (dense.sizes[dim] == 1) return true;
  const Syms at = fresh_indices(view.sizes);
  const Syms indices = indices_in(dense, view, at);
  for (int other = 0; other < dense.rank(); ++other) {
    if (other != dim && indices[other].uses(at[view_dim])) return false;
  }
  return indices[dim] == at[view_dim];
}

}  // namespace braze::ir
