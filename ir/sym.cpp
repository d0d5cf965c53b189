// Polynomials in normal form. Division and proofs are in sym_simplify.cpp.
#include "ir/sym.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "ir/sym_internal.h"

namespace braze::ir {
namespace {

using Kind = Atom::Kind;

std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

std::int64_t wrapping_mul(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  seed = (seed ^ value) * 0x9E3779B97F4A7C15 + 0x632BE59BD9B4E019;
  seed = (seed ^ seed >> 32) * 0xD6E8FEB86659FD93;
  return seed ^ seed >> 29;
}

/// Holds the product of any two ends. A missing bound is just beyond all others.
using Wide = __int128;

Interval narrow(Wide low, Wide high) {
  constexpr Wide kLimit = Interval::kHighest - 1;
  return {low < -kLimit ? Interval::kLowest : static_cast<std::int64_t>(std::min(low, kLimit)),
          high > kLimit ? Interval::kHighest : static_cast<std::int64_t>(std::max(high, -kLimit))};
}

Interval operator+(Interval a, Interval b) {
  const bool has_low = a.low != Interval::kLowest && b.low != Interval::kLowest;
  const bool has_high = a.high != Interval::kHighest && b.high != Interval::kHighest;
  return narrow(has_low ? Wide{a.low} + b.low : Interval::kLowest,
                has_high ? Wide{a.high} + b.high : Interval::kHighest);
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax(
      {Wide{a.low} * b.low, Wide{a.low} * b.high, Wide{a.high} * b.low, Wide{a.high} * b.high});
  return narrow(low, high);
}

bool is_variable(const Atom& atom) { return atom.kind == Kind::Symbol || atom.kind == Kind::Index; }

bool mentions(const Atom& atom, const Atom& variable) {
  if (is_variable(atom)) return compare(atom, variable) == 0;
  const auto in = [&](const Sym& side) {
    return std::ranges::any_of(side.terms(), [&](const Term& term) {
      return std::ranges::any_of(
          term.factors, [&](const AtomPtr& factor) { return mentions(*factor, variable); });
    });
  };
  return in(atom.left) || in(atom.right);
}

Sym apply(Kind kind, const Sym& left, const Sym& right) {
  switch (kind) {
    case Kind::FloorDiv: return floor_div(left, right);
    case Kind::Mod: return mod(left, right);
    case Kind::Min: return min(left, right);
    default: return max(left, right);
  }
}

std::string to_text(const Atom& atom) {
  static constexpr const char* kNames[] = {"s", "i", "div", "mod", "min", "max"};
  const char* name = kNames[static_cast<int>(atom.kind)];
  if (is_variable(atom)) return fmt::format("{}{}", name, atom.id);
  return fmt::format("{}({}, {})", name, to_text(atom.left), to_text(atom.right));
}

}  // namespace

std::strong_ordering compare(const Atom& a, const Atom& b) {
  return std::tie(a.kind, a.id, a.hash) <=> std::tie(b.kind, b.id, b.hash);
}

std::strong_ordering compare_factors(const Term& a, const Term& b) {
  if (const auto degree = b.factors.size() <=> a.factors.size(); degree != 0) return degree;
  for (std::size_t i = 0; i < a.factors.size(); ++i) {
    if (const auto order = compare(*a.factors[i], *b.factors[i]); order != 0) return order;
  }
  return std::strong_ordering::equal;
}

Sym make_atom(Kind kind, int id, const Sym& left, const Sym& right, Interval range) {
  if (kind != Kind::Symbol && kind != Kind::Index && range.low == range.high) return range.low;
  std::uint64_t hash = mix(mix(static_cast<std::uint64_t>(kind), id), left.hash());
  hash = mix(mix(mix(hash, right.hash()), range.low), range.high);
  return Sym(std::make_shared<const Atom>(Atom{kind, id, left, right, range, hash}));
}

Sym add_plainly(const Sym& a, const Sym& b) {
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return {wrapping_add(a.constant(), b.constant()), std::move(terms)};
}

Sym::Sym(const AtomPtr& atom)
    : terms_(std::make_shared<const std::vector<Term>>(1, Term{1, {atom}})) {}

Sym::Sym(std::int64_t constant, std::vector<Term> terms) : constant_(constant) {
  for (Term& term : terms) {
    std::ranges::sort(term.factors,
                      [](const AtomPtr& a, const AtomPtr& b) { return compare(*a, *b) < 0; });
  }
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return compare_factors(a, b) < 0; });
  std::vector<Term> merged;
  merged.reserve(terms.size());
  for (Term& term : terms) {
    if (term.factors.empty()) {
      constant_ = wrapping_add(constant_, term.coefficient);
    } else if (!merged.empty() && compare_factors(merged.back(), term) == 0) {
      merged.back().coefficient = wrapping_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (!merged.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Sym Sym::symbol(int id, Interval range) { return make_atom(Kind::Symbol, id, 0, 0, range); }

Sym Sym::index(int id, const Sym& extent) {
  if (extent == 1) return 0;
  const std::int64_t count = std::clamp<std::int64_t>(extent.range().high, 1, kMaxSize);
  return make_atom(Kind::Index, id, extent, 0, {0, count - 1});
}

std::span<const Term> Sym::terms() const {
  return terms_ ? std::span<const Term>(*terms_) : std::span<const Term>();
}

const Atom* Sym::as_atom() const {
  if (constant_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

Interval Sym::range() const {
  Interval sum{constant_, constant_};
  for (const Term& term : terms()) {
    Interval range{term.coefficient, term.coefficient};
    for (const AtomPtr& factor : term.factors) range = range * factor->range;
    sum = sum + range;
  }
  return sum;
}

std::uint64_t Sym::hash() const {
  std::uint64_t hash = mix(1, constant_);
  for (const Term& term : terms()) {
    hash = mix(hash, term.coefficient);
    for (const AtomPtr& factor : term.factors) hash = mix(hash, factor->hash);
  }
  return hash;
}

bool Sym::uses(const Sym& variable) const {
  const Atom* wanted = variable.as_atom();
  if (wanted == nullptr) return false;
  return std::ranges::any_of(terms(), [&](const Term& term) {
    return std::ranges::any_of(term.factors,
                               [&](const AtomPtr& factor) { return mentions(*factor, *wanted); });
  });
}

std::optional<Sym> Sym::coefficient_of(const Sym& variable) const {
  const Atom* wanted = variable.as_atom();
  if (wanted == nullptr) return 0;
  std::vector<Term> found;
  for (const Term& term : terms()) {
    Term rest{term.coefficient, {}};
    for (const AtomPtr& factor : term.factors) {
      if (compare(*factor, *wanted) == 0) continue;
      if (is_variable(*wanted) && mentions(*factor, *wanted)) return std::nullopt;
      rest.factors.push_back(factor);
    }
    const std::size_t power = term.factors.size() - rest.factors.size();
    if (power > 1) return std::nullopt;
    if (power == 1) found.push_back(std::move(rest));
  }
  return Sym(0, std::move(found));
}

void Sym::for_each_variable(const std::function<void(const Sym&)>& visit) const {
  for (const Term& term : terms()) {
    for (const AtomPtr& factor : term.factors) {
      if (is_variable(*factor)) {
        visit(Sym(factor));
      } else {
        factor->left.for_each_variable(visit);
        factor->right.for_each_variable(visit);
      }
    }
  }
}

Sym Sym::substitute(const std::function<std::optional<Sym>(const Sym&)>& replace) const {
  const auto replaced = [&](const AtomPtr& atom) -> std::optional<Sym> {
    if (is_variable(*atom)) return replace(Sym(atom));
    const Sym left = atom->left.substitute(replace);
    const Sym right = atom->right.substitute(replace);
    if (left == atom->left && right == atom->right) return std::nullopt;
    return apply(atom->kind, left, right);
  };
  std::vector<Term> kept;
  Sym changed;
  for (const Term& term : terms()) {
    Term same{term.coefficient, {}};
    Sym other = 1;
    for (const AtomPtr& factor : term.factors) {
      if (const std::optional<Sym> value = replaced(factor)) {
        other *= *value;
      } else {
        same.factors.push_back(factor);
      }
    }
    if (same.factors.size() == term.factors.size()) {
      kept.push_back(std::move(same));
    } else {
      changed = add_plainly(changed, Sym(0, {std::move(same)}) * other);
    }
  }
  if (kept.size() == terms().size()) return *this;
  return recombine(add_plainly(Sym(constant_, std::move(kept)), changed));
}

Sym Sym::substitute(const Sym& variable, const Sym& replacement) const {
  return substitute([&](const Sym& found) {
    return found == variable ? std::optional(replacement) : std::nullopt;
  });
}

std::int64_t Sym::evaluate(const std::function<std::int64_t(const Atom&)>& value) const {
  std::int64_t sum = constant_;
  for (const Term& term : terms()) {
    std::int64_t product = term.coefficient;
    for (const AtomPtr& atom : term.factors) {
      const std::int64_t factor = is_variable(*atom) ? value(*atom)
                                                     : apply(atom->kind, atom->left.evaluate(value),
                                                             atom->right.evaluate(value))
                                                           .constant();
      product = wrapping_mul(product, factor);
    }
    sum = wrapping_add(sum, product);
  }
  return sum;
}

Sym operator+(const Sym& a, const Sym& b) {
  if (!a.is_constant() && !b.is_constant()) return recombine(add_plainly(a, b));
  Sym sum = a.is_constant() ? b : a;
  sum.constant_ = wrapping_add(a.constant_, b.constant_);
  return sum;
}

Sym operator*(const Sym& a, const Sym& b) {
  const std::int64_t constant = wrapping_mul(a.constant_, b.constant_);
  if (a.is_constant() && b.is_constant()) return constant;
  if (a == 1) return b;
  if (b == 1) return a;
  std::vector<Term> terms;
  for (const Term& x : a.terms()) {
    if (b.constant_ != 0) terms.push_back({wrapping_mul(x.coefficient, b.constant_), x.factors});
    for (const Term& y : b.terms()) {
      Term& both = terms.emplace_back(Term{wrapping_mul(x.coefficient, y.coefficient), x.factors});
      both.factors.insert(both.factors.end(), y.factors.begin(), y.factors.end());
    }
  }
  for (const Term& y : b.terms()) {
    if (a.constant_ != 0) terms.push_back({wrapping_mul(y.coefficient, a.constant_), y.factors});
  }
  return {constant, std::move(terms)};
}

bool operator==(const Sym& a, const Sym& b) {
  return a.constant_ == b.constant_ &&
         (a.terms_ == b.terms_ ||
          std::ranges::equal(a.terms(), b.terms(), [](const Term& x, const Term& y) {
            return x.coefficient == y.coefficient && compare_factors(x, y) == 0;
          }));
}

bool Sym::Order::operator()(const Sym& a, const Sym& b) const {
  if (a.terms().size() != b.terms().size()) return a.terms().size() < b.terms().size();
  for (std::size_t i = 0; i < a.terms().size(); ++i) {
    const Term& x = a.terms()[i];
    const Term& y = b.terms()[i];
    if (const auto order = compare_factors(x, y); order != 0) return order < 0;
    if (x.coefficient != y.coefficient) return x.coefficient < y.coefficient;
  }
  return a.constant() < b.constant();
}

Sym product(std::span<const Sym> factors) {
  Sym result = 1;
  for (const Sym& factor : factors) result *= factor;
  return result;
}

std::int64_t estimate(const Sym& value) {
  static constexpr std::int64_t kMiddlingSize = 128;
  return value.evaluate(
      [](const Atom& atom) { return std::clamp(kMiddlingSize, atom.range.low, atom.range.high); });
}

std::string to_text(const Sym& value) {
  std::string text;
  const auto append = [&](std::int64_t coefficient, const std::string& factors) {
    std::string number = std::to_string(coefficient);
    if (coefficient < 0) number.erase(0, 1);
    if (text.empty()) {
      text = coefficient < 0 ? "-" : "";
    } else {
      text += coefficient < 0 ? " - " : " + ";
    }
    text += number == "1" && !factors.empty() ? factors.substr(1) : number + factors;
  };
  for (const Term& term : value.terms()) {
    std::string factors;
    for (const AtomPtr& factor : term.factors) factors += "*" + to_text(*factor);
    append(term.coefficient, factors);
  }
  if (value.constant() != 0 || text.empty()) append(value.constant(), "");
  return text;
}

std::string to_text(std::span<const Sym> values) {
  std::string text;
  for (const Sym& value : values) text += (text.empty() ? "" : ", ") + to_text(value);
  return "[" + text + "]";
}

}  // namespace braze::ir
