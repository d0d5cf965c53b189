#include "runtime/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "runtime/builtins.h"
#include "runtime/fail.h"
#include "runtime/stack.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

/// Exact, as a long double holds every int64 and every double.
std::partial_ordering compare_numbers(const Value& a, const Value& b) {
  if (!a.is(Tag::Float) && !b.is(Tag::Float)) return a.as_int() <=> b.as_int();
  const auto exact = [](const Value& number) -> long double {
    if (number.is(Tag::Float)) return number.as_float();
    return number.as_int();
  };
  return exact(a) <=> exact(b);
}

bool equal_at(int depth, const Value& a, const Value& b);

/// Inside a container, a value always equals itself.
bool equal_items(int depth, const Value& a, const Value& b) {
  return identical(a, b) || equal_at(deeper(depth), a, b);
}

bool equal_sequences(int depth, const List& a, const List& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](const Value& x, const Value& y) { return equal_items(depth, x, y); });
}

bool equal_dicts(int depth, const Dict& a, const Dict& b) {
  return a.items().size() == b.items().size() &&
         std::all_of(a.items().begin(), a.items().end(), [&](const Dict::Item& item) {
           const Value* other = b.find(item.first);
           return other && equal_items(depth, item.second, *other);
         });
}

bool equal_at(int depth, const Value& a, const Value& b) {
  if (is_number(a) && is_number(b)) return compare_numbers(a, b) == 0;
  if (a.is(Tag::Complex) && b.is(Tag::Complex)) {
    return a.as_complex().real == b.as_complex().real && a.as_complex().imag == b.as_complex().imag;
  }
  if (b.is(Tag::Complex)) return equal_at(depth, b, a);
  if (a.is(Tag::Complex))
    return equal_at(depth, a.as_complex().real, b) && a.as_complex().imag == 0;
  const auto is_numeric = [](const Value& x) { return is_number(x) || x.is(Tag::Tensor); };
  if (is_numeric(a) && is_numeric(b)) unsupported("comparing tensors inside containers");
  if (a.tag() != b.tag()) return false;
  switch (a.tag()) {
    case Tag::Tuple:
    case Tag::List: return equal_sequences(depth, items_of(a), items_of(b));
    case Tag::Dict: return equal_dicts(depth, a.as_dict(), b.as_dict());
    default: return identical(a, b);
  }
}

std::partial_ordering compare_at(int depth, const Value& a, const Value& b,
                                 std::string_view symbol) {
  if (is_number(a) && is_number(b)) return compare_numbers(a, b);
  if (a.is(Tag::Tensor) || b.is(Tag::Tensor)) unsupported("comparing tensors inside containers");
  if (a.is(Tag::Str) && b.is(Tag::Str)) return a.as_str() <=> b.as_str();
  if (a.tag() != b.tag() || !(a.is(Tag::Tuple) || a.is(Tag::List))) {
    fail("TypeError", "'{}' not supported between instances of '{}' and '{}'", symbol, type_name(a),
         type_name(b));
  }
  const List& left = items_of(a);
  const List& right = items_of(b);
  for (std::size_t i = 0; i < left.size() && i < right.size(); ++i) {
    if (equal_items(depth, left[i], right[i])) continue;
    return compare_at(deeper(depth), left[i], right[i], symbol);
  }
  return left.size() <=> right.size();
}

/// The hash of `mantissa` times two to the `exponent`: that number modulo the prime 2^61 - 1.
std::int64_t hash_number(std::int64_t mantissa, int exponent) {
  constexpr int kBits = 61;
  constexpr std::int64_t kPrime = (std::int64_t{1} << kBits) - 1;
  if (exponent == 0) return mantissa % kPrime;
  const __int128 power = __int128{1} << (exponent % kBits + kBits) % kBits;
  return static_cast<std::int64_t>(mantissa * power % kPrime);
}

