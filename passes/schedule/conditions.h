#pragma once

#include <optional>

#include "passes/schedule/rewriting.h"

/// What masks, paddings and concatenations say about indices.
namespace braze::passes::scheduling {

/// The operands of a tree of `And`.
Exprs conjuncts_of(const Expr& condition);

/// What is positive exactly where `condition` holds, if that compares indices.
std::optional<Sym> margin_of(const Expr& condition);

}  // namespace braze::passes::scheduling
