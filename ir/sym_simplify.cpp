// Division, remainders and inequalities of polynomials. There is no solver: what cannot be proved
// in a few steps stays an atom, which is always right.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/sym.h"
#include "ir/sym_internal.h"

namespace braze::ir {
namespace {

using Kind = Atom::Kind;

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

double largest_coefficient(const Sym& value) {
  double largest = std::abs(static_cast<double>(value.constant()));
  for (const Term& term : value.terms()) {
    largest = std::max(largest, std::abs(static_cast<double>(term.coefficient)));
  }
  return largest;
}

/// Whether `a * b` is exact, with room left for a few sums.
bool can_multiply(const Sym& a, const Sym& b) {
  return largest_coefficient(a) * largest_coefficient(b) < 0x1p58;
}

Sym as_sym(const Term& term) { return {0, {term}}; }

std::optional<Term> divide_term(Term term, const Term& divisor) {
  if (divisor.coefficient < 0 || term.coefficient % divisor.coefficient != 0) return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (const AtomPtr& factor : divisor.factors) {
    const auto found = std::ranges::find_if(
        term.factors, [&](const AtomPtr& other) { return compare(*other, *factor) == 0; });
    if (found == term.factors.end()) return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

struct Division {
  Sym quotient;
  Sym rest;
};

/// Long division by the leading term of `b`, so that `a` is `quotient * b + rest`.
Division divide(const Sym& a, const Sym& b) {
  const Term lead = b.is_constant() ? Term{b.constant(), {}} : b.terms().front();
  Division result{0, a};
  if (b.is_constant()) {
    result.quotient = floor_quotient(a.constant(), b.constant());
    result.rest = a - result.quotient * b;
  }
  for (std::size_t i = 0; i < result.rest.terms().size();) {
    if (const std::optional<Term> part = divide_term(result.rest.terms()[i], lead)) {
      result.quotient = add_plainly(result.quotient, as_sym(*part));
      result.rest = add_plainly(result.rest, as_sym(*part) * -b);
    } else {
      ++i;
    }
  }
  return result;
}

bool is_remainder(const Sym& value, const Sym& divisor) {
  return known_le(0, value) && known_lt(value, divisor);
}

/// `floor(a / b)`, if it is the same constant for every value of `a`.
std::optional<std::int64_t> fixed_quotient(const Sym& a, const Sym& b) {
  if (const Interval range = a.range(); b.is_constant() && range.is_bounded()) {
    const std::int64_t low = floor_quotient(range.low, b.constant());
    if (low == floor_quotient(range.high, b.constant())) return low;
  }
  if (is_remainder(a, b)) return 0;
  if (!b.is_constant() && is_remainder(a + b, b)) return -1;
  return std::nullopt;
}

/// `a` is `unit * high + low`, with `low` in [0, unit), and the divisor is `unit * divisor`.
struct Digits {
  Sym unit, high, low, divisor;
};

/// Finds a factor of `b` below which the rest of `a` cannot carry: in div(16*i + lane, 32), 16.
std::optional<Digits> split_digits(const Sym& a, const Sym& b) {
  std::int64_t content = b.constant();
  for (const Term& term : b.terms()) content = std::gcd(content, term.coefficient);
  for (const Term& term : a.terms()) {
    if (term.coefficient == Interval::kLowest) continue;
    Sym unit = std::gcd(content, term.coefficient);
    for (const AtomPtr& factor : term.factors) {
      if (!b.is_constant() && factor->range.low >= 0 && exact_div(b, unit * Sym(factor))) {
        unit *= Sym(factor);
      }
    }
    if (unit == 1 || unit == b) continue;
    const auto [high, low] = divide(a, unit);
    const std::optional<Sym> divisor = exact_div(b, unit);
    if (divisor && !(high == 0) && is_remainder(low, unit)) {
      return Digits{unit, high, low, *divisor};
    }
  }
  return std::nullopt;
}

Interval quotient_range(Interval a, Interval b) {
  const std::int64_t smallest = std::max<std::int64_t>(b.low, 1);
  const std::int64_t largest = std::max(b.high, smallest);
  return {
      a.low == Interval::kLowest ? a.low : floor_quotient(a.low, a.low < 0 ? smallest : largest),
      a.high == Interval::kHighest ? a.high
                                   : floor_quotient(a.high, a.high < 0 ? largest : smallest)};
}

/// The atom of a term that is one atom of this kind, times a constant.
const Atom* lone_atom(const Term& term, Kind kind) {
  return term.factors.size() == 1 && term.factors[0]->kind == kind ? term.factors[0].get()
                                                                   : nullptr;
}

/// Proves that a polynomial is not negative by putting bounds in the place of its atoms.
class Prover {
 public:
  bool non_negative(const Sym& value) {
    const Interval range = value.range();
    if (range.low >= 0) return true;
    if (range.high < 0 || --steps_ < 0) return false;
    // Symbols go last, as the bounds of the other atoms are written in them.
    AtomPtr chosen;
    for (const Term& term : value.terms()) {
      for (const AtomPtr& factor : term.factors) {
        if (!chosen || compare(*factor, *chosen) > 0) chosen = factor;
      }
    }
    const std::optional<Sym> slope = value.coefficient_of(Sym(chosen));
    if (!slope) return false;
    const Sym rest = add_plainly(value, -*slope * Sym(chosen));
    if (non_negative(*slope)) return holds_at_bound(*chosen, *slope, rest, true);
    return non_negative(-*slope) && holds_at_bound(*chosen, *slope, rest, false);
  }

 private:
  bool holds_at_bound(const Atom& atom, const Sym& slope, const Sym& rest, bool rising) {
    const auto at = [&](const Sym& bound) {
      return can_multiply(slope, bound) && non_negative(add_plainly(rest, slope * bound));
    };
    switch (atom.kind) {
      case Kind::Symbol: break;
      case Kind::Index: return at(rising ? 0 : atom.left - 1);
      case Kind::Mod: return at(rising ? 0 : atom.right - 1);
      case Kind::FloorDiv: {
        // With q = div(a, b), b*q lies in (a - b, a]; and n >= 0 just when b*n + b - 1 >= 0.
        const Sym scaled = rising ? atom.left - atom.right + 1 : atom.left;
        if (can_multiply(atom.right, rest) && can_multiply(slope, scaled) &&
            non_negative(atom.right * rest + slope * scaled + atom.right - 1)) {
          return true;
        }
        break;
      }
      case Kind::Min:
      case Kind::Max:
        if (rising == (atom.kind == Kind::Min)) return at(atom.left) && at(atom.right);
        return at(atom.left) || at(atom.right);
    }
    const std::int64_t end = rising ? atom.range.low : atom.range.high;
    return at(end);
  }

  int steps_ = 48;
};

}  // namespace

bool known_le(const Sym& a, const Sym& b) {
  if (a.is_constant() && b.is_constant()) return a.constant() <= b.constant();
  const Interval left = a.range();
  const Interval right = b.range();
  if (left.high <= right.low) return true;
  if (left.low > right.high) return false;
  // The difference from a constant near the limits would wrap.
  constexpr std::int64_t kHuge = std::int64_t{1} << 61;
  for (const std::int64_t constant : {a.constant(), b.constant()}) {
    if (constant > kHuge || constant < -kHuge) return false;
  }
  return Prover().non_negative(add_plainly(b, -a));
}

std::optional<Sym> exact_div(const Sym& a, const Sym& b) {
  if (b == 0) return std::nullopt;
  if ((b.is_constant() ? b.constant() : b.terms().front().coefficient) < 0) {
    return b == -b ? std::nullopt : exact_div(-a, -b);
  }
  const auto [quotient, rest] = divide(a, b);
  return rest == 0 ? std::optional(quotient) : std::nullopt;
}

Sym floor_div(const Sym& a, const Sym& b) {
  if (b.is_constant() && (a.is_constant() || b.constant() <= 0)) {
    return floor_quotient(a.constant(), b.constant());
  }
  const auto [quotient, rest] = divide(a, b);
  if (rest == 0) return quotient;
  if (const auto fixed = fixed_quotient(rest, b)) return quotient + *fixed;
  if (const auto digits = split_digits(rest, b)) {
    return quotient + floor_div(digits->high, digits->divisor);
  }
  if (const Atom* inner = (rest - rest.constant()).as_atom()) {
    if (inner->kind == Kind::FloorDiv && can_multiply(inner->right, b)) {
      return quotient + floor_div(inner->left + inner->right * rest.constant(), inner->right * b);
    }
    if (inner->kind == Kind::Mod && rest.constant() == 0) {
      if (const auto count = exact_div(inner->right, b)) {
        return quotient + mod(floor_div(inner->left, b), *count);
      }
    }
  }
  return quotient + make_atom(Kind::FloorDiv, 0, rest, b, quotient_range(rest.range(), b.range()));
}

Sym ceil_div(const Sym& a, const Sym& b) { return floor_div(a + b - 1, b); }

Sym mod(const Sym& a, const Sym& b) {
  if (b.is_constant() && (a.is_constant() || b.constant() <= 0)) {
    return b == 0 ? 0 : Sym(a.constant()) - b * floor_quotient(a.constant(), b.constant());
  }
  const Sym rest = divide(a, b).rest;
  if (rest == 0) return 0;
  if (const auto fixed = fixed_quotient(rest, b)) return rest - b * *fixed;
  if (const auto digits = split_digits(rest, b)) {
    return add_plainly(digits->unit * mod(digits->high, digits->divisor), digits->low);
  }
  for (const Term& term : rest.terms()) {
    const Atom* inner = lone_atom(term, Kind::Mod);
    if (inner == nullptr || !can_multiply(term.coefficient, term.coefficient) ||
        !can_multiply(inner->left, inner->left) || !can_multiply(inner->right, inner->right) ||
        !exact_div(inner->right * term.coefficient, b)) {
      continue;
    }
    // The inner remainder may be what keeps the sum from wrapping, as in a rolling hash.
    const Sym whole = add_plainly(rest, -as_sym(term)) + inner->left * term.coefficient;
    if (whole.range().is_bounded() || whole == inner->left) return mod(whole, b);
  }
  const std::int64_t largest = std::max<std::int64_t>(b.range().high, 1) - 1;
  const Interval range = rest.range();
  return make_atom(Kind::Mod, 0, rest, b,
                   {0, range.low >= 0 ? std::min(largest, range.high) : largest});
}

Sym min(const Sym& a, const Sym& b) {
  if (known_le(a, b)) return a;
  if (known_le(b, a)) return b;
  if (Sym::Order()(b, a)) return min(b, a);
  const Interval x = a.range();
  const Interval y = b.range();
  return make_atom(Kind::Min, 0, a, b, {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Sym max(const Sym& a, const Sym& b) {
  if (known_le(a, b)) return b;
  if (known_le(b, a)) return a;
  if (Sym::Order()(b, a)) return max(b, a);
  const Interval x = a.range();
  const Interval y = b.range();
  return make_atom(Kind::Max, 0, a, b, {std::max(x.low, y.low), std::max(x.high, y.high)});
}

Sym recombine(const Sym& sum) {
  std::vector<AtomPtr> digits;
  for (const Term& term : sum.terms()) {
    for (const AtomPtr& factor : term.factors) {
      if (factor->kind == Kind::Mod || factor->kind == Kind::FloorDiv) digits.push_back(factor);
    }
  }
  if (digits.size() < 2) return sum;
  for (const AtomPtr& low : digits) {
    if (low->kind != Kind::Mod) continue;
    const std::optional<Sym> weight = sum.coefficient_of(Sym(low));
    const Sym above = floor_div(low->left, low->right);
    for (const AtomPtr& high : digits) {
      const bool is_top = Sym(high) == above;
      const bool is_next = high->kind == Kind::Mod && high->left == above;
      if (!weight || !(is_top || is_next) ||
          sum.coefficient_of(Sym(high)) != *weight * low->right) {
        continue;
      }
      const Sym apart = add_plainly(Sym(low), Sym(high) * low->right);
      const Sym together = is_top ? low->left : mod(low->left, low->right * high->right);
      if (together == apart) continue;
      return recombine(add_plainly(sum, *weight * add_plainly(together, -apart)));
    }
  }
  return sum;
}

}  // namespace braze::ir
