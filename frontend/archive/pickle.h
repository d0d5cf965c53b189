#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "braze/value.h"

namespace braze::archive {

/// What a pickle describes. It is only a description: no name in it is looked up, and no call made.
/// Parts may be shared and may form cycles, so a walk must bound its own depth.
struct Pickled {
  enum class Kind : std::uint8_t {
    Plain,   ///< `value`: None, a bool, an int, a float or a str.
    Other,   ///< Bytes, a set, or an int beyond 64 bits.
    Tuple,   ///< `items`.
    List,    ///< `items`.
    Dict,    ///< `items`: a key, its value, a key, ...
    Global,  ///< `value`: a dotted name.
    Call,    ///< Of a global, with `arguments`. It then got `items` as a dict does, and `state`.
    Persistent,  ///< `items[0]` names something outside the pickle.
  };

  [[nodiscard]] bool is(Kind expected) const { return kind == expected; }
  /// The global that this is or calls; else empty.
  [[nodiscard]] std::string_view name() const;

  // Each throws for a value of another kind.
  const Pickled& operator[](std::size_t item) const;
  [[nodiscard]] const Pickled& argument(std::size_t position) const;
  [[nodiscard]] std::int64_t integer() const { return value.as_int(); }
  [[nodiscard]] const std::string& text() const { return value.as_str(); }

  Kind kind = Kind::Plain;
  Value value;
  std::vector<const Pickled*> items;
  const Pickled* arguments = nullptr;
  const Pickled* state = nullptr;
};

/// Owns the parts of one pickle, of protocol 2 to 5.
struct Pickle {
  explicit Pickle(std::string_view bytes);
  Pickle(Pickle&&) = default;

  const Pickled* root = nullptr;
  std::deque<Pickled> parts;
};

/// What TorchScript's wrappers, which only record the type of a list or dict, stand for.
const Pickled& untagged(const Pickled& part);

}  // namespace braze::archive
