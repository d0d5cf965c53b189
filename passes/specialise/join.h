#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// Makes the current path one that covers all of `paths`, or an ended one if there are none. What
/// differs among them becomes a parameter of a new block. Locals that are not `live` are dropped.
void join(Specialiser& s, std::vector<Path> paths, const source::LiveSlots* live);

/// One step towards the fixed point of a loop. If `header`, the path on which a trip was
/// specialised, covers `entry` and the `repeats` that came of that trip, they are made to jump to
/// it. Otherwise gives a wider header to try.
std::optional<Path> close_loop(Specialiser& s, Path& entry, Path header, std::vector<Path> repeats,
                               const source::LiveSlots& live);

}  // namespace braze::specialise
