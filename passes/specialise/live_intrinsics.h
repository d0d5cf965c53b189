#pragma once

#include <span>

#include "passes/specialise/abstract.h"

namespace braze::specialise {

/// Those with which `torch._live` rebuilds the objects of a running Python.
std::span<const Intrinsic> live_intrinsics();

/// If the value is `_braze.deferred`, has it replaced in its table, and gives true.
bool fetch_if_deferred(Specialiser& s, const Abstract& value);

}  // namespace braze::specialise
