#pragma once

#include "passes/specialise/scalars.h"

/// Python's operators on any values: natively where that is possible, else through their classes.
namespace braze::specialise {

Abstract apply(Specialiser& s, Operation operation, Abstracts values, bool in_place = false);
/// A bool.
Abstract truth(Specialiser& s, const Abstract& value);
bool is_range(Specialiser& s, const Abstract& sequence);
/// Whether a sequence is what `zip` or its kin give to a `for`: a tuple of what they were given.
bool is_view(Specialiser& s, const Abstract& sequence);
/// Whether a sequence stands for an iterator, so that its length counts only the items seen so far.
bool is_cursor(Specialiser& s, const Abstract& sequence);
/// As `operator.index`.
Sym to_int(Specialiser& s, const Abstract& value);
/// The `count` items of an iterable, of which number `star`, unless negative, takes the surplus.
Abstract unpack(Specialiser& s, const Abstract& iterable, int count, int star);

}  // namespace braze::specialise
