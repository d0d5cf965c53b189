#include "passes/specialise/facts.h"

#include <algorithm>

namespace braze::specialise {
namespace {

using ir::Sym;

bool holds(const std::vector<Sym>& values, const Sym& value) {
  return std::ranges::find(values, value) != values.end();
}

bool share_a_symbol(const Sym& a, const Sym& b) {
  bool shared = false;
  a.for_each_variable([&](const Sym& symbol) { shared = shared || b.uses(symbol); });
  return shared;
}

}  // namespace

Condition Condition::operator!() const {
  if (relation == Relation::NonNegative) return {-value - 1, relation};
  return {value, relation == Relation::Zero ? Relation::NonZero : Relation::Zero};
}

void Facts::assume(const Condition& condition) {
  const Sym& value = condition.value;
  if (condition.relation == Condition::Relation::NonNegative) {
    non_negative_.push_back(value);
  } else if (condition.relation == Condition::Relation::Zero) {
    non_negative_.push_back(value);
    non_negative_.push_back(-value);
  } else if (non_negative(value)) {
    non_negative_.push_back(value - 1);
  } else if (non_negative(-value)) {
    non_negative_.push_back(-value - 1);
  } else {
    non_zero_.push_back(value);
  }
}

bool Facts::non_negative(const Sym& value) const {
  if (value.is_constant()) return value.constant() >= 0;
  return known_le(0, value) || std::ranges::any_of(non_negative_, [&](const Sym& fact) {
           return share_a_symbol(fact, value) && known_le(fact, value);
         });
}

std::optional<bool> Facts::decide(const Condition& condition) const {
  const Sym& value = condition.value;
  if (condition.relation == Condition::Relation::NonNegative) {
    if (non_negative(value)) return true;
    if (non_negative(-value - 1)) return false;
    return std::nullopt;
  }
  const bool wants_zero = condition.relation == Condition::Relation::Zero;
  if (non_negative(value) && non_negative(-value)) return wants_zero;
  if (non_negative(value - 1) || non_negative(-value - 1) || holds(non_zero_, value) ||
      holds(non_zero_, -value)) {
    return !wants_zero;
  }
  return std::nullopt;
}

void Facts::intersect(const Facts& other) {
  std::erase_if(non_negative_, [&](const Sym& fact) { return !holds(other.non_negative_, fact); });
  std::erase_if(non_zero_, [&](const Sym& fact) { return !holds(other.non_zero_, fact); });
}

}  // namespace braze::specialise
