#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "passes/specialise/specialiser.h"
#include "runtime/signature.h"

/// Which calls of a dispatch site one specialisation is made for.
namespace braze::specialise {

using runtime::Pattern;
using runtime::Signature;

/// The signature of a call, with where each of its numbers comes from.
struct CallSignature : Signature {
  CallSignature(runtime::Unpacking unpacking, std::span<const Value> arguments);

  runtime::Unpacking unpacking;
  std::vector<Source> sources;
};

/// The calls of one site that have one structure. The first takes its sizes as constants, and one
/// that is seen to change becomes a symbol.
class Family {
 public:
  /// The widest pattern that the calls so far give reason for.
  Pattern generalise(const CallSignature& call);

  std::set<int> by_value;

 private:
  std::vector<std::int64_t> first_;
  std::vector<bool> varies_;
};

/// For the calls that are like an example in all but the values of ints and floats, and the sizes
/// that `open_sizes` names by their addresses. Each name has one of `ranges`.
Pattern pattern_ahead(const CallSignature& call,
                      const std::map<const void*, std::string>& open_sizes,
                      const std::map<std::string, Pattern::Rule>& ranges, Decisions& decisions);

/// Gives the graph a parameter for each argument, and unboxes them as the pattern allows.
Abstracts receive_arguments(Specialiser& s, const DispatchSite& site,
                            std::span<const Value> arguments, const Pattern& pattern);

}  // namespace braze::specialise
