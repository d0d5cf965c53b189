#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "braze/value.h"
#include "runtime/context.h"

namespace braze::runtime {

/// A function on values, written once: the specialiser calls it on what it knows, and the
/// interpreter on the rest. It has Python's meaning and raises Python's errors; ints wrap.
struct Builtin {
  enum class Effect : std::uint8_t {
    None,    ///< May be dropped if unused, and shared with an equal call.
    Raises,  ///< Depends on its arguments alone, but stays, as it may raise.
    Reads,   ///< Looks into or makes something mutable: may be dropped, but never moved or shared.
    Writes,  ///< Stays, in order.
  };

  std::string_view name;
  Value (*call)(Context& context, std::span<const Value> arguments);
  Effect effect;
  std::optional<Value::Tag> result;  ///< Where it does not depend on the arguments.
  bool keeps_arguments = false;      ///< Whether a tensor given to it may be reached afterwards.
};

/// Null if there is none of that name.
const Builtin* find_builtin(std::string_view name);

/// Tells apart the values that need different code: the tag, and with it a dtype's value, a
/// tensor's dtype and rank, a tuple's length and class, an object's class.
constexpr std::int64_t type_key(Value::Tag tag, std::int64_t major = 0, std::int64_t minor = 0) {
  return static_cast<std::int64_t>(tag) | major << 8 | minor << 36;
}
std::int64_t type_key(const Value& value);

/// Python's `==`, for all but tensors.
bool equal(const Value& a, const Value& b);
/// Python's `hash`, and its TypeError for a list or a dict.
std::int64_t hash(const Value& value);
/// The name of a value's Python type.
std::string_view type_name(const Value& value);

}  // namespace braze::runtime
