#include "passes/specialise/containers.h"

#include <algorithm>

#include "passes/specialise/boxing.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/dict_keys.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/open_tuples.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/scalars.h"
#include "runtime/builtins.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

void expect(Specialiser& s, const Abstract& value, std::initializer_list<Tag> tags,
            const char* what) {
  if (std::ranges::none_of(tags, [&](Tag tag) { return value.is(tag); })) {
    fail("TypeError", "'{}' object {}", type_name(s, value), what);
  }
}

Container* container_of(const Abstract& boxed) { return boxed.form()->container; }

void emit_change(Specialiser& s, const char* builtin, std::vector<ir::Operand> inputs) {
  s.emit(builtin, std::move(inputs), ir::Type::Boxed);
}

/// The keys that are set. Those of a table may depend on the path.
Abstracts bound_keys(Specialiser& s, Object* dict) {
  Abstracts keys = contents_of(s, dict).keys;
  if (!dict->is(Kind::Table) || s.constructing()) return keys;
  for (const auto& [name, slot] : dict->slots) {
    if (dict->contents.find(name) == nullptr) keys.emplace_back(Value(name));
  }
  std::erase_if(keys, [&](const Abstract& key) {
    const std::optional<Value> bound = is_bound(s, read_entry(s, dict, *key_of(key))).known();
    if (!bound) unsupported("listing attributes, when '{}' is set only at times,", *key_of(key));
    return !bound->as_bool();
  });
  return keys;
}

const std::string& attribute_name(Specialiser& s, const Abstract& key) {
  if (!key.known()) s.demand(key, "an attribute name");
  if (!key.is(Tag::Str)) {
    fail("TypeError", "attribute name must be string, not '{}'", type_name(s, key));
  }
  return key.get_if<Value>()->as_str();
}

bool is_table(const Abstract& value) {
  return value.object() != nullptr && value.object()->is(Kind::Table);
}

/// `index`, which may count from the end, as a position.
Sym position_in(Specialiser& s, const Abstract& sequence, const Abstract& index) {
  const Sym count = length(s, sequence);
  const Sym given = to_int(s, index);
  const auto complain = [&] {
    fail("IndexError", "{} index out of range", type_name(s, sequence));
  };
  s.fail_if(compare(s, Operation::Ge, given, count), complain);
  s.fail_if(compare(s, Operation::Lt, given, -count), complain);
  return *select(s, compare(s, Operation::Lt, given, 0), given + count, given).get_if<Sym>();
}

/// A run-time copy of a virtual container that holds the very same items.
Abstract shallow_copy(Specialiser& s, const Abstracts& keys, const Abstracts& items, Tag tag) {
  s.prefer_unrolling();
  Container* container = s.world.forms.add_container();
  std::vector<ir::Operand> operands;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (tag == Tag::Dict) operands.push_back(box_into(s, keys[i], container, &Container::keys));
    operands.push_back(box_into(s, items[i], container, &Container::items));
  }
  const char* builtin = tag == Tag::Dict ? "dict" : "list";
  List literals;
  for (const ir::Operand& operand : operands) {
    if (std::optional<Value> literal = as_literal(operand)) literals.push_back(std::move(*literal));
  }
  // It is only read, so a table of constants is made once.
  if (literals.size() == operands.size()) {
    return boxed_container(runtime::find_builtin(builtin)->call(s.world.context, literals), tag,
                           container);
  }
  return boxed_container(s.emit(builtin, std::move(operands), ir::Type::Boxed), tag, container);
}

Abstract as_runtime_dict(Specialiser& s, const Abstract& dict) {
  if (dict.boxed() != nullptr) return dict;
  Contents contents = contents_of(s, dict.object());
  for (Abstract& key : contents.keys) key = searchable_key(s, key);
  return shallow_copy(s, contents.keys, contents.items, Tag::Dict);
}

Abstract slice_of(Specialiser& s, const Abstract& sequence, Abstracts bounds) {
  if (any_uncertain(bounds, bounds.size())) {
    bounds.push_back(sequence);
    return split(s, DispatchSite::Kind::General, "slice", std::move(bounds),
                 [](Specialiser& inner, Abstracts values) {
                   return slice_of(inner, holder_of(inner, values[3]),
                                   {values[0], values[1], values[2]});
                 });
  }
  for (Abstract& bound : bounds) {
    if (!bound.is(Tag::None)) bound = to_int(s, bound);
  }
  if (bounds[2].is(Tag::Int)) {
    s.fail_if(compare(s, Operation::Eq, to_int(s, bounds[2]), 0),
              [] { fail("ValueError", "slice step cannot be zero"); });
  }
  const auto sliced = [&](const Abstract& whole) {
    return Abstracts{whole, bounds[0], bounds[1], bounds[2]};
  };
  if (sequence.is(Tag::Str)) return compute(s, "slice", sliced(sequence), Forms::of(Tag::Str));
  const Abstracts* items = static_items(s, sequence);
  const auto open =
      std::ranges::find_if(bounds, [](const Abstract& bound) { return !bound.known(); });
  if (items != nullptr && open == bounds.end()) {
    // The runtime's own slicing picks the positions.
    Abstracts positions;
    for (std::int64_t i = 0; i < std::ssize(*items); ++i) positions.emplace_back(Sym(i));
    Abstracts picked = compute(s, "slice", sliced(tuple_of(std::move(positions)))).tuple()->items;
    for (Abstract& item : picked) item = (*items)[item.get_if<Sym>()->constant()];
    return sequence.is(Tag::Tuple) ? tuple_of(std::move(picked)) : make_list(s, std::move(picked));
  }
  if (sequence.is(Tag::Tuple)) return open_slice(s, sequence, bounds);
  const Abstract whole =
      items != nullptr ? shallow_copy(s, {}, Abstracts(*items), Tag::List) : sequence;
  return compute(s, "slice", sliced(whole),
                 new_list_of(s, forms_in(container_of(whole), &Container::items)));
}

