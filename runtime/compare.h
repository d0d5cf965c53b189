#pragma once

#include <compare>
#include <string_view>

#include "braze/value.h"

namespace braze::runtime {

/// Whether it is a bool, an int or a float.
inline bool is_number(const Value& value) {
  return value.tag() >= Value::Tag::Bool && value.tag() <= Value::Tag::Float;
}

/// The items of a list or a tuple.
inline const List& items_of(const Value& sequence) {
  return sequence.is(Value::Tag::Tuple) ? sequence.as_tuple().items : sequence.as_list();
}

/// Python's order of numbers, strs, tuples and lists. `symbol` names the operator in a TypeError.
std::partial_ordering compare(const Value& a, const Value& b, std::string_view symbol);

/// Python's `is`. Numbers and strs of one type are the same if they are equal, and tensors if they
/// are the same view of one storage.
bool identical(const Value& a, const Value& b);

/// Counts the containers that a walk is in, and raises a RecursionError before the stack runs out.
int deeper(int depth);

}  // namespace braze::runtime