std::int64_t hash_float(double number) {
  if (std::isnan(number)) return 0;
  if (std::isinf(number)) return number > 0 ? 314159 : -314159;
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return hash_number(static_cast<std::int64_t>(std::ldexp(fraction, 53)), exponent - 53);
}

std::int64_t hash_at(int depth, const Value& value);

/// The rounds of xxHash, which give the numbers that Python gives.
std::int64_t hash_tuple(int depth, const List& items) {
  constexpr std::uint64_t kPrime1 = 11400714785074694791U;
  constexpr std::uint64_t kPrime2 = 14029467366897019727U;
  constexpr std::uint64_t kPrime5 = 2870177450012600261U;
  std::uint64_t state = kPrime5;
  for (const Value& item : items) {
    state = std::rotl(state + hash_at(deeper(depth), item) * kPrime2, 31) * kPrime1;
  }
  return static_cast<std::int64_t>(state + (items.size() ^ kPrime5 ^ 3527539));
}

std::int64_t hash_at(int depth, const Value& value) {
  const auto never_minus_one = [](std::int64_t code) { return code == -1 ? -2 : code; };
  switch (value.tag()) {
    case Tag::None:
    case Tag::DType: return type_key(value);
    case Tag::Bool:
    case Tag::Int: return never_minus_one(hash_number(value.as_int(), 0));
    case Tag::Float: return never_minus_one(hash_float(value.as_float()));
    case Tag::Complex: {
      const std::uint64_t imag = hash_at(depth, value.as_complex().imag);
      return never_minus_one(
          static_cast<std::int64_t>(hash_at(depth, value.as_complex().real) + 1000003 * imag));
    }
    case Tag::Str: return static_cast<std::int64_t>(std::hash<std::string>()(value.as_str()));
    case Tag::Tuple: return hash_tuple(depth, value.as_tuple().items);
    case Tag::Object: return reinterpret_cast<std::intptr_t>(&value.as_object()) >> 4;
    case Tag::Tensor: unsupported("hashing a tensor");
    default: fail("TypeError", "unhashable type: '{}'", type_name(value));
  }
}

}  // namespace

int deeper(int depth) {
  if (depth >= 1000) fail("RecursionError", "maximum recursion depth exceeded");
  require_stack_to_nest(depth);
  return depth + 1;
}

bool identical(const Value& a, const Value& b) {
  if (a.tag() != b.tag()) return false;
  switch (a.tag()) {
    case Tag::None: return true;
    case Tag::Bool:
    case Tag::Int: return a.as_int() == b.as_int();
    case Tag::Float:
      return std::bit_cast<std::int64_t>(a.as_float()) == std::bit_cast<std::int64_t>(b.as_float());
    case Tag::Complex:
      return identical(a.as_complex().real, b.as_complex().real) &&
             identical(a.as_complex().imag, b.as_complex().imag);
    case Tag::Str: return a.as_str() == b.as_str();
    case Tag::DType: return a.as_dtype() == b.as_dtype();
    case Tag::Tuple: return &a.as_tuple() == &b.as_tuple();
    case Tag::List: return &a.as_list() == &b.as_list();
    case Tag::Dict: return &a.as_dict() == &b.as_dict();
    case Tag::Object: return &a.as_object() == &b.as_object();
    case Tag::Storage: return a.as_storage() == b.as_storage();
    case Tag::Tensor: break;
  }
  const Tensor& x = a.as_tensor();
  const Tensor& y = b.as_tensor();
  return x.storage() == y.storage() && x.dtype() == y.dtype() && x.offset() == y.offset() &&
         x.sizes() == y.sizes() && x.strides() == y.strides() && x.signs() == y.signs();
}

bool equal(const Value& a, const Value& b) { return equal_at(0, a, b); }

std::partial_ordering compare(const Value& a, const Value& b, std::string_view symbol) {
  return compare_at(0, a, b, symbol);
}

std::int64_t hash(const Value& value) { return hash_at(0, value); }

}  // namespace braze::runtime
