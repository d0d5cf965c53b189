#pragma once

#include "ir/sym.h"

/// Shared by sym.cpp and sym_simplify.cpp.
namespace braze::ir {

std::strong_ordering compare(const Atom& a, const Atom& b);
/// A monomial order: higher degrees come first.
std::strong_ordering compare_factors(const Term& a, const Term& b);
Sym make_atom(Atom::Kind kind, int id, const Sym& left, const Sym& right, Interval range);
/// `a + b`, without `recombine`.
Sym add_plainly(const Sym& a, const Sym& b);
/// Puts digits together again: `n*div(x, n) + mod(x, n)` is `x`.
Sym recombine(const Sym& sum);

}  // namespace braze::ir
