#include "passes/specialise/heap.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/boxing.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/live_intrinsics.h"
#include "passes/specialise/operations.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

Container* container_at(Specialiser& s, Site site) {
  if (s.constructing()) return nullptr;
  const auto found = s.decisions->escaped.find(site);
  return found == s.decisions->escaped.end() ? nullptr : found->second;
}

Object* make_virtual(Specialiser& s, Kind kind, Object* type, Site site) {
  Object* object = s.allocate(kind, type);
  object->site = site;
  if (type != nullptr) {
    object->attributes = make_table(s);
    object->attributes->site = site;
  }
  return object;
}

/// An instance of a subclass stays virtual, and only its contents are made at run time.
Abstract with_class(Specialiser& s, Abstract contents, Object* type, Site site) {
  if (type == nullptr) return contents;
  Object* object = make_virtual(s, contents.is(Tag::List) ? Kind::List : Kind::Dict, type, site);
  object->escaped_contents = std::move(contents);
  return object;
}

void make_slot(Specialiser& s, Object* table, const std::string& name) {
  const Abstract* initial = table->contents.find(name);
  const Packed packed = make_persistent(s, initial != nullptr ? *initial : Abstract());
  Container* container = s.world.forms.add_container();
  container->lasting = true;
  s.world.forms.put(*container, container->items, packed.forms);
  table->slots[name] = {List{std::get<Value>(packed.operand)}, container};
  state_changed(s);
}

/// Whether a new list of the same items can be taken for the old one, as long as neither changes.
/// If so, a later change to the new one makes it escape.
bool stands_for(Specialiser& s, const Abstract& fresh, const Abstract& old) {
  const auto is_plain_list = [](const Object* list) {
    return list != nullptr && list->is(Kind::List) && list->type == nullptr && !list->state;
  };
  Object* list = fresh.object();
  if (!is_plain_list(list) || !is_plain_list(old.object()) || s.is_lasting(*list) ||
      old.object()->contents.items.empty() ||
      !std::ranges::equal(contents_of(s, list).items, old.object()->contents.items, identical)) {
    return false;
  }
  // Under another name, the old one could be changed by code that is compiled later.
  if (count_references(s.world, *old.object()) > 1) return false;
  if (!list->twins) list->twins = std::make_shared<std::set<Site>>(std::set{list->site});
  return true;
}

Abstract slot_as_list(const State& slot) {
  return boxed_container(slot.value, Tag::List, slot.container);
}

}  // namespace

void state_changed(Specialiser& s) {
  ++s.world.forms.revision;
  ++s.world.forms.state_revision;
}

Abstract make_list(Specialiser& s, Abstracts items, Object* type, const void* about) {
  const Site site = s.next_site(about);
  if (Container* container = container_at(s, site)) {
    std::vector<ir::Operand> operands;
    operands.reserve(items.size());
    for (const Abstract& item : items) {
      operands.push_back(box_into(s, item, container, &Container::items));
    }
    return with_class(
        s,
        boxed_container(s.emit("list", std::move(operands), ir::Type::Boxed), Tag::List, container),
        type, site);
  }
  Object* list = make_virtual(s, Kind::List, type, site);
  list->contents.items = std::move(items);
  return list;
}

Abstract make_dict(Specialiser& s, Object* type) {
  const Site site = s.next_site();
  Container* container = container_at(s, site);
  if (container == nullptr) return make_virtual(s, Kind::Dict, type, site);

  return with_class(s, boxed_container(s.emit("dict", {}, ir::Type::Boxed), Tag::Dict, container),
                    type, site);
}

Abstract make_instance(Specialiser& s, Object* type) {
  // A class that the call defines is a new one in each attempt.
  const Site site = s.next_site(s.is_lasting(*type) ? type : nullptr);
  Container* container = container_at(s, site);
  if (container == nullptr) return make_virtual(s, Kind::Instance, type, site);
  const Value prototype = braze::Object{.type = class_info(s, type)};
  return boxed_instance(s, s.emit("object", {prototype}, ir::Type::Boxed), type, container);
}

Object* make_table(Specialiser& s) {
  Object* table = s.allocate(Kind::Table);
  table->site = kArgumentSite + 1;
  return table;
}

Forms new_list_of(Specialiser& s, const Forms& items) {
  Container*& known = s.decisions->escaped[s.next_site()];
  if (known == nullptr) known = s.world.forms.add_container();
  Container& container = FormTable::resolve(known);
  s.world.forms.put(container, container.items, items);
  return boxed_container(Value(), Tag::List, &container).boxed()->forms;
}

const Contents& contents_of(const Path& path, Object* object) {
  const auto found = path.changed.find(object);
  return found == path.changed.end() ? object->contents : *found->second;
}

Contents& contents_to_change(Specialiser& s, Object* object) {
  if (s.constructing()) return object->contents;
  if (s.is_lasting(*object) || object->twins || object->site == kArgumentSite) escape(s, object);
  // No other path has seen it yet.
  if (object->born == s.path.block->id) return object->contents;
  std::shared_ptr<Contents>& own = s.path.changed[object];
  if (own.use_count() != 1) own = std::make_shared<Contents>(own ? *own : object->contents);
  return *own;
}

