#include "passes/specialise/intrinsics.h"

#include <algorithm>

#include "passes/specialise/attributes.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/generators.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/live_intrinsics.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/open_tuples.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/shortcuts.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;
using enum Intrinsic::Takes;
using Values = const Abstracts&;

constexpr int kAny = 1000;

Abstract make_static(Specialiser& s, Values a) {
  if (const Abstracts* items = static_items(s, a[0])) {
    for (const Abstract& item : Abstracts(*items)) make_static(s, {item});
  } else if (a[0].boxed() != nullptr || (is_scalar(a[0]) && !a[0].known())) {
    s.demand(a[0], "a dimension, count or flag");
  }
  return a[0];
}

Abstract is_static(Specialiser& s, Values a) {
  return Value(holder_of(s, a[0]).boxed() == nullptr &&
               (!is_scalar(a[0]) || a[0].known().has_value()));
}

Abstract is_known(Specialiser& s, Values a) {
  const std::optional<Value> answer = truth(s, a[0]).known();
  return Value(answer && answer->as_bool());
}

Abstract home_of(Specialiser& s, Values a) {
  const source::Loader::Exports& exports = s.world.loader.exports_of(str_argument(s, a[0]));
  const auto found = exports.find(str_argument(s, a[1]));
  return found == exports.end() ? Value() : Value(std::string(found->second));
}

Abstract exports_of(Specialiser& s, Values a) {
  Object* table = make_table(s);
  for (const auto& [name, module] : s.world.loader.exports_of(str_argument(s, a[0]))) {
    table->contents.set(std::string(name), Value(std::string(module)));
  }
  return table;
}

Abstract raise_unsupported(Specialiser& s, Values a) {
  const std::string what = a[0].known() ? str(*a[0].known()) : "this";
  const std::string hint =
      a.size() > 2 ? suggestion(what.substr(what.rfind('.') + 1), {a[2].object()}) : "";
  throw Error(Error::Kind::Unsupported, a.size() > 1 ? str_argument(s, a[1]) : "",
              what + " is not supported yet" + hint);
}

Abstract mark_operator(Specialiser& /*s*/, Values a) {
  if (a[0].object() != nullptr) a[0].object()->is_operator = true;
  return a[0];
}

Abstract new_tuple(Specialiser& s, Values a) {
  Object* type = class_argument(s, a[0]);
  const Abstract items = holder_of(s, a[1]);
  if (items.boxed() != nullptr && items.is(Tag::List)) return open_tuple(s, type, items);
  return tuple_of(sequence_argument(s, a[1]), type == builtin_class(s, "tuple") ? nullptr : type);
}

Abstract new_class(Specialiser& s, Values a) {
  if (!a[2].is(Tag::Dict) || a[2].object() == nullptr) {
    fail("TypeError", "a class needs a dict of its attributes");
  }
  Object* members = make_table(s);
  members->contents = contents_of(s, a[2].object());
  Object* type = make_class(s, str_argument(s, a[0]), sequence_argument(s, a[1]), members);
  if (type->is(Kind::Class)) announce_class(s, type, {});
  return type;
}

Abstract new_super(Specialiser& s, Values a) {
  Object* proxy = s.allocate(Kind::Super);
  proxy->function = class_argument(s, a[0]);
  proxy->receiver = a[1];
  return proxy;
}

Abstract test_class(Specialiser& s, Values a) {
  if (!a[1].is_uncertain()) return is_instance(s, a[0], class_argument(s, a[1]));
  const auto again = [](Specialiser& inner, const Abstracts& certain) {
    return test_class(inner, {certain[1], certain[0]});
  };
  return split(s, DispatchSite::Kind::General, "class test", {a[1], a[0]}, again,
               Forms::of(Tag::Bool));
}

Abstract identity_of(Specialiser& s, Values a) {
  if (Object* object = a[0].object()) {
    if (object->twins) escape(s, object);
    return Sym(object->id);
  }
  if ((a[0].tensor() != nullptr && a[0].tensor()->born == kMayHaveTwin) ||
      (a[0].boxed() != nullptr && !a[0].is(Tag::Str))) {
    return emit_unboxed(s, "id", {box(s, a[0]).operand}, Forms::of(Tag::Int));
  }
  const void* address =
      a[0].tensor() != nullptr ? static_cast<const void*>(a[0].tensor()) : a[0].tuple();
  if (address != nullptr) return Sym(reinterpret_cast<std::intptr_t>(address));

  if (!a[0].known()) unsupported("`id` of a value that is known only at run time");
  return compute(s, "hash", {a[0]});
}

/// The innermost frame of the user's code.
Frame& calling_frame(Specialiser& s) {
  const auto frame = std::find_if(s.frames.rbegin(), s.frames.rend(),
                                  [](const Frame* f) { return !f->is_prelude(); });
  if (frame == s.frames.rend()) {
    unsupported("looking at variables from code that is chosen at run time");
  }
  return **frame;
}

