#pragma once

#include "passes/specialise/session.h"
#include "passes/specialise/signature.h"

namespace braze::specialise {

/// A specialisation that is to be made, and what the attempts at it have found out.
struct Job {
  std::int64_t site = 0;
  std::span<const Value> arguments;
  bool is_nested = false;
  std::function<Pattern(const CallSignature&, Decisions&)> pattern_for;
  Decisions decisions;
};

/// Starts again until no guess fails.
Specialisation settle(World& world, Job& job);

/// See Session::specialise_ahead.
std::vector<std::vector<Specialisation>> specialise_ahead(World& world,
                                                          std::span<const Request> requests,
                                                          bool closes);

}  // namespace braze::specialise
