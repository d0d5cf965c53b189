#include "passes/specialise/classes.h"

#include <algorithm>

#include "passes/specialise/attributes.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/scalars.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

Object* class_of_tag(Specialiser& s, Tag tag) {
  static constexpr std::string_view kNames[] = {"NoneType", "bool",   "int",   "float", "str",
                                                "dtype",    "Tensor", "tuple", "list",  "dict"};
  return builtin_class(s, tag == Tag::Complex ? "complex" : kNames[static_cast<int>(tag)]);
}

Object* class_of_form(Specialiser& s, const Form& form) {
  if (form.tag == Tag::Object && form.container == nullptr) return class_of(s, form.object);
  if (form.object == nullptr) return class_of_tag(s, form.tag);
  return form.object->is(Kind::Class) ? form.object : class_of(s, form.object);
}

bool is_kind_of(Specialiser& s, const Object* type, const Object* ancestor) {
  // They are tuples only so that they are immutable.
  if (ancestor == builtin_class(s, "tuple") &&
      (type == builtin_class(s, "range") || type == builtin_class(s, "slice"))) {
    return false;
  }
  return derives_from(type, ancestor);
}

/// C3: every class comes before its ancestors, and bases keep their order.
std::vector<Object*> linearise(Object* type, const std::vector<Object*>& bases) {
  std::vector<std::vector<Object*>> pending;
  pending.reserve(bases.size() + 1);
  for (const Object* base : bases) pending.push_back(base->linearisation);
  pending.push_back(bases);
  std::vector<Object*> order{type};
  while (std::erase_if(pending, [](const auto& list) { return list.empty(); }), !pending.empty()) {
    const auto next = std::ranges::find_if(pending, [&](const auto& candidate) {
      return std::ranges::none_of(pending, [&](const auto& list) {
        return std::find(list.begin() + 1, list.end(), candidate.front()) != list.end();
      });
    });
    if (next == pending.end()) {
      fail("TypeError", "the bases of '{}' have no consistent order", type->name);
    }
    order.push_back(next->front());
    for (auto& list : pending) std::erase(list, order.back());
  }
  return order;
}

}  // namespace

Object* builtin_class(Specialiser& s, std::string_view name) {
  if (const auto found = s.world.classes.find(name); found != s.world.classes.end()) {
    return found->second;
  }
  const bool is_torchs = name == "Tensor" || name == "dtype";
  const Object* table = is_torchs ? import_module(s, "torch")->attributes : s.world.builtins;
  const Abstract* type = table->contents.find(std::string(name));
  if (type != nullptr) return s.world.classes[name] = type->object();
  // The module that defines it is still running.
  for (const auto& [module_name, module] : s.world.modules) {
    if (!module_name.starts_with(is_torchs ? "torch." : "builtins.")) continue;
    type = module->attributes->contents.find(std::string(name));
    if (type != nullptr && type->object() != nullptr && type->object()->is(Kind::Class)) {
      return type->object();
    }
  }
  return &s.world.unbound;
}

Object* class_of(Specialiser& s, const Abstract& value) {
  if (const Object* object = value.object()) {
    if (object->type != nullptr) return object->type;
    switch (object->kind) {
      case Kind::Class: return builtin_class(s, "type");
      case Kind::Module: return builtin_class(s, "module");
      case Kind::Function:
      case Kind::Intrinsic: return builtin_class(s, "function");
      case Kind::Method: return builtin_class(s, "method");
      case Kind::Missing: use_missing(*object);
      case Kind::Instance:
      case Kind::Super: return builtin_class(s, "object");
      default: break;
    }
  }
  if (const TensorObject* tensor = value.tensor(); tensor != nullptr && tensor->type != nullptr) {
    return tensor->type;
  }
  if (const TupleObject* tuple = value.tuple(); tuple != nullptr && tuple->type != nullptr) {
    return tuple->type;
  }
  if (const Form* form = value.form()) return class_of_form(s, *form);
  if (value.is_unbound()) fail("UnboundLocalError", "a value is used before it is set");
  return class_of_tag(s, value.tag().value());
}

std::string type_name(Specialiser& s, const Abstract& value) {
  return value.is_uncertain() ? "object" : class_of(s, value)->name;
}

void refuse_stand_in(Specialiser& s, const Abstract& value) {
  if (const auto what = find_in_class(s, class_of(s, value), "_stands_for").known()) {
    unsupported("this operation on {}", str(*what));
  }
}

bool derives_from(const Object* type, const Object* ancestor) {
  return std::ranges::find(type->linearisation, ancestor) != type->linearisation.end();
}