Abstract caller_locals(Specialiser& s, Values /*a*/) {
  Frame& frame = calling_frame(s);
  if (frame.class_table != nullptr) return frame.class_table;
  if (frame.code->name == "<module>") return frame.globals;
  const Abstracts& locals = (*(std::ranges::find(s.frames, &frame) + 1))->callers_locals;
  Abstract variables = make_dict(s);
  for (std::size_t slot = 0; slot < frame.code->parameters.size(); ++slot) {
    if (!locals[slot].is_unbound()) {
      set_item(s, variables, Value(frame.code->parameters[slot].name), locals[slot]);
    }
  }
  source::for_each_node(frame.code->body, [&](const source::Node& node) {
    if (node.op != source::Op::Store || node.name.starts_with('.') ||
        node.scope > source::Scope::Cell) {
      return;
    }
    const Abstract value = node.scope == source::Scope::Local
                               ? locals[node.index]
                               : read_cell(s, frame.cells[node.index]);
    if (!value.is_unbound()) set_item(s, variables, Value(node.name), value);
  });
  return variables;
}

bool is_older(const Specialiser& s, const Abstract& value) {
  if (const TupleObject* tuple = value.tuple()) {
    return std::ranges::all_of(tuple->items,
                               [&](const Abstract& item) { return is_older(s, item); });
  }
  if (const Object* object = value.object()) return object->generation == 0 && !object->state;
  return value.known().has_value();
}

Abstract call_in_construction(Specialiser& s, Values a) {
  const auto run = [&](Specialiser& inner) {
    return call(inner, a[0], {{a.begin() + 1, a.end()}});
  };
  const bool can = !s.constructing() && std::ranges::all_of(a, [&](const Abstract& value) {
    return is_older(s, value);
  });
  return can ? construct(s.world, run) : run(s);
}

Abstract subclasses_of(Specialiser& s, Values a) {
  const std::vector<Object*>& heirs = class_argument(s, a[0])->heirs;
  return make_list(s, {heirs.begin(), heirs.end()});
}

Abstract parameters_of(Specialiser& s, Values a) {
  const Object* function = a[0].object();
  if (function == nullptr || !function->is(Kind::Function)) {
    unsupported("the signature of a '{}'", type_name(s, a[0]));
  }
  Abstracts parameters;
  for (const source::Parameter& parameter : function->code->parameters) {
    const int fallback = parameter.default_index;
    parameters.push_back(
        tuple_of({Value(parameter.name), Sym(static_cast<int>(parameter.kind)),
                  tuple_of(fallback < 0 ? Abstracts() : Abstracts{function->defaults[fallback]})}));
  }
  return tuple_of(std::move(parameters));
}

template <Sym (*Pick)(const Sym&, const Sym&), bool kIsMin>
Abstract pick_int(Specialiser& s, Values a) {
  const Sym x = to_int(s, a[0]);
  const Sym y = to_int(s, a[1]);
  if (const auto ordered = compare(s, Operation::Le, x, y).known()) {
    return ordered->as_bool() == kIsMin ? x : y;
  }
  if (const auto ordered = compare(s, Operation::Le, y, x).known()) {
    return ordered->as_bool() == kIsMin ? y : x;
  }
  return bounded(s, Pick(x, y));
}

/// Adapts a function that only has an effect.
template <auto Function>
Abstract effect(Specialiser& s, Values a) {
  if constexpr (std::is_invocable_v<decltype(Function), Specialiser&, Abstract, Abstract>) {
    Function(s, a[0], a[1]);
  } else {
    Function(s, a[0], a[1], a[2]);
  }
  return none();
}

Abstract write_attribute(Specialiser& s, Values a) {
  store_attribute(s, a[0], str_argument(s, a[1]), a.size() > 2 ? a[2] : Abstract());
  return none();
}

