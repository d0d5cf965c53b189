// Tuples, lists, dicts and objects, and strs as sequences.

#include <algorithm>
#include <iterator>

#include "runtime/bind.h"
#include "runtime/compare.h"
#include "runtime/cycles.h"
#include "runtime/fail.h"
#include "runtime/recycler.h"
#include "runtime/text.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

bool has_items(const Value& value) { return value.is(Tag::List) || value.is(Tag::Tuple); }

List make_list(Rest items) { return recycled_copy(items); }
Tuple make_tuple(Rest items) { return {make_list(items)}; }
Object make_object(const Value& prototype) { return {prototype.as_object().type}; }

Tuple make_typed_tuple(const Value& prototype, Rest items) {
  return {make_list(items), prototype.as_tuple().type};
}

Dict make_dict(Rest keys_and_values) {
  if (keys_and_values.size() % 2 != 0) fail("TypeError", "the last key has no value");
  Dict dict;
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
    dict.set(keys_and_values[i], keys_and_values[i + 1]);
  }
  return dict;
}

std::int64_t length(const Value& value) {
  if (has_items(value)) return std::ssize(items_of(value));
  if (value.is(Tag::Str)) return length_of(value.as_str());
  if (value.is(Tag::Dict)) return std::ssize(value.as_dict().items());
  fail("TypeError", "object of type '{}' has no len()", type_name(value));
}

/// What `key` stands for in a sequence. `use` is " assignment" or empty.
std::int64_t position_in(const Value& sequence, const Value& key, std::string_view use) {
  const char* name = sequence.is(Tag::Str) ? "string" : sequence.is(Tag::List) ? "list" : "tuple";
  if (!key.is(Tag::Int) && !key.is(Tag::Bool)) {
    fail("TypeError", "{} indices must be integers or slices, not {}", name, type_name(key));
  }
  const std::int64_t size = length(sequence);
  const std::int64_t index = key.as_int();
  if (index < -size || index >= size) fail("IndexError", "{}{} index out of range", name, use);
  return index < 0 ? index + size : index;
}

void require_subscriptable(const Value& value) {
  if (!has_items(value) && !value.is(Tag::Str)) {
    fail("TypeError", "'{}' object is not subscriptable", type_name(value));
  }
}

Value get_item(const Value& container, const Value& key) {
  if (container.is(Tag::Dict)) {
    const Value* found = container.as_dict().find(key);
    if (!found) fail("KeyError", "{}", repr(key));
    return *found;
  }
  require_subscriptable(container);
  const std::int64_t position = position_in(container, key, "");
  if (has_items(container)) return items_of(container)[position];
  std::string_view rest = container.as_str();
  rest.remove_prefix(offset_of(rest, position));
  return std::string(rest.substr(0, offset_of(rest, 1)));
}

void set_item(const Value& container, const Value& key, const Value& value) {
  if (container.is(Tag::Dict)) {
    container.as_dict().set(key, value);
    Cycles::note_store(container, key);
  } else if (container.is(Tag::List)) {
    container.as_list()[position_in(container, key, " assignment")] = value;
  } else {
    fail("TypeError", "'{}' object does not support item assignment", type_name(container));
  }
  Cycles::note_store(container, value);
}

void delete_item(const Value& container, const Value& key) {
  if (container.is(Tag::Dict)) {
    if (!container.as_dict().erase(key)) fail("KeyError", "{}", repr(key));
    return;
  }
  if (!container.is(Tag::List)) {
    fail("TypeError", "'{}' object doesn't support item deletion", type_name(container));
  }
  List& list = container.as_list();
  list.erase(list.begin() + position_in(container, key, " assignment"));
}

void append(const Value& container, const Value& item) {
  List& list = container.as_list();
  if (list.size() == list.capacity()) {
    List longer = recycled<Value>(std::max<std::size_t>(2 * list.size(), 1));
    std::ranges::move(list, std::back_inserter(longer));
    list.swap(longer);
    recycle(longer);
  }
  list.push_back(item);
  Cycles::note_store(container, item);
}

void insert(const Value& container, std::int64_t index, const Value& item) {
  List& list = container.as_list();
  const std::int64_t size = std::ssize(list);
  list.insert(list.begin() + std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size),
              item);
  Cycles::note_store(container, item);
}

