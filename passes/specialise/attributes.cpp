#include "passes/specialise/attributes.h"

#include <algorithm>
#include <numeric>

#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/scalars.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

/// The method `name` of a descriptor's class, if the member is one.
Abstract descriptor_method(Specialiser& s, const Abstract& member, const std::string& name) {
  const Object* object = member.object();
  return object != nullptr && object->is(Kind::Instance) ? find_in_class(s, object->type, name)
                                                         : Abstract();
}

bool is_function(const Abstract& value) {
  return value.object() != nullptr &&
         (value.object()->is(Kind::Function) || value.object()->is(Kind::Intrinsic));
}

Object* table_of(const Abstract& value) {
  if (const TensorObject* tensor = value.tensor()) return tensor->attributes;
  return value.object() != nullptr ? value.object()->attributes : nullptr;
}

Abstract tuple_of_classes(const std::vector<Object*>& classes) {
  return tuple_of({classes.begin(), classes.end()});
}

/// The attributes that the specialiser keeps itself.
Abstract native_attribute(Specialiser& s, const Abstract& value, const std::string& name) {
  if (const TupleObject* tuple = value.tuple(); tuple != nullptr && tuple->type != nullptr) {
    const std::vector<std::string>& fields = class_info(s, tuple->type)->fields;
    const std::size_t position = std::ranges::find(fields, name) - fields.begin();
    if (position < std::min(fields.size(), tuple->items.size())) return tuple->items[position];
  }
  if (!name.starts_with("__")) return {};
  if (name == "__class__") return class_of(s, value);
  if (name == "__dict__") return attributes_of(s, value);
  const Object* object = value.object();
  if (object == nullptr) return {};
  if (object->is(Kind::Method)) {
    if (name == "__self__") return object->receiver;
    return name == "__func__" ? object->function : native_attribute(s, object->function, name);
  }
  if (object->kind < Kind::Class) {
    return (name == "__module__" || name == "__doc__") && object->type != nullptr
               ? native_attribute(s, object->type, name)
               : Abstract();
  }
  if (name == "__name__" || name == "__qualname__") return Value(object->name);
  if (name == "__doc__") return none();
  if (name == "__module__" && object->globals != nullptr) {
    return read_entry(s, object->globals, "__name__");
  }
  if (name == "__globals__" && object->is(Kind::Function)) return object->globals;
  if (name == "__mro__" && object->is(Kind::Class)) return tuple_of_classes(object->linearisation);
  if (name == "__bases__" && object->is(Kind::Class)) return tuple_of_classes(object->bases);
  return {};
}

/// A field of an instance that lives in the runtime, or else `otherwise`.
Abstract runtime_field(Specialiser& s, const Abstract& instance, const std::string& name,
                       const Arm& otherwise) {
  Container& container = FormTable::resolve(instance.form()->container);
  container.read = true;
  const Forms forms = container.open ? Forms::anything() : container.fields[name];
  if (forms == Forms()) return otherwise();
  const std::vector<ir::Operand> place{operand_of(instance), Value(name)};
  return s.branch(negate(s, emit_unboxed(s, "hasfield", place, Forms::of(Tag::Bool))), otherwise,
                  [&] { return emit_unboxed(s, "getfield", place, forms); });
}

/// The `__getattribute__` of an instance's class, unless that is `object`'s.
Abstract reading_hook(Specialiser& s, const Abstract& value) {
  static const std::string kName = "__getattribute__";
  const Object* object = value.object();
  const bool has_class = object != nullptr ? object->type != nullptr : value.is(Tag::Object);
  Abstract hook = has_class ? find_in_class(s, class_of(s, value), kName) : Abstract();
  return hook.object() != nullptr && hook.object()->is(Kind::Function) ? hook : Abstract();
}

/// Whether it is a dict that has done `self.__dict__ = self`.
bool has_items_as_attributes(Specialiser& s, const Abstract& value) {
  Object* table = value.is(Tag::Dict) ? table_of(value) : nullptr;
  return table != nullptr && !read_entry(s, table, "__dict__").is_unbound();
}

void change_class(Specialiser& s, const Abstract& value, const Abstract& given) {
  Object* instance = value.object();
  Object* type = given.object();
  if (!s.constructing() || instance == nullptr || !instance->is(Kind::Instance) ||
      type == nullptr || !type->is(Kind::Class)) {
    unsupported("assigning `__class__`, other than an instance's in a constructor,");
  }
  instance->type = type;
}

