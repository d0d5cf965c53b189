#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "runtime/builtins.h"

/// Makes a builtin of a plain function, whose signature says how to unpack the arguments.
///
/// A `Context&` may come first. A `std::optional` stands for an argument that may be None or
/// absent, and a last `Rest` takes all that are left.
namespace braze::runtime {

using Effect = Builtin::Effect;
using Rest = std::span<const Value>;
using OptionalInt = std::optional<std::int64_t>;
using OptionalStr = std::optional<std::string_view>;

// The tables, by topic.
std::span<const Builtin> number_builtins();
std::span<const Builtin> complex_builtins();
std::span<const Builtin> math_builtins();
std::span<const Builtin> value_builtins();
std::span<const Builtin> string_builtins();
std::span<const Builtin> container_builtins();
std::span<const Builtin> tensor_builtins();
std::span<const Builtin> scan_builtins();
std::span<const Builtin> sorting_builtins();
std::span<const Builtin> detection_builtins();
std::span<const Builtin> linalg_builtins();
std::span<const Builtin> fourier_builtins();

/// `count` times `each`, or a MemoryError if no str or list can be that long.
std::size_t checked_length(std::int64_t count, std::size_t each = 1);

/// What slicing, adding or repeating a list or a tuple gives, if the result has `items`.
Value sequence_like(const Value& original, List items);

namespace binding {

template <class T, class U>
constexpr bool kIs = std::is_same_v<std::remove_cvref_t<T>, U>;
template <class T>
constexpr bool kIsOptional = requires(T optional) { optional.has_value(); };

[[noreturn]] void fail_argument_count(std::size_t given, std::size_t least, std::size_t most);

template <class T>
decltype(auto) unpack(Context& context, Rest arguments, std::size_t i) {
  if constexpr (kIs<T, Context>) {
    return (context);
  } else if constexpr (kIs<T, Rest>) {
    return arguments.subspan(i);
  } else if constexpr (kIsOptional<T>) {
    if (i >= arguments.size() || arguments[i].is(Value::Tag::None)) return T();
    return T(unpack<typename T::value_type>(context, arguments, i));
  } else if constexpr (kIs<T, bool>) {
    return arguments[i].as_int() != 0;
  } else if constexpr (kIs<T, std::int64_t>) {
    return arguments[i].as_int();
  } else if constexpr (kIs<T, double>) {
    return arguments[i].as_float();
  } else if constexpr (kIs<T, std::string_view>) {
    return arguments[i].as_str();
  } else if constexpr (kIs<T, Tensor>) {
    return arguments[i].as_tensor();
  } else {
    return arguments[i];
  }
}

template <class Result, class... Parameters>
Value invoke(Result (*function)(Parameters...), Context& context, Rest arguments) {
  constexpr std::size_t kContexts = (0 + ... + kIs<Parameters, Context>);
  constexpr std::size_t kRests = (0 + ... + kIs<Parameters, Rest>);
  constexpr std::size_t kNamed = sizeof...(Parameters) - kContexts - kRests;
  constexpr std::size_t kLeast = kNamed - (0 + ... + kIsOptional<Parameters>);
  constexpr std::size_t kMost = kRests > 0 ? SIZE_MAX : kNamed;
  const std::size_t given = arguments.size();
  if (given < kLeast || given > kMost) fail_argument_count(given, kLeast, kMost);

  const auto call = [&]<std::size_t... kI>(std::index_sequence<kI...>) {
    return function(unpack<Parameters>(context, arguments, kI - kContexts)...);
  };
  if constexpr (std::is_void_v<Result>) {
    call(std::index_sequence_for<Parameters...>());
    return {};
  } else {
    return call(std::index_sequence_for<Parameters...>());
  }
}

template <class Result, class... Parameters>
constexpr std::optional<Value::Tag> result_of(Result (*)(Parameters...)) {
  if (std::is_void_v<Result>) return Value::Tag::None;
  if (kIs<Result, bool>) return Value::Tag::Bool;
  if (kIs<Result, std::int64_t>) return Value::Tag::Int;
  if (kIs<Result, double>) return Value::Tag::Float;
  if (kIs<Result, Complex>) return Value::Tag::Complex;
  if (kIs<Result, std::string>) return Value::Tag::Str;
  if (kIs<Result, Tensor>) return Value::Tag::Tensor;
  if (kIs<Result, Tuple>) return Value::Tag::Tuple;
  if (kIs<Result, List>) return Value::Tag::List;
  if (kIs<Result, Dict>) return Value::Tag::Dict;
  if (kIs<Result, Object>) return Value::Tag::Object;
  if (kIs<Result, std::shared_ptr<Storage>>) return Value::Tag::Storage;
  return std::nullopt;
}

template <auto kFunction>
Value call(Context& context, Rest arguments) {
  return invoke(kFunction, context, arguments);
}

}  // namespace binding

constexpr bool kKeeps = true;

template <auto kFunction>
constexpr Builtin builtin(std::string_view name, Effect effect, bool keeps_arguments = false) {
  return {name, binding::call<kFunction>, effect, binding::result_of(kFunction), keeps_arguments};
}

}  // namespace braze::runtime
