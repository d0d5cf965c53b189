#pragma once

#include "passes/specialise/specialiser.h"

/// A tuple's length is part of its type, so these are dispatched on that.
namespace braze::specialise {

/// The tuple of the class `type` that holds the items of a run-time list.
Abstract open_tuple(Specialiser& s, Object* type, const Abstract& list);
/// `bounds` are the start, stop and step, of which some are known only at run time.
Abstract open_slice(Specialiser& s, const Abstract& tuple, const Abstracts& bounds);

}  // namespace braze::specialise