void escape(Specialiser& s, Object* object) {
  if (s.is_lasting(*object)) {
    if (object->is(Kind::Table)) unsupported("changing an older object's `__dict__` as a whole");
    make_state(s, object);
    throw Restart{};
  }
  bool learned = false;
  for (const Site site : object->twins ? *object->twins : std::set{object->site}) {
    if (site == kArgumentSite) {
      learned |= !std::exchange(s.decisions->boxes_lists, true);
    } else {
      learned |= s.decisions->escaped.try_emplace(site, s.world.forms.add_container()).second;
    }
  }
  if (!learned) unsupported("keeping a `__dict__` among values that are known only at run time");
  throw Restart{};
}

Abstract read_entry(Specialiser& s, Object* table, const std::string& name) {
  if (const auto slot = table->slots.find(name); slot != table->slots.end() && !s.constructing()) {
    const auto [known, is_new] = s.path.remembered.try_emplace(&slot->second);
    if (is_new) known->second = item_at(s, slot_as_list(slot->second), 0);
    return known->second;
  }
  const Abstract* value = contents_of(s, table).find(name);
  if (value == nullptr) return {};
  return fetch_if_deferred(s, *value) ? read_entry(s, table, name) : *value;
}

void write_entry(Specialiser& s, Object* table, const std::string& name, const Abstract& value) {
  if (s.is_lasting(*table) && !s.constructing()) {
    if (!table->slots.contains(name)) {
      // `self.total += x` assigns the tensor that is there already, and
      // `self.parts = [part.to(device) for part in self.parts]` the same tensors.
      const Abstract old = read_entry(s, table, name);
      if (identical(old, value) || stands_for(s, value, old)) return;
      make_slot(s, table, name);
    }
    const State& state = table->slots.at(name);
    s.emit("setitem", {state.value, Sym(0), box_into(s, value, state.container, &Container::items)},
           ir::Type::Boxed);
    s.path.remembered[&state] = value;
    return;
  }
  Contents& contents = contents_to_change(s, table);
  if (!value.is_unbound()) {
    contents.set(name, value);
  } else if (contents.find(name) != nullptr) {
    contents.erase(name);
  }
}

Abstract read_cell(Specialiser& s, const Abstract& cell) {
  const Abstract list = refine(s, cell);
  return list.is_uncertain() ? apply(s, Operation::ItemAt, {list, Sym(0)}) : item_at(s, list, 0);
}

void write_cell(Specialiser& s, const Abstract& cell, const Abstract& value) {
  const Abstract list = refine(s, cell);
  if (list.object() != nullptr) {
    contents_to_change(s, list.object()).items[0] = value;
  } else {
    apply(s, Operation::SetItem, {list, Sym(0), value});
  }
}

Abstract is_bound(Specialiser& s, const Abstract& value) {
  if (!value.is_uncertain()) return Value(!value.is_unbound());
  const Boxed& boxed = *value.boxed();
  const std::int64_t unbound = box(s, {}).forms.options[0].key;
  const bool may_be_unbound =
      boxed.forms.any ||
      std::ranges::find(boxed.forms.options, unbound, &Form::key) != boxed.forms.options.end();
  return may_be_unbound ? compare(s, Operation::Ne, boxed.key, unbound) : Value(true);
}

Abstract if_bound(Specialiser& s, const Abstract& value, const Arm& otherwise) {
  if (!value.is_uncertain()) return value.is_unbound() ? otherwise() : value;
  return s.branch(negate(s, is_bound(s, value)), otherwise, [&] { return refine(s, value); });
}

Abstract holder_of(const Specialiser& s, const Abstract& container) {
  const Object* object = container.object();
  if (object == nullptr || object->kind > Kind::Dict) return container;
  if (object->state && !s.constructing()) {
    return boxed_container(object->state->value, *container.tag(), object->state->container);
  }
  return object->escaped_contents.is_unbound() ? container : object->escaped_contents;
}

Abstract refine(Specialiser& s, Abstract value) {
  if (const Object* object = value.object()) {
    return object->state && object->type == nullptr ? holder_of(s, value) : value;
  }
  if (!value.is_uncertain() || value.boxed()->forms.any) return value;
  const Boxed& boxed = *value.boxed();
  Forms left;
  for (const Form& form : boxed.forms.options) {
    const std::optional<bool> fits = s.path.facts.decide(Condition::equal(boxed.key, form.key));
    if (fits == true) return unbox(s, boxed.operand, {.options = {form}});
    if (!fits) left.options.push_back(form);
  }
  if (left.options.size() <= 1) return unbox(s, boxed.operand, left);
  if (left.options.size() == boxed.forms.options.size()) return value;
  return std::make_shared<const Boxed>(Boxed{boxed.operand, std::move(left), boxed.key});
}

}  // namespace braze::specialise
