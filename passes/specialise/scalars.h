#pragma once

#include "passes/specialise/specialiser.h"

/// Python's operators on None, bools, ints, floats, strs and dtypes.
namespace braze::specialise {

using source::Operation;

bool is_scalar(const Abstract& value);
ir::Operand operand_of(const Abstract& scalar);
/// The value of a Bool, Int or Float variable.
Abstract scalar_in(ir::Var* var);

Abstract negate(Specialiser& s, const Abstract& flag);
Abstract compare(Specialiser& s, Operation operation, const Sym& a, const Sym& b);
/// `condition ? a : b` for numbers of one type, without a branch.
Abstract select(Specialiser& s, const Abstract& condition, const Abstract& a, const Abstract& b);
/// The value as a polynomial small enough to reason about.
Sym bounded(Specialiser& s, const Sym& value);

Abstract scalar_unary(Specialiser& s, Operation operation, const Abstract& a);
Abstract scalar_binary(Specialiser& s, Operation operation, const Abstract& a, const Abstract& b);
Abstract scalar_truth(Specialiser& s, const Abstract& a);
/// A bool as an int.
Sym widen_to_int(Specialiser& s, const Abstract& value);

}  // namespace braze::specialise
