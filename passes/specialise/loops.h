#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// Unrolls the loop while that is cheap or the only way to keep types, as for a list of layers.
/// Otherwise the loop stays, with its carried values widened to a fixed point.
void run_loop(Specialiser& s, const source::Node& loop);

}  // namespace braze::specialise