Abstract is_instance(Specialiser& s, const Abstract& value, Object* type) {
  if (!value.is_uncertain()) return Value(is_kind_of(s, class_of(s, value), type));
  const Boxed& boxed = *value.boxed();
  if (boxed.forms.any) {
    const auto test = [](Specialiser& inner, Abstracts values) {
      return is_instance(inner, values[0], values[1].object());
    };
    return dispatch(s, DispatchSite::Kind::General, "isinstance", {value, type}, test,
                    Forms::of(Tag::Bool));
  }
  // Either way round, so that both branches learn which forms are left.
  Abstract matches = Value(false);
  Abstract differs = Value(false);
  for (const Form& form : boxed.forms.options) {
    Abstract& side = is_kind_of(s, class_of_form(s, form), type) ? matches : differs;
    side = scalar_binary(s, Operation::Or, side, compare(s, Operation::Eq, boxed.key, form.key));
  }
  if (differs.known()) return negate(s, differs);
  if (matches.known() || !matches.get_if<Flag>()->implied || differs.get_if<Flag>()->implied) {
    return matches;
  }
  return negate(s, differs);
}

Abstract find_in_class(Specialiser& s, const Object* type, const std::string& name,
                       const Object* after) {
  auto ancestor = type->linearisation.begin();
  if (after != nullptr) {
    ancestor = std::ranges::find(type->linearisation, after);
    if (ancestor == type->linearisation.end()) {
      fail("TypeError", "super(): '{}' does not derive from '{}'", type->name, after->name);
    }
    ++ancestor;
  }
  for (; ancestor != type->linearisation.end(); ++ancestor) {
    Abstract found = read_entry(s, (*ancestor)->attributes, name);
    if (!found.is_unbound()) return found;
  }
  return {};
}

Object* make_class(Specialiser& s, std::string name, const Abstracts& bases, Object* attributes) {
  Object* type = s.allocate(Kind::Class);
  type->name = std::move(name);
  type->attributes = attributes;
  std::vector<Object*> parents;
  for (Abstract base : bases) {
    // `Generic[T]` names the class to derive from.
    if (base.object() != nullptr && base.object()->is(Kind::Instance)) {
      base = get_attribute(s, base, "__origin__");
    }
    Object* parent = base.object();
    if (parent != nullptr && parent->is(Kind::Missing)) return parent;
    if (parent == nullptr || !parent->is(Kind::Class)) {
      fail("TypeError", "the bases of '{}' must be classes", type->name);
    }
    parents.push_back(parent);
  }
  if (Object* root = builtin_class(s, "object"); parents.empty() && root->is(Kind::Class)) {
    parents.push_back(root);
  }
  type->linearisation = linearise(type, parents);
  for (Object* parent : parents) {
    if (s.constructing()) parent->heirs.push_back(type);
  }
  type->bases = std::move(parents);
  return type;
}

void announce_class(Specialiser& s, Object* type, Arguments keywords) {
  const Contents members = contents_of(s, type->attributes);
  for (std::size_t i = 0; i < members.items.size(); ++i) {
    const Object* member = members.items[i].object();
    if (member != nullptr && member->is(Kind::Instance) &&
        !find_in_class(s, member->type, "__set_name__").is_unbound()) {
      call_method(s, members.items[i], "__set_name__", {type, members.keys[i]});
    }
  }
  const Abstract hook = find_in_class(s, type, "__init_subclass__", type);
  if (hook.object() == nullptr) return;
  // For the prelude's classes, they would go to a metaclass that Python has.
  if (hook.object()->code && hook.object()->code->range.file->is_prelude) keywords = {};
  call(s, bind_member(s, hook, "__init_subclass__", {}, type), std::move(keywords));
}

Abstract allocate_instance(Specialiser& s, Object* type) {
  Object* list = builtin_class(s, "list");
  Object* dict = builtin_class(s, "dict");
  if (derives_from(type, list)) return make_list(s, {}, type == list ? nullptr : type);
  if (derives_from(type, dict)) return make_dict(s, type == dict ? nullptr : type);
  return make_instance(s, type);
}

Abstract instantiate(Specialiser& s, Object* type, const Arguments& arguments) {
  const auto with_first = [&](const Abstract& first) {
    Arguments all = arguments;
    all.positional.insert(all.positional.begin(), first);
    return all;
  };
  const Abstract construct = bind_member(s, find_in_class(s, type, "__new__"), "__new__", {}, type);
  Abstract made = call(s, construct, with_first(type));
  const bool has_state = made.is(Tag::Object) || made.is(Tag::List) || made.is(Tag::Dict) ||
                         made.is(Tag::Tensor) || (made.tuple() && made.tuple()->type);
  if (has_state && type != builtin_class(s, "type") && derives_from(class_of(s, made), type)) {
    const Abstract initialise = find_in_class(s, class_of(s, made), "__init__");
    if (!initialise.is_unbound()) call(s, initialise, with_first(made));
  }
  return made;
}

}  // namespace braze::specialise
