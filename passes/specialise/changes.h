#pragma once

#include "passes/specialise/world.h"

namespace braze::specialise {

/// A path to each piece of run-time state that `owner` or the program's top level leads to, in the
/// form that `torch._support.accessors` reads. Writes to the `ignored` constants do not count.
std::vector<std::string> changed_paths(const World& world, const Abstract& owner,
                                       const std::set<const Storage*>& ignored);

}  // namespace braze::specialise