Abstract dict_item(Specialiser& s, const Abstract& dict, const Abstract& key) {
  if (is_table(dict)) {
    return if_bound(s, read_entry(s, dict.object(), attribute_name(s, key)),
                    [&]() -> Abstract { raise_message(s, "KeyError", key); });
  }
  if (const auto text = dict_key(s, dict, key); text && dict.object() != nullptr) {
    const Abstract* found = contents_of(s, dict.object()).find(*text);
    if (found == nullptr) raise_message(s, "KeyError", key);
    return *found;
  }
  const Abstract table = as_runtime_dict(s, dict);
  s.fail_if(negate(s, has_key(s, table, key)), [&] { raise_message(s, "KeyError", key); });
  return emit_unboxed(s, "getitem", {operand_of(table), box(s, key).operand},
                      forms_in(container_of(table), &Container::items));
}

/// `holder_of` a container that is about to change. An older one becomes state. That dooms the
/// attempt, which yet goes on, so that one finds all the lists of a model's layers.
Abstract holder_to_change(Specialiser& s, const Abstract& container) {
  Object* object = holder_of(s, container).object();
  if (object != nullptr && object->kind <= Kind::Dict && !s.constructing() &&
      s.is_lasting(*object)) {
    make_state(s, object);
  }
  return holder_of(s, container);
}

/// The contents of a virtual list, and a position in it that is known now.
std::pair<Abstracts&, std::int64_t> place_in(Specialiser& s, Object* list, const Sym& position) {
  if (!position.is_constant()) {
    s.prefer_unrolling();
    if (s.operator_site) s.demand(position, "a position in a list");
    escape(s, list);
  }
  return {contents_to_change(s, list).items, position.constant()};
}

}  // namespace

const Abstracts* static_items(Specialiser& s, const Abstract& value) {
  if (const TupleObject* tuple = value.tuple()) return &tuple->items;
  Object* object = value.object();
  const bool is_virtual =
      object != nullptr && object->is(Kind::List) && holder_of(s, value).object() != nullptr;
  return is_virtual ? &contents_of(s, object).items : nullptr;
}

Forms forms_in(Container* container, Forms Container::* part) {
  Container& resolved = FormTable::resolve(container);
  resolved.read = true;
  return resolved.open ? Forms::anything() : resolved.*part;
}

Sym length(Specialiser& s, const Abstract& given) {
  const Abstract container = holder_of(s, given);
  if (const Abstracts* items = static_items(s, container)) return std::ssize(*items);
  expect(s, container, {Tag::Str, Tag::List, Tag::Dict}, "has no len()");
  if (container.object() != nullptr) {
    return is_table(container) ? std::ssize(bound_keys(s, container.object()))
                               : std::ssize(contents_of(s, container.object()).items);
  }
  if (container.known()) return *compute(s, "len", {container}).get_if<Sym>();
  if (!container.is(Tag::Str) && forms_in(container_of(container), &Container::items) == Forms()) {
    return 0;
  }
  if (s.operator_site && container.is(Tag::List)) s.demand(container, "the length of a list");
  return s.emit("len", {operand_of(container)}, ir::Type::Int, {0, ir::kMaxSize})->symbol;
}

Abstract item_at(Specialiser& s, const Abstract& given, const Sym& position) {
  const Abstract sequence = holder_of(s, given);
  if (const Abstracts* items = static_items(s, sequence)) {
    // Splitting on a type may have made a path that the length's test has ruled out.
    if (items->empty() || (position.is_constant() && position.constant() >= std::ssize(*items))) {
      fail("IndexError", "index out of range");
    }
    if (position.is_constant()) return (*items)[position.constant()];
    if (s.operator_site) s.demand(position, "a position in a list");
    return item_at(s, shallow_copy(s, {}, Abstracts(*items), Tag::List), position);
  }
  if (sequence.known() && position.is_constant()) {
    return compute(s, "getitem", {sequence, position});
  }
  if (sequence.is(Tag::Str)) {
    return emit_unboxed(s, "getitem", {operand_of(sequence), position}, Forms::of(Tag::Str));
  }
  return emit_unboxed(s, "item_at", {operand_of(sequence), position},
                      forms_in(container_of(sequence), &Container::items));
}

