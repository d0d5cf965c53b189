#pragma once

#include <cstdint>
#include <set>

#include "passes/schedule/rewriting.h"

namespace braze::passes::scheduling {

/// Where a vector loop through `axis`, whose extent is constant, is better cut, with its two ends.
/// Within each piece, guards fold away or loads become contiguous.
std::set<std::int64_t> cuts_of(const Stores& stores, const Axis& axis, int lanes);

}  // namespace braze::passes::scheduling