Abstract instance_attribute(Specialiser& s, const Abstract& value, const std::string& name) {
  Object* type = class_of(s, value);
  const Abstract member = find_in_class(s, type, name);
  if (!descriptor_method(s, member, "__set__").is_unbound()) {
    return bind_member(s, member, name, value, type);
  }
  const auto not_in_class = [&] {
    if (Abstract native = native_attribute(s, value, name); !native.is_unbound()) return native;
    if (value.object() != nullptr && value.object()->is(Kind::Method)) {
      return get_attribute(s, value.object()->function, name);
    }
    const Abstract fallback = find_in_class(s, type, "__getattr__");
    if (fallback.is_unbound()) no_such_attribute(s, value, name);
    return call(s, fallback, {{value, Value(name)}});
  };
  const auto from_class = [&] {
    return member.is_unbound()
               ? not_in_class()
               : bind_member(s, if_bound(s, member, not_in_class), name, value, type);
  };
  if (value.form() != nullptr && value.is(Tag::Object)) {
    return runtime_field(s, value, name, from_class);
  }
  if (name != "__dict__" && has_items_as_attributes(s, value)) {
    const Abstract key = Value(name);
    return s.branch(has_key(s, value, key), [&] { return get_item(s, value, key); }, from_class);
  }
  Object* table = table_of(value);
  Abstract own = table != nullptr ? read_entry(s, table, name) : Abstract();
  if (own.is_unbound()) return from_class();
  return own.is_uncertain() ? if_bound(s, own, from_class) : own;
}

Abstract class_attribute(Specialiser& s, Object* type, const std::string& name) {
  const Abstract member = if_bound(s, find_in_class(s, type, name), [&] {
    if (Abstract native = native_attribute(s, type, name); !native.is_unbound()) return native;
    const Abstract shared = find_in_class(s, builtin_class(s, "type"), name);
    if (shared.is_unbound()) {
      const Abstract fallback =
          name.starts_with("__") ? Abstract() : find_in_class(s, type, "__class_getattr__");
      if (fallback.is_unbound()) no_such_attribute(s, type, name);
      return call(s, bind_member(s, fallback, "__class_getattr__", {}, type), {{Value(name)}});
    }
    return bind_member(s, shared, name, type, builtin_class(s, "type"));
  });
  return bind_member(s, member, name, {}, type);
}

Abstract super_attribute(Specialiser& s, const Object& proxy, const std::string& name) {
  if (proxy.receiver.is_uncertain()) {
    return split(s, DispatchSite::Kind::General, "super." + name, {proxy.function, proxy.receiver},
                 [name](Specialiser& inner, Abstracts values) {
                   Object certain;
                   certain.function = values[0];
                   certain.receiver = values[1];
                   return super_attribute(inner, certain, name);
                 });
  }
  Object* receiver = proxy.receiver.object();
  const bool is_class = receiver != nullptr && receiver->is(Kind::Class) &&
                        derives_from(receiver, proxy.function.object());
  Object* type = is_class ? receiver : class_of(s, proxy.receiver);
  const Abstract member = find_in_class(s, type, name, proxy.function.object());
  if (member.is_unbound()) fail("AttributeError", "'super' object has no attribute '{}'", name);
  return bind_member(s, member, name, is_class ? Abstract() : proxy.receiver, type);
}

