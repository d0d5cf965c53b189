#include "passes/specialise/facts.h"

#include <algorithm>

namespace braze::specialise {
namespace {

using ir::Sym;

bool holds(const std::vector<Sym>& values, const Sym& value) {
  return std::ranges::find(values, value) != values.end();
}

/// A bit for each symbol. Those that share a bit only cost a needless proof.
std::uint64_t symbols_in(const Sym& value) {
  std::uint64_t bits = 0;
  for (const ir::Term& term : value.terms()) {
    for (const ir::AtomPtr& atom : term.factors) {
      const bool is_symbol = atom->kind == ir::Atom::Kind::Symbol;
      bits |= is_symbol ? std::uint64_t{1} << atom->id % 64
                        : symbols_in(atom->left) | symbols_in(atom->right);
    }
  }
  return bits;
}

}  // namespace

Condition Condition::operator!() const {
  if (relation == Relation::NonNegative) return {-value - 1, relation};
  return {value, relation == Relation::Zero ? Relation::NonZero : Relation::Zero};
}

void Facts::assume(const Condition& condition) {
  // Every decision looks through them all, and old ones seldom help.
  constexpr std::ptrdiff_t kMostFacts = 64;
  for (std::vector<Sym>* facts : {&non_negative_, &non_zero_}) {
    if (std::ssize(*facts) > kMostFacts) facts->erase(facts->begin(), facts->end() - kMostFacts);
  }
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
  if (known_le(0, value)) return true;
  // Proofs are slow, and it is nearly always a recent fact that helps.
  int proofs_left = 6;
  const std::uint64_t symbols = symbols_in(value);
  return std::any_of(non_negative_.rbegin(), non_negative_.rend(), [&](const Sym& fact) {
    if ((symbols_in(fact) & symbols) == 0) return false;
    if (fact - fact.constant() == value - value.constant()) {
      return fact.constant() <= value.constant();
    }
    return proofs_left-- > 0 && known_le(fact, value);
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
