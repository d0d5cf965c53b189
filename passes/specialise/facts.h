#pragma once

#include <optional>
#include <vector>

#include "ir/sym.h"

namespace braze::specialise {

/// A claim about an integer.
struct Condition {
  enum class Relation : std::uint8_t { NonNegative, Zero, NonZero };

  static Condition at_most(const ir::Sym& a, const ir::Sym& b) {
    return {b - a, Relation::NonNegative};
  }
  static Condition equal(const ir::Sym& a, const ir::Sym& b) { return {a - b, Relation::Zero}; }
  Condition operator!() const;
  bool operator==(const Condition&) const = default;

  ir::Sym value;
  Relation relation = Relation::NonZero;
};

/// What the branches taken so far say about integers.
class Facts {
 public:
  void assume(const Condition& condition);
  /// Nothing, unless it follows from the symbols' ranges and at most one fact.
  [[nodiscard]] std::optional<bool> decide(const Condition& condition) const;
  [[nodiscard]] bool proves(const Condition& condition) const { return decide(condition) == true; }
  /// Keeps what `other` knows too.
  void intersect(const Facts& other);

 private:
  [[nodiscard]] bool non_negative(const ir::Sym& value) const;

  std::vector<ir::Sym> non_negative_;
  std::vector<ir::Sym> non_zero_;
};

}  // namespace braze::specialise
