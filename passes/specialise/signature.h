#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "passes/specialise/specialiser.h"

/// How a dispatch site chooses among its specialisations. The first call takes its sizes as
/// constants, and one that is seen to change becomes a symbol.
namespace braze::specialise {

/// The arguments of one call, taken apart.
struct Signature {
  enum class Role : std::uint8_t { Size, Position, Int, Float, Str };

  void describe(const DispatchSite& site, std::span<const Value> arguments);

  /// All that code is always specialised for: types, dtypes, ranks, bools, the lengths of lists.
  std::vector<std::int64_t> structure;
  /// What it may or may not be specialised for. A float or a str is given by its bits or its hash.
  std::vector<std::int64_t> numbers;
  std::vector<Role> roles;
};

/// The numbers that one specialisation is right for.
struct Pattern {
  struct Rule {
    ir::Interval range;
    int same_as = -1;  ///< An earlier size that this one equals.
  };

  [[nodiscard]] bool fits(std::span<const std::int64_t> numbers) const;

  std::vector<Rule> rules;
};

/// The calls of one site that have one structure.
class Family {
 public:
  [[nodiscard]] std::optional<int> find(const Signature& signature) const;
  /// The widest pattern that the calls so far give reason for.
  Pattern generalise(const Signature& signature);
  void add(Pattern pattern, int specialisation) {
    variants_.emplace_back(std::move(pattern), specialisation);
  }
  void forget_specialisations() { variants_.clear(); }

  std::set<int> by_value;

 private:
  std::vector<std::int64_t> first_;
  std::vector<bool> varies_;
  std::vector<std::pair<Pattern, int>> variants_;
};

/// Gives the graph a parameter for each argument, and unboxes them as the pattern allows.
Abstracts receive_arguments(Specialiser& s, const DispatchSite& site,
                            std::span<const Value> arguments, const Pattern& pattern);

}  // namespace braze::specialise
