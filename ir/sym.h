#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace braze::ir {

/// Both ends are included. An end at the limit of its type stands for no bound.
struct Interval {
  static constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

  std::int64_t low = kLowest;
  std::int64_t high = kHighest;

  [[nodiscard]] bool is_bounded() const { return low != kLowest && high != kHighest; }
  auto operator<=>(const Interval&) const = default;
};

/// No size, stride or offset is larger.
constexpr std::int64_t kMaxSize = std::int64_t{1} << 47;

struct Atom;
using AtomPtr = std::shared_ptr<const Atom>;

/// `coefficient` times the product of `factors`, which are sorted.
struct Term {
  std::int64_t coefficient = 0;
  std::vector<AtomPtr> factors;
};

/// A size or an index: an integer polynomial in normal form, so that `==` is structural.
/// Immutable, and cheap to copy.
class Sym {
 public:
  Sym(std::int64_t constant = 0) : constant_(constant) {}
  Sym(int constant) : constant_(constant) {}

  /// A value known only at run time, printed as `s<id>`.
  static Sym symbol(int id, Interval range = {});
  /// A loop's counter, in [0, extent), printed as `i<id>`. The constant 0 if `extent` is 1.
  static Sym index(int id, const Sym& extent);

  [[nodiscard]] bool is_constant() const { return !terms_; }
  /// The term without factors: the whole value, if it is constant.
  [[nodiscard]] std::int64_t constant() const { return constant_; }
  [[nodiscard]] std::span<const Term> terms() const;
  /// The atom, if this is exactly one atom.
  [[nodiscard]] const Atom* as_atom() const;
  [[nodiscard]] Interval range() const;
  [[nodiscard]] std::uint64_t hash() const;

  /// Whether this mentions `variable`, a symbol or an index.
  [[nodiscard]] bool uses(const Sym& variable) const;
  /// `c`, if this is `c * variable + rest` where neither `c` nor `rest` mentions `variable`.
  [[nodiscard]] std::optional<Sym> coefficient_of(const Sym& variable) const;
  /// Visits each mention of a symbol or an index, but not what an index's extent mentions.
  void for_each_variable(const std::function<void(const Sym&)>& visit) const;
  /// Replaces symbols and indices, all at once, and simplifies. The extent of an index that stays
  /// is not touched.
  [[nodiscard]] Sym substitute(const std::function<std::optional<Sym>(const Sym&)>& replace) const;
  [[nodiscard]] Sym substitute(const Sym& variable, const Sym& replacement) const;
  /// Arithmetic wraps, and division by zero gives zero.
  [[nodiscard]] std::int64_t evaluate(const std::function<std::int64_t(const Atom&)>& value) const;

  friend Sym operator+(const Sym& a, const Sym& b);
  friend Sym operator*(const Sym& a, const Sym& b);
  friend Sym operator-(const Sym& a, const Sym& b) { return a + b * -1; }
  friend Sym operator-(const Sym& a) { return a * -1; }
  Sym& operator+=(const Sym& other) { return *this = *this + other; }
  Sym& operator*=(const Sym& other) { return *this = *this * other; }
  friend bool operator==(const Sym& a, const Sym& b);

  /// A structural order for maps and sets, which says nothing about values.
  struct Order {
    bool operator()(const Sym& a, const Sym& b) const;
  };

  explicit Sym(const AtomPtr& atom);
  /// Normalises `terms`.
  Sym(std::int64_t constant, std::vector<Term> terms);

 private:
  std::int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

using Syms = std::vector<Sym>;

/// What a polynomial's terms are products of.
struct Atom {
  enum class Kind : std::uint8_t { Symbol, Index, FloorDiv, Mod, Min, Max };

  Kind kind = Kind::Symbol;
  int id = 0;  ///< Of a symbol or an index.
  Sym left;    ///< An index's extent.
  Sym right;
  Interval range;
  std::uint64_t hash = 0;
};

// The divisor is positive wherever the result matters.
Sym floor_div(const Sym& a, const Sym& b);
Sym ceil_div(const Sym& a, const Sym& b);
Sym mod(const Sym& a, const Sym& b);
Sym min(const Sym& a, const Sym& b);
Sym max(const Sym& a, const Sym& b);
Sym product(std::span<const Sym> factors);
/// `a / b`, if `b` divides `a` as a polynomial.
std::optional<Sym> exact_div(const Sym& a, const Sym& b);

/// Whether `a <= b` can be proved, from intervals and from the extents of indices.
bool known_le(const Sym& a, const Sym& b);
inline bool known_lt(const Sym& a, const Sym& b) { return known_le(a + 1, b); }

/// A guess at the value, for heuristics alone: a symbol counts as a middling size.
std::int64_t estimate(const Sym& value);

/// Such as `4*s0 + i1*s2 + div(i0, 3) - 1`; the other functions are `mod`, `min` and `max`.
std::string to_text(const Sym& value);
std::string to_text(std::span<const Sym> values);  ///< `[2, s0]`

}  // namespace braze::ir
