#pragma once

#include <optional>

#include "passes/specialise/scalars.h"

/// What the prelude's loops would find, at once, where all that matters is known. Most steps of
/// building a large model would go on these. Each gives nothing if the prelude has to look.
namespace braze::specialise {

/// A str, or a tuple, list or dict of no subclass, for which no method has to be looked up.
bool is_plain_container(const Abstract& value);

std::optional<Abstract> length_of_range(Specialiser& s, const Abstract& value);
std::optional<Abstract> is_among(Specialiser& s, const Abstract& item, const Abstract& container);
/// Joins, repeats or compares tuples and lists.
std::optional<Abstract> of_sequences(Specialiser& s, Operation operation, const Abstract& a,
                                     const Abstract& b, bool in_place);
/// The list that `zip` makes of a tuple of equally long tuples and lists.
std::optional<Abstract> zipped(Specialiser& s, const Abstract& columns);

}  // namespace braze::specialise
