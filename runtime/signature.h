#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "braze/value.h"

/// What tells apart the calls of a dispatch site that need different code.
namespace braze::runtime {

enum class SiteKind : std::uint8_t {
  Entry,
  Operator,  ///< Only reads its lists, and needs to know their lengths.
  General,
  Direct,  ///< One piece of code serves all its calls.
};

/// How far a site looks into its arguments.
struct Unpacking {
  bool operator==(const Unpacking&) const = default;

  /// Tuples may be chained without end, and each shape would be specialised for.
  [[nodiscard]] bool is_too_deep(int depth) const;
  /// Whether the items of a list or a dict are part of the signature.
  [[nodiscard]] bool unpacks(const Value& container, int depth) const;
  /// The one type of the items of an entry's list that stays boxed, if that is a number or a str.
  [[nodiscard]] std::optional<Value::Tag> item_tag(std::span<const Value> arguments,
                                                   const Value& container) const;

  SiteKind kind = SiteKind::General;
  bool unpacks_lists = false;
};

/// Contiguous, and with the usual strides even where they do not matter, as `stride()` shows them.
bool has_standard_strides(const Tensor& tensor);

/// A dimension of a tensor with other strides, and how its stride follows the next smaller one.
/// Code is always specialised for these, as they decide how results are laid out.
struct StrideStep {
  enum class Kind : std::uint8_t {
    Same,   ///< The smallest follows a stride of 0.
    Dense,  ///< The smaller one times its size.
    Larger,
  };

  int dim = 0;
  Kind kind = Kind::Same;
};

/// Calls `visit` for each dimension, from the smallest stride up.
void for_each_stride(const Tensor& tensor, const std::function<void(StrideStep)>& visit);

/// The arguments of one call, taken apart.
struct Signature {
  enum class Role : std::uint8_t { Size, Position, Int, Float, Str };

  /// Where one of the numbers comes from.
  struct Source {
    Role role = Role::Size;
    const void* address = nullptr;  ///< Of the `Value`, or of one of a tensor's sizes.
  };

  void describe(Unpacking unpacking, std::span<const Value> arguments,
                std::vector<Source>* sources = nullptr);

  /// All that code is always specialised for: types, dtypes, ranks, bools, the lengths of lists.
  std::vector<std::int64_t> structure;
  /// What it may or may not be specialised for. A float or a str is given by its bits or its hash.
  std::vector<std::int64_t> numbers;
};

/// The calls that one specialisation is right for.
struct Pattern {
  struct Rule {
    static Rule exactly(std::int64_t number) { return {number, number}; }

    std::int64_t low = std::numeric_limits<std::int64_t>::min();
    std::int64_t high = std::numeric_limits<std::int64_t>::max();
    int same_as = -1;  ///< An earlier size that this one equals.
  };

  [[nodiscard]] bool fits(std::span<const std::int64_t> numbers) const;

  Unpacking unpacking;
  std::vector<std::int64_t> structure;
  std::vector<Rule> rules;  ///< One for each number.
};

}  // namespace braze::runtime