int edit_distance(const std::string& a, const std::string& b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const int replace = diagonal + (std::tolower(letter) == std::tolower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Abstract get_attribute(Specialiser& s, const Abstract& value, const std::string& name) {
  if (value.is_uncertain()) {
    return split(s, DispatchSite::Kind::General, "." + name, {value},
                 [name](Specialiser& inner, Abstracts values) {
                   return get_attribute(inner, values[0], name);
                 });
  }
  if (const Abstract hook = reading_hook(s, value); !hook.is_unbound()) {
    return call(s, hook, {{value, Value(name)}});
  }
  return plain_attribute(s, value, name);
}

Abstract plain_attribute(Specialiser& s, const Abstract& value, const std::string& name) {
  Object* object = value.object();
  switch (object != nullptr ? object->kind : Kind::Instance) {
    case Kind::Module:
    case Kind::Missing:
      return name == "__dict__" && object->is(Kind::Module) ? object->attributes
                                                            : module_attribute(s, object, name);
    case Kind::Class: return class_attribute(s, object, name);
    case Kind::Super: return super_attribute(s, *object, name);
    default: return instance_attribute(s, value, name);
  }
}

void set_attribute(Specialiser& s, const Abstract& value, const std::string& name,
                   const Abstract& given) {
  if (value.is_uncertain()) {
    split(s, DispatchSite::Kind::General, "=" + name, {value, given},
          [name](Specialiser& inner, Abstracts values) {
            set_attribute(inner, values[0], name, values[1]);
            return none();
          });
    return;
  }
  // Settings of a library that Braze lacks cannot change a result.
  if (value.object() != nullptr && value.object()->is(Kind::Missing)) return;
  const Abstract hook = find_in_class(s, class_of(s, value), "__setattr__");
  if (hook.object() == nullptr || hook.object()->is(Kind::Intrinsic) || is_missing(given)) {
    return store_attribute(s, value, name, given);
  }
  call(s, hook, {{value, Value(name), given}});
}

void store_attribute(Specialiser& s, const Abstract& value, const std::string& name,
                     const Abstract& given) {
  const Abstract member = find_in_class(s, class_of(s, value), name);
  if (const Abstract method =
          descriptor_method(s, member, given.is_unbound() ? "__delete__" : "__set__");
      !method.is_unbound()) {
    call(s, method,
         {given.is_unbound() ? Abstracts{member, value} : Abstracts{member, value, given}});
    return;
  }
  if (name == "__class__") return change_class(s, value, given);
  if (name == "__dict__") {
    if (!value.is(Tag::Dict) || !identical(value, given)) unsupported("assigning `__dict__`");
  } else if (has_items_as_attributes(s, value)) {
    return given.is_unbound() ? delete_item(s, value, Value(name))
                              : set_item(s, value, Value(name), given);
  }
  if (value.form() != nullptr && value.is(Tag::Object)) {
    if (given.is_unbound()) {
      unsupported("deleting an attribute of an object that is made at run time");
    }
    const Packed packed = box(s, given);
    Container& container = FormTable::resolve(value.form()->container);
    s.world.forms.put(container, container.fields[name], packed.forms);
    s.emit("setfield", {operand_of(value), Value(name), packed.operand}, ir::Type::Boxed);
    return;
  }
  if (Object* type = value.object();
      type != nullptr &&
      (type->is(Kind::Class) || (type->is(Kind::Function) && s.constructing())) &&
      name == "__name__" && given.known()) {
    type->name = str(*given.known());
    return;
  }
  Object* table = attributes_of(s, value);
  if (given.is_unbound() && read_entry(s, table, name).is_unbound()) {
    no_such_attribute(s, value, name);
  }
  write_entry(s, table, name, given);
}

Object* attributes_of(Specialiser& s, const Abstract& value) {
  if (Object* table = table_of(value)) return table;
  if (value.form() != nullptr && value.is(Tag::Object)) {
    unsupported("`__dict__` of an object that is made at run time");
  }
  TensorObject* tensor = value.tensor();
  if (tensor == nullptr && !is_function(value)) {
    fail("AttributeError", "'{}' object takes no attributes", type_name(s, value));
  }
  // Few of them ever get an attribute, so the table is made late, but as old as its owner.
  Object table = *make_table(s);
  table.generation = tensor != nullptr ? tensor->generation : value.object()->generation;
  table.born = std::max(0, tensor != nullptr ? tensor->born : value.object()->born);
  Object* made =
      &(s.is_lasting(table) ? s.world.arenas.front() : s.arena).emplace_back(std::move(table));
  return (tensor != nullptr ? tensor->attributes : value.object()->attributes) = made;
}

Abstract bind_member(Specialiser& s, const Abstract& member, const std::string& name,
                     const Abstract& receiver, Object* type) {
  if (is_function(member)) {
    if (name == "__init_subclass__" || name.starts_with("__class_")) {
      return make_method(s, member, type);
    }
    return receiver.is_unbound() || name == "__new__" ? member : make_method(s, member, receiver);
  }
  const Abstract getter = descriptor_method(s, member, "__get__");
  if (getter.is_unbound()) return member;
  return call(s, getter, {{member, receiver.is_unbound() ? none() : receiver, type}});
}

void no_such_attribute(Specialiser& s, const Abstract& value, const std::string& name) {
  const bool is_class = value.object() != nullptr && value.object()->is(Kind::Class);
  const Object* type = is_class ? value.object() : class_of(s, value);
  std::vector<const Object*> tables{table_of(value)};
  for (const Object* ancestor : type->linearisation) tables.push_back(ancestor->attributes);
  fail("AttributeError", "{} has no attribute '{}'{}",
       is_class ? fmt::format("type object '{}'", type->name)
                : fmt::format("'{}' object", type->name),
       name, suggestion(name, tables));
}

Abstract make_method(Specialiser& s, const Abstract& function, const Abstract& receiver) {
  Object* method = s.allocate(Kind::Method);
  method->function = function;
  method->receiver = receiver;
  return method;
}

std::string suggestion(const std::string& name, const std::vector<const Object*>& tables) {
  std::string best;
  int least = static_cast<int>(name.size() + 1) / 3 + 1;
  for (const Object* table : tables) {
    if (table == nullptr) continue;
    for (const Abstract& key : table->contents.keys) {
      const std::string& other = key.get_if<Value>()->as_str();
      if (other.starts_with('_') != name.starts_with('_') || other == name) continue;
      if (const int distance = edit_distance(name, other); distance < least) {
        least = distance;
        best = other;
      }
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace braze::specialise
