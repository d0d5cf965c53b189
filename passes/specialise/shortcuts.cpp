#include "passes/specialise/shortcuts.h"

#include <algorithm>

#include "passes/specialise/containers.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/operations.h"

namespace braze::specialise {
namespace {

/// Longer sequences are for the prelude, which may leave its loop to run time.
constexpr std::int64_t kMostRepeatedItems = 64;

const Abstracts* plain_items(Specialiser& s, const Abstract& value) {
  return is_plain_container(value) ? static_items(s, value) : nullptr;
}

std::optional<std::int64_t> known_int(const Abstract& value) {
  const Sym* integer = value.get_if<Sym>();
  return integer != nullptr && integer->is_constant() ? std::optional(integer->constant())
                                                      : std::nullopt;
}

/// For ints, strs, dtypes and None, of which none equals one of another type.
std::optional<bool> are_equal(const Abstract& a, const Abstract& b) {
  const auto is_simple = [](const Abstract& value) {
    const Value* known = value.get_if<Value>();
    return known != nullptr ? known->is(Tag::Str) || known->is(Tag::DType) || known->is(Tag::None)
                            : known_int(value).has_value();
  };
  return is_simple(a) && is_simple(b) ? std::optional(identical(a, b)) : std::nullopt;
}

std::optional<bool> are_equal(const Abstracts& a, const Abstracts& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (const std::optional<bool> equal = are_equal(a[i], b[i]); equal != true) return equal;
  }
  return true;
}

}  // namespace

bool is_plain_container(const Abstract& value) {
  if (const TupleObject* tuple = value.tuple()) return tuple->type == nullptr;
  if (value.object() != nullptr && value.object()->type != nullptr) return false;
  return value.is(Tag::Str) || value.is(Tag::List) || value.is(Tag::Dict);
}

std::optional<Abstract> length_of_range(Specialiser& s, const Abstract& value) {
  if (!is_range(s, value)) return std::nullopt;
  const Abstracts& bounds = value.tuple()->items;
  const std::optional<std::int64_t> start = known_int(bounds[0]);
  const std::optional<std::int64_t> stop = known_int(bounds[1]);
  if (!start || !stop || *start < 0 || *stop < 0 || known_int(bounds[2]) != 1) return std::nullopt;
  return Sym(std::max<std::int64_t>(*stop - *start, 0));
}

std::optional<Abstract> is_among(Specialiser& s, const Abstract& item, const Abstract& container) {
  const Abstracts* items = plain_items(s, container);
  if (items == nullptr) return std::nullopt;
  for (const Abstract& other : *items) {
    const std::optional<bool> equal = are_equal(other, item);
    if (!equal) return std::nullopt;
    if (*equal) return Value(true);
  }
  return Value(false);
}

std::optional<Abstract> of_sequences(Specialiser& s, Operation operation, const Abstract& a,
                                     const Abstract& b, bool in_place) {
  const Abstracts* left = plain_items(s, a);
  if (left == nullptr || (in_place && a.is(Tag::List))) return std::nullopt;
  Abstracts items;
  if (operation == Operation::Mul) {
    const std::optional<std::int64_t> count = known_int(b);
    if (!count || *count > kMostRepeatedItems / std::max<std::int64_t>(std::ssize(*left), 1)) {
      return std::nullopt;
    }
    for (int i = 0; i < *count; ++i) items.insert(items.end(), left->begin(), left->end());
  } else {
    const Abstracts* right = a.tag() == b.tag() ? plain_items(s, b) : nullptr;
    if (right == nullptr) return std::nullopt;
    if (operation == Operation::Eq || operation == Operation::Ne) {
      const std::optional<bool> equal = are_equal(*left, *right);
      if (!equal) return std::nullopt;
      return Value(*equal == (operation == Operation::Eq));
    }
    if (operation != Operation::Add) return std::nullopt;
    items = *left;
    items.insert(items.end(), right->begin(), right->end());
  }
  return a.is(Tag::List) ? make_list(s, std::move(items)) : tuple_of(std::move(items));
}

std::optional<Abstract> zipped(Specialiser& s, const Abstract& columns) {
  std::vector<const Abstracts*> all;
  for (const Abstract& column : columns.tuple()->items) {
    all.push_back(plain_items(s, column));
    if (all.back() == nullptr || all.back()->size() != all.front()->size()) return std::nullopt;
  }
  Abstracts rows;
  for (std::size_t i = 0; !all.empty() && i < all.front()->size(); ++i) {
    Abstracts row;
    for (const Abstracts* column : all) row.push_back((*column)[i]);
    rows.push_back(tuple_of(std::move(row)));
  }
  return make_list(s, std::move(rows));
}

}  // namespace braze::specialise
