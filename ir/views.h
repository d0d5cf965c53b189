#pragma once

#include <optional>
#include <span>

#include "ir/graph.h"

/// Index arithmetic on views.
namespace braze::ir {

/// Dimension `i` of the result is dimension `order[i]` of `view`.
View permuted(const View& view, std::span<const int> order);
View moved_dim(const View& view, int from, int to);
/// With a new dimension `dim`, along which the elements repeat.
View repeated(const View& view, int dim, const Sym& size);
/// A vector laid along `dim` of `sizes`, and repeated along the others.
View spread(const View& vector, const Syms& sizes, int dim);
/// The one element of `view`, everywhere.
View broadcast(const View& view, const Syms& sizes);

/// The dense layout that PyTorch gives the result of an elementwise operation.
Layout elementwise_layout(std::span<const View> operands);

/// Whether several indices are known to name one element.
bool overlaps_itself(const Layout& layout);

/// The indices of the element at `offset`, which lies in `dense`.
Syms unflatten(const Layout& dense, const Sym& offset);
/// The indices in `dense` of the element `at` of `view`. Right wherever `at` is in range.
Syms indices_in(const Layout& dense, const Layout& view, const Syms& at);
/// `offset` as a layout with a dimension for each of `indices`, if it is linear in them.
std::optional<Layout> as_layout(const Sym& offset, const Syms& indices, const Syms& extents);
/// What `view` of a tensor laid out as `dense` becomes if that tensor lies in `other` instead.
/// Nothing, if no strides can express it.
std::optional<Layout> restride(const Layout& view, const Layout& dense, const Layout& other);
/// Whether `view_dim` of `view` runs along the whole of `dim` of `dense`, and nothing else does.
bool follows_dim(const Layout& view, int view_dim, const Layout& dense, int dim);

}  // namespace braze::ir
