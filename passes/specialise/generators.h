#pragma once

#include "passes/specialise/specialiser.h"

/// A paused generator is plain data in the prelude: the point where it waits, and a tuple of its
/// variables. So it passes through joins and loops as any other object does.
namespace braze::specialise {

Abstract make_generator(Specialiser& s, const Object& function, Abstracts locals);

/// The intrinsic `resume`.
Abstract resume_generator(Specialiser& s, const Abstracts& arguments);

/// What the current generator's frame returns at `yield`, or when it is done if that is null.
Abstract pause(Specialiser& s, const source::Node* yield, const Abstract& value);

/// Whether the node is, or holds, the Yield of this point.
bool leads_to(const source::Node& node, int point);
bool leads_to(const source::Block& block, int point);

}  // namespace braze::specialise