Abstract get_item(Specialiser& s, const Abstract& given, const Abstract& key) {
  const Abstract container = holder_of(s, given);
  if (container.is(Tag::Dict)) return dict_item(s, container, key);
  expect(s, container, {Tag::Str, Tag::List, Tag::Tuple}, "is not subscriptable");
  if (key.tuple() != nullptr && key.tuple()->type == builtin_class(s, "slice")) {
    return slice_of(s, container, key.tuple()->items);
  }
  return item_at(s, container, position_in(s, container, key));
}

void set_item(Specialiser& s, const Abstract& given, const Abstract& key, const Abstract& value) {
  const Abstract container = key.known() ? holder_to_change(s, given) : holder_of(s, given);
  expect(s, container, {Tag::List, Tag::Dict}, "does not support item assignment");
  if (is_table(container)) return write_entry(s, container.object(), attribute_name(s, key), value);
  if (Object* object = container.object()) {
    if (object->is(Kind::List)) {
      const auto [items, position] = place_in(s, object, position_in(s, container, key));
      items[position] = value;
    } else if (const auto text = dict_key(s, container, key)) {
      contents_to_change(s, object).set(*text, key, value);
    } else {
      s.prefer_unrolling();
      escape(s, object);
    }
    return;
  }
  if (container.is(Tag::Dict)) dict_key(s, container, key);
  const ir::Operand place = container.is(Tag::List)
                                ? position_in(s, container, key)
                                : box_into(s, key, container_of(container), &Container::keys);
  emit_change(s, "setitem",
              {operand_of(container), place,
               box_into(s, value, container_of(container), &Container::items)});
}

void delete_item(Specialiser& s, const Abstract& given, const Abstract& key) {
  const Abstract container = holder_of(s, given);
  expect(s, container, {Tag::List, Tag::Dict}, "does not support item deletion");
  if (container.is(Tag::Dict)) {
    s.fail_if(negate(s, has_key(s, container, key)), [&] { raise_message(s, "KeyError", key); });
  }
  if (is_table(container)) return write_entry(s, container.object(), attribute_name(s, key), {});
  Object* object = container.object();
  if (object == nullptr) {
    const ir::Operand place =
        container.is(Tag::List) ? position_in(s, container, key) : box(s, key).operand;
    emit_change(s, "delitem", {operand_of(container), place});
  } else if (object->is(Kind::List)) {
    const auto [items, position] = place_in(s, object, position_in(s, container, key));
    items.erase(items.begin() + position);
  } else if (const auto text = dict_key(s, container, key)) {
    erase_key(contents_to_change(s, object), *text);
  } else {
    escape(s, object);
  }
}

void append(Specialiser& s, const Abstract& given, const Abstract& value) {
  const Abstract list = holder_to_change(s, given);
  expect(s, list, {Tag::List}, "is no list");
  if (Object* object = list.object()) return contents_to_change(s, object).items.push_back(value);
  emit_change(s, "append",
              {operand_of(list), box_into(s, value, container_of(list), &Container::items)});
}

void insert(Specialiser& s, const Abstract& given, const Abstract& position,
            const Abstract& value) {
  const Abstract list = holder_of(s, given);
  expect(s, list, {Tag::List}, "is no list");
  const Sym index = to_int(s, position);
  if (Object* object = list.object()) {
    const auto [items, wanted] = place_in(s, object, index);
    const std::int64_t count = std::ssize(items);
    items.insert(
        items.begin() + std::clamp<std::int64_t>(wanted < 0 ? wanted + count : wanted, 0, count),
        value);
    return;
  }
  emit_change(s, "insert",
              {operand_of(list), index, box_into(s, value, container_of(list), &Container::items)});
}

Abstract has_key(Specialiser& s, const Abstract& given, const Abstract& key) {
  const Abstract dict = holder_of(s, given);
  expect(s, dict, {Tag::Dict}, "is no dict");
  if (is_table(dict)) return is_bound(s, read_entry(s, dict.object(), attribute_name(s, key)));
  if (const auto text = dict_key(s, dict, key); text && dict.object() != nullptr) {
    return Value(contents_of(s, dict.object()).find(*text) != nullptr);
  }
  return emit_unboxed(s, "contains", {operand_of(as_runtime_dict(s, dict)), box(s, key).operand},
                      Forms::of(Tag::Bool));
}

Abstract keys_of(Specialiser& s, const Abstract& given) {
  const Abstract dict = holder_of(s, given);
  expect(s, dict, {Tag::Dict}, "is no dict");
  if (Object* object = dict.object()) return make_list(s, bound_keys(s, object));
  return emit_unboxed(s, "keys", {operand_of(dict)},
                      new_list_of(s, forms_in(container_of(dict), &Container::keys)));
}

}  // namespace braze::specialise