constexpr Intrinsic kIntrinsics[] = {
    {"known", 1, 1, Anything, is_known},
    {"static", 1, 1, Anything, make_static},
    {"is_static", 1, 1, Anything, is_static},
    {"select", 3, 3, Anything,
     [](Specialiser& s, Values a) { return select(s, truth(s, a[0]), a[1], a[2]); }},
    {"unsupported", 1, 3, Anything, raise_unsupported},
    {"as_operator", 1, 1, Anything, mark_operator},
    {"runtime", 1, kAny, Anything,
     [](Specialiser& s, Values a) {
       return compute(s, str_argument(s, a[0]), {a.begin() + 1, a.end()});
     }},
    {"with_known_type", 2, kAny, KnownFirst,
     [](Specialiser& s, Values a) {
       Abstracts arguments = a;
       arguments.erase(arguments.begin() + 1);
       return call(s, a[1], {std::move(arguments)});
     }},
    {"resume", 5, 5, Anything, resume_generator},
    {"allocate", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) { return allocate_instance(s, class_argument(s, a[0])); }},
    {"make_tuple", 2, 2, KnownKey, new_tuple},
    {"make_class", 3, 3, KnownKey, new_class},
    {"make_method", 2, 2, KnownFirst,
     [](Specialiser& s, Values a) { return make_method(s, a[0], a[1]); }},
    {"make_super", 2, 2, KnownFirst, new_super},
    {"class_of", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) -> Abstract { return class_of(s, a[0]); }},
    {"is_instance", 2, 2, Anything, test_class},
    {"lookup", 2, 2, KnownKey,
     [](Specialiser& s, Values a) {
       return if_bound(s, find_in_class(s, class_argument(s, a[0]), str_argument(s, a[1])), none);
     }},
    {"identity_of", 1, 1, KnownFirst, identity_of},
    {"attributes_of", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) -> Abstract { return attributes_of(s, a[0]); }},
    {"get_attribute", 2, 2, KnownKey,
     [](Specialiser& s, Values a) { return get_attribute(s, a[0], str_argument(s, a[1])); }},
    {"plain_attribute", 2, 2, KnownKey,
     [](Specialiser& s, Values a) { return plain_attribute(s, a[0], str_argument(s, a[1])); }},
    {"no_attribute", 2, 2, KnownKey,
     [](Specialiser& s, Values a) -> Abstract {
       no_such_attribute(s, a[0], str_argument(s, a[1]));
     }},
    {"set_attribute", 3, 3, KnownKey, write_attribute},
    {"delete_attribute", 2, 2, KnownKey, write_attribute},
    {"import_module", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) -> Abstract { return import_module(s, str_argument(s, a[0])); }},
    {"home_of", 2, 2, KnownKey, home_of},
    {"exports_of", 1, 1, KnownFirst, exports_of},
    {"is_imported", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) -> Abstract {
       return Value(s.world.modules.contains(str_argument(s, a[0])));
     }},
    {"casting", 0, 0, Anything,
     [](Specialiser& s, Values) -> Abstract { return Value(s.path.casting); }},
    {"set_casting", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) {
       s.path.casting = str_argument(s, a[0]);
       return none();
     }},
    {"caller_globals", 0, 0, Anything,
     [](Specialiser& s, Values) -> Abstract { return calling_frame(s).globals; }},
    {"construct", 1, kAny, Anything, call_in_construction},
    {"caller_locals", 0, 0, Anything, caller_locals},
    {"subclasses_of", 1, 1, KnownFirst, subclasses_of},
    {"parameters_of", 1, 1, KnownFirst, parameters_of},
    {"length", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) -> Abstract { return length(s, a[0]); }},
    {"get_item", 2, 2, KnownKey, [](Specialiser& s, Values a) { return get_item(s, a[0], a[1]); }},
    {"set_item", 3, 3, KnownKey, effect<set_item>},
    {"delete_item", 2, 2, KnownKey, effect<delete_item>},
    {"append", 2, 2, KnownFirst, effect<append>},
    {"insert", 3, 3, KnownKey, effect<insert>},
    {"has_key", 2, 2, KnownKey, [](Specialiser& s, Values a) { return has_key(s, a[0], a[1]); }},
    {"keys_of", 1, 1, KnownFirst, [](Specialiser& s, Values a) { return keys_of(s, a[0]); }},
    {"zipped", 1, 1, KnownFirst,
     [](Specialiser& s, Values a) { return zipped(s, a[0]).value_or(none()); }},
    {"int_min", 2, 2, Anything, pick_int<ir::min, true>},
    {"int_max", 2, 2, Anything, pick_int<ir::max, false>},
};

}  // namespace

void define_intrinsics(Specialiser& s, Object* table) {
  table->contents.set("is_for_gpu", Value(false));
  for (const std::span<const Intrinsic> group :
       {std::span<const Intrinsic>(kIntrinsics), view_intrinsics(), tensor_intrinsics(),
        live_intrinsics()}) {
    for (const Intrinsic& intrinsic : group) {
      Object* function = s.allocate(Kind::Intrinsic);
      function->name = intrinsic.name;
      function->intrinsic = &intrinsic;
      table->contents.set(function->name, function);
    }
  }
}

Value static_argument(Specialiser& s, const Abstract& value) {
  if (std::optional<Value> known = make_static(s, {value}).known()) return *known;
  fail("TypeError", "expected a number, a str or a dtype, but got '{}'", type_name(s, value));
}

std::string str_argument(Specialiser& s, const Abstract& value) {
  if (value.is(Tag::Str) && !value.known()) s.demand(value, "a name");
  return static_argument(s, value).as_str();
}

Object* class_argument(Specialiser& s, const Abstract& value) {
  if (value.is_uncertain()) s.demand(value, "a class");
  Object* type = value.object();
  if (type != nullptr && type->is(Kind::Class)) return type;
  fail("TypeError", "expected a class, but got '{}'", type_name(s, value));
}

Abstracts sequence_argument(Specialiser& s, const Abstract& value) {
  if (const Abstracts* items = static_items(s, value)) return *items;
  if (value.is(Tag::List) || value.is_uncertain()) s.demand(value, "the length of a list");
  fail("TypeError", "expected a list or a tuple, but got '{}'", type_name(s, value));
}

}  // namespace braze::specialise