bool contains(const Value& container, const Value& item) {
  if (container.is(Tag::Dict)) return container.as_dict().find(item) != nullptr;
  if (has_items(container)) {
    const List& items = items_of(container);
    return std::any_of(items.begin(), items.end(), [&](const Value& other) {
      return identical(other, item) || equal(other, item);
    });
  }
  if (!container.is(Tag::Str)) {
    fail("TypeError", "argument of type '{}' is not iterable", type_name(container));
  }
  if (!item.is(Tag::Str)) {
    fail("TypeError", "'in <string>' requires string as left operand, not {}", type_name(item));
  }
  return container.as_str().find(item.as_str()) != std::string::npos;
}

template <class Sequence>
Sequence slice_of(const Sequence& items, OptionalInt start, OptionalInt stop, std::int64_t step) {
  const std::int64_t size = std::ssize(items);
  // Going backwards, the positions run from the last item to the one before the first.
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = size + low;
  const auto clamp = [&](std::int64_t i) { return std::clamp(i < 0 ? i + size : i, low, high); };
  const std::int64_t first = start ? clamp(*start) : step > 0 ? low : high;
  const std::int64_t end = stop ? clamp(*stop) : step > 0 ? high : low;
  step = std::clamp(step, -size - 1, size + 1);
  Sequence result;
  if constexpr (std::is_same_v<Sequence, List>) {
    result = recycled<Value>(
        std::max<std::int64_t>((end - first + step - (step > 0 ? 1 : -1)) / step, 0));
  }
  for (std::int64_t i = first; step > 0 ? i < end : i > end; i += step) result.push_back(items[i]);
  return result;
}

Value slice(const Value& sequence, OptionalInt start, OptionalInt stop, OptionalInt step) {
  require_subscriptable(sequence);
  if (step == 0) fail("ValueError", "slice step cannot be zero");
  if (sequence.is(Tag::Str)) {
    return encode(slice_of(decode(sequence.as_str()), start, stop, step.value_or(1)));
  }
  return sequence_like(sequence, slice_of(items_of(sequence), start, stop, step.value_or(1)));
}

List keys(const Value& dict) {
  List result;
  for (const Dict::Item& item : dict.as_dict().items()) result.push_back(item.first);
  return result;
}

const Value* find_field(const Value& owner, const Value& name) {
  return owner.is(Tag::Object) ? owner.as_object().fields.find(name) : nullptr;
}

[[noreturn]] void fail_field(const Value& owner, const Value& name) {
  fail("AttributeError", "'{}' object has no attribute '{}'", type_name(owner), name.as_str());
}

bool has_field(const Value& owner, const Value& name) { return find_field(owner, name) != nullptr; }

Value get_field(const Value& owner, const Value& name) {
  const Value* found = find_field(owner, name);
  if (!found) fail_field(owner, name);
  return *found;
}

void set_field(const Value& owner, const Value& name, const Value& value) {
  if (!owner.is(Tag::Object)) fail_field(owner, name);
  owner.as_object().fields.set(name, value);
  Cycles::note_store(owner, value);
}

constexpr Builtin kTable[] = {
    builtin<make_list>("list", Effect::Reads, kKeeps),
    builtin<make_tuple>("tuple", Effect::None, kKeeps),
    builtin<make_typed_tuple>("typed_tuple", Effect::None, kKeeps),
    builtin<make_dict>("dict", Effect::Reads, kKeeps),
    builtin<make_object>("object", Effect::Reads),
    builtin<length>("len", Effect::Reads),
    builtin<get_item>("getitem", Effect::Writes, kKeeps),
    // For a position that is known to be in range, so that an unused one may be dropped.
    builtin<get_item>("item_at", Effect::Reads, kKeeps),
    builtin<set_item>("setitem", Effect::Writes, kKeeps),
    builtin<delete_item>("delitem", Effect::Writes),
    builtin<append>("append", Effect::Writes, kKeeps),
    builtin<insert>("insert", Effect::Writes, kKeeps),
    builtin<contains>("contains", Effect::Reads),
    builtin<slice>("slice", Effect::Writes, kKeeps),
    builtin<keys>("keys", Effect::Reads, kKeeps),
    builtin<has_field>("hasfield", Effect::Reads),
    builtin<get_field>("getfield", Effect::Writes, kKeeps),
    builtin<set_field>("setfield", Effect::Writes, kKeeps),
};

}  // namespace

Value sequence_like(const Value& original, List items) {
  if (original.is(Tag::List)) return items;
  const std::shared_ptr<const ClassInfo>& type = original.as_tuple().type;
  return Tuple{std::move(items), type && type->name == "torch.Size" ? type : nullptr};
}

std::span<const Builtin> container_builtins() { return kTable; }

}  // namespace braze::runtime
