#pragma once

#include <optional>

#include "passes/schedule/rewriting.h"

/// What the attention skeleton can tell of a score, and make of it.
namespace braze::passes::scheduling {

/// If `score` is -inf for all keys from some place on, which never falls from one query to the
/// next: that place.
std::optional<Sym> end_of_causal_keys(const Expr& score, const Axis& query, const Axis& key);

/// Multiplies in place of each division of the product by a constant, which would take as long as
/// the product itself. That moves a score by less than the order of its sum does.
Expr with_reciprocals(const Expr& score);

/// Whether a load in `score` depends on both indices.
bool loads_along_both(const Expr& score, const Sym& first, const Sym& second);

/// `exp(score - highest)`, or 0 if that is subnormal: a product takes a hundred times as long with
/// such a weight.
Expr weight_of(const Expr& score, const Expr& highest);

}  // namespace braze::passes::scheduling
