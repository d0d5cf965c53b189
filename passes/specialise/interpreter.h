#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// Interprets source on the current path, until the block or the path ends.
void execute(Specialiser& s, const source::Block& block);

Abstract load_builtin(Specialiser& s, const std::string& name);

}  // namespace braze::specialise
