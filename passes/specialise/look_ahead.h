#pragma once

#include <span>

#include "passes/specialise/specialiser.h"

/// An attempt for each failed guess would take quadratic time in a program with very many. So after
/// a few, an attempt goes on past such a guess, only to find the next ones. Its graph is dropped.
namespace braze::specialise {

/// If the attempt should go on, dooms it and gives true.
bool look_ahead(Specialiser& s);

/// For a list or dict whose shape differs between `paths`. If the attempt should go on, notes that
/// it escapes, has it pass for a run-time one from now on, and gives true.
bool look_past_escape(Specialiser& s, Object* object, std::span<Path> paths);

}  // namespace braze::specialise
