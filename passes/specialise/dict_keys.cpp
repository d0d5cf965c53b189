#include "passes/specialise/dict_keys.h"

#include "passes/specialise/attributes.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/operations.h"

namespace braze::specialise {
namespace {

/// Added to the text of a key for each earlier one with the same hash.
constexpr char kCollision = '+';

bool defines_equality(Specialiser& s, const Abstract& value) {
  if (!value.is(Tag::Object) || is_missing(value)) return false;
  return !identical(find_in_class(s, class_of(s, value), "__hash__"),
                    find_in_class(s, builtin_class(s, "object"), "__hash__"));
}

/// As the member of an enum that derives from int or str does.
bool equals_its_value(Specialiser& s, const Abstract& instance) {
  return !find_in_class(s, class_of(s, instance), "_equals_its_value").is_unbound();
}

/// The key, with each instance that defines its own equality replaced by its hash or its value.
Abstract hashed(Specialiser& s, const Abstract& key) {
  if (key.is(Tag::List) || key.is(Tag::Dict)) {
    fail("TypeError", "unhashable type: '{}'", type_name(s, key));
  }
  if (key.object() != nullptr && key.object()->twins) escape(s, key.object());
  if (key.object() != nullptr && key.object()->born == kMayHaveTwin) {
    unsupported("a key that is a closure chosen at run time");
  }
  if (defines_equality(s, key)) {
    if (equals_its_value(s, key)) return get_attribute(s, key, "_value_");
    return tuple_of({builtin_class(s, "object"), call_helper(s, "hash", {key})});
  }
  if (key.tuple() == nullptr) return key;
  Abstracts items = key.tuple()->items;
  for (Abstract& item : items) item = hashed(s, item);
  return tuple_of(std::move(items), key.tuple()->type);
}

}  // namespace

std::optional<std::string> dict_key(Specialiser& s, const Abstract& dict, const Abstract& key) {
  const Abstract plain = hashed(s, key);
  std::optional<std::string> text = key_of(plain);
  if (identical(plain, key)) return text;
  if (!text || dict.object() == nullptr) {
    unsupported("a key with its own `__hash__` in a dict that is known only at run time");
  }
  for (const Contents* contents = &contents_of(s, dict.object());
       contents->positions.contains(*text); *text += kCollision) {
    const Abstract other = contents->keys[contents->positions.at(*text)];
    const Abstract same =
        identical(other, key) ? Value(true) : truth(s, apply(s, Operation::Eq, {other, key}));
    if (!same.known()) unsupported("a key whose equality is known only at run time");
    if (same.known()->as_bool()) break;
  }
  return text;
}

void erase_key(Contents& dict, const std::string& text) {
  dict.erase(text);
  // A str is its own text, so any may follow it.
  if (!text.starts_with('\0')) return;
  // A search stops at the first gap.
  for (std::string gap = text; dict.positions.contains(gap + kCollision); gap += kCollision) {
    const int position = dict.positions.extract(gap + kCollision).mapped();
    dict.positions[gap] = position;
  }
}

Abstract searchable_key(Specialiser& s, const Abstract& key) {
  if (key.tuple() == nullptr) {
    return defines_equality(s, key) && equals_its_value(s, key) ? hashed(s, key) : key;
  }
  Abstracts items = key.tuple()->items;
  for (Abstract& item : items) item = searchable_key(s, item);
  return tuple_of(std::move(items), key.tuple()->type);
}

}  // namespace braze::specialise
