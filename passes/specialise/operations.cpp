#include "passes/specialise/operations.h"

#include <algorithm>

#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/interpreter.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/shortcuts.h"

namespace braze::specialise {
namespace {

using SiteKind = DispatchSite::Kind;

Forms lengths() {
  Forms forms = Forms::of(Tag::Int);
  forms.options[0].range = {0, ir::kMaxSize};
  return forms;
}

/// Whether two objects may stand for one tensor. The runtime then compares their views.
bool may_be_one(const Specialiser& s, const TensorObject& a, const TensorObject& b) {
  const auto is_new = [&](const TensorObject& tensor) {
    return !tensor.storage->shared && !tensor.storage->constant &&
           tensor.storage->buffer->block == s.path.block;
  };
  return (a.born == kMayHaveTwin || b.born == kMayHaveTwin) && !is_new(a) && !is_new(b) &&
         a.layout.rank() == b.layout.rank();
}

/// Whether the program's caller may have passed one tensor as both. The prelude asks only to take a
/// shorter way.
bool may_be_passed_twice(const Specialiser& s, const TensorObject& a, const TensorObject& b) {
  const auto is_passed = [&](const TensorObject& tensor) {
    const ir::Node* source = tensor.storage->constant ? nullptr : tensor.storage->buffer->producer;
    const auto* boxed = source != nullptr && source->op == ir::Op::Builtin
                            ? std::get_if<ir::Var*>(source->inputs.data())
                            : nullptr;
    return boxed != nullptr && (*boxed)->block == &s.graph.entry();
  };
  return !s.frames.empty() && !s.frame().is_prelude() && a.storage != b.storage &&
         a.layout.rank() == b.layout.rank() && is_passed(a) && is_passed(b);
}

bool is_passed_container(const Specialiser& s, const Object* object) {
  return object != nullptr && object->kind <= Object::Kind::Dict && !s.is_lasting(*object) &&
         object->site == kArgumentSite;
}

Abstract same_object(Specialiser& s, const Abstract& a, const Abstract& b) {
  if (identical(a, b)) return Value(true);
  if (b.is_uncertain() && !a.is_uncertain()) return same_object(s, b, a);
  const auto at_run_time = [&] {
    return emit_unboxed(s, "is", {box(s, a).operand, box(s, b).operand}, Forms::of(Tag::Bool));
  };
  if (a.is_uncertain()) {
    if (b.object() != nullptr && b.object()->twins) escape(s, b.object());
    // A virtual object has never reached the runtime.
    if (b.object() != nullptr && !s.is_lasting(*b.object()) &&
        b.object()->kind <= Object::Kind::Instance) {
      return Value(false);
    }
    if (!b.is(Tag::None) && !b.is(Tag::DType) &&
        !(b.object() != nullptr && b.is(Tag::Object) && s.is_lasting(*b.object()))) {
      return at_run_time();
    }
    const std::int64_t key = box(s, b).forms.options[0].key;
    const Forms& forms = a.boxed()->forms;
    if (!forms.any && std::ranges::count(forms.options, key, &Form::key) == 0) return Value(false);
    return compare(s, Operation::Eq, a.boxed()->key, key);
  }
  if (a.tag() != b.tag()) return Value(false);
  if (is_scalar(a)) return scalar_binary(s, Operation::Eq, a, b);
  if (a.boxed() != nullptr && b.boxed() != nullptr) return at_run_time();
  for (const Abstract* side : {&a, &b}) {
    if (side->object() != nullptr && side->object()->twins) escape(s, side->object());
    if (side->object() != nullptr && side->object()->born == kMayHaveTwin &&
        b.object() != nullptr && a.object()->code == b.object()->code) {
      unsupported("the identity of a closure that is chosen at run time");
    }
  }
  if (is_passed_container(s, a.object()) && is_passed_container(s, b.object()))
    escape(s, a.object());
  if (a.tensor() != nullptr && (may_be_one(s, *a.tensor(), *b.tensor()) ||
                                may_be_passed_twice(s, *a.tensor(), *b.tensor()))) {
    return at_run_time();
  }
  return Value(false);
}

Operation mirrored(Operation operation) {
  switch (operation) {
    case Operation::Lt: return Operation::Gt;
    case Operation::Le: return Operation::Ge;
    case Operation::Gt: return Operation::Lt;
    case Operation::Ge: return Operation::Le;
    default: return operation;
  }
}

/// Whether the runtime can show the value, as it has no methods of its own to call.
bool shows_natively(const Abstract& value) {
  const auto is_plain = [](Tag tag) { return tag <= Tag::Tensor || tag == Tag::Complex; };
  if (value.is_uncertain()) {
    const Forms& forms = value.boxed()->forms;
    return !forms.any && std::ranges::all_of(forms.options, is_plain, &Form::tag);
  }
  const TupleObject* tuple = value.tuple();
  if (tuple == nullptr) return is_plain(value.tag().value_or(Tag::None));
  return tuple->type == nullptr && std::ranges::all_of(tuple->items, shows_natively);
}

std::optional<Abstract> native_binary(Specialiser& s, Operation operation, const Abstract& a,
                                      const Abstract& b, bool in_place) {
  if (is_scalar(a) && is_scalar(b)) return scalar_binary(s, operation, a, b);
  if (operation == Operation::Mod && a.is(Tag::Str)) {
    return shows_natively(b) ? compute(s, "mod", {a, b}, Forms::of(Tag::Str))
                             : call_method(s, a, "__mod__", {b});
  }
  return of_sequences(s, operation, a, b, in_place);
}

/// Whether `b`'s class derives from `a`'s and overrides the method, so that it is asked first.
bool overrides(Specialiser& s, const Abstract& b, const Abstract& a, const std::string& method) {
  if (!a.is(Tag::Object) && !a.is(Tag::Tensor)) return false;
  if (a.tag() != b.tag() || is_missing(a) || is_missing(b)) return false;
  const Object* parent = class_of(s, a);
  const Object* heir = class_of(s, b);
  return heir != parent && derives_from(heir, parent) &&
         !identical(find_in_class(s, heir, method), find_in_class(s, parent, method));
}

Abstract binary(Specialiser& s, Operation operation, const Abstract& a, const Abstract& b,
                bool in_place) {
  if (std::optional<Abstract> result = native_binary(s, operation, a, b, in_place)) return *result;
  // Annotations that are evaluated, such as `Alias = Array | None`.
  if (operation == Operation::Or && s.constructing() && (is_missing(a) || is_missing(b))) {
    return is_missing(a) ? a : b;
  }
  const std::string name = name_of(operation);
  const Abstract declined = load_builtin(s, "NotImplemented");
  Abstract result;
  const auto attempt = [&](const Abstract& receiver, const std::string& method,
                           const Abstract& other) {
    if (!is_scalar(receiver)) result = call_method(s, receiver, "__" + method + "__", {other});
    return !result.is_unbound() && !identical(result, declined);
  };
  const std::string reflected =
      operation >= Operation::Eq ? name_of(mirrored(operation)) : "r" + name;
  const bool reflects_first = overrides(s, b, a, "__" + reflected + "__");
  if ((in_place && attempt(a, "i" + name, b)) || (reflects_first && attempt(b, reflected, a)) ||
      attempt(a, name, b) || (!reflects_first && attempt(b, reflected, a))) {
    return result;
  }
  if (operation == Operation::Eq) return same_object(s, a, b);
  if (operation == Operation::Ne) return negate(s, truth(s, binary(s, Operation::Eq, a, b, false)));
  static constexpr const char* kSigns[] = {"+", "-", "*", "@",  "/",  "//", "%",  "**", "<<", ">>",
                                           "&", "|", "^", "==", "!=", "<",  "<=", ">",  ">="};
  fail("TypeError", "unsupported operand types for {}: '{}' and '{}'",
       kSigns[static_cast<int>(operation)], type_name(s, a), type_name(s, b));
}

/// Calls a method that the operation cannot do without.
Abstract through(Specialiser& s, const char* method, Abstracts values, const char* complaint) {
  const Abstract receiver = values.front();
  values.erase(values.begin());
  Abstract result = call_method(s, receiver, method, std::move(values));
  if (result.is_unbound()) fail("TypeError", "'{}' object {}", type_name(s, receiver), complaint);
  return result;
}

bool has_method(Specialiser& s, const Abstract& value, const std::string& name) {
  return !find_in_class(s, class_of(s, value), name).is_unbound();
}

Abstract sequence_of(Specialiser& s, const Abstract& value) {
  // Finding a character by its position takes a search.
  if (value.is(Tag::Str)) return compute(s, "str.characters", {value});
  if (is_plain_container(value)) return value.is(Tag::Dict) ? keys_of(s, value) : value;
  if (is_cursor(s, value)) return value;
  const Object* method = find_in_class(s, class_of(s, value), "__iter__").object();
  if (method == nullptr) {
    if (!has_method(s, value, "__getitem__")) {
      fail("TypeError", "'{}' object is not iterable", type_name(s, value));
    }
    if (has_method(s, value, "__len__")) return value;
    return call_helper(s, "_Cursor", {call_helper(s, "iter", {value})});
  }
  // The prelude's `__iter__` of a list or a tuple is itself a loop over it.
  if (!value.is(Tag::Object) && !value.is(Tag::Dict) && method->code &&
      method->code->range.file->is_prelude) {
    return value;
  }
  const Abstract iterator = refine(s, call_method(s, value, "__iter__", {}));
  if (iterator.is_uncertain()) return apply(s, Operation::Sequence, {iterator});
  if (iterator.is(Tag::Object) && has_method(s, iterator, "__next__")) {
    return call_helper(s, "_Cursor", {iterator});
  }
  return identical(iterator, value) ? value : apply(s, Operation::Sequence, {iterator});
}

Abstract walk_to(Specialiser& s, const Abstract& sequence, const Abstract& position) {
  if (is_range(s, sequence)) {
    const Abstracts& bounds = sequence.tuple()->items;
    const Sym start = to_int(s, bounds[0]);
    return scalar_binary(s, Operation::Add, start,
                         scalar_binary(s, Operation::Mul, position, to_int(s, bounds[2])));
  }
  if (sequence.is(Tag::Tensor) || sequence.is(Tag::Object) || is_view(s, sequence)) {
    return apply(s, Operation::GetItem, {sequence, position});
  }
  return item_at(s, sequence, *position.get_if<Sym>());
}

Abstract contains(Specialiser& s, const Abstract& container, const Abstract& item) {
  if (container.is(Tag::Str)) {
    if (!item.is_uncertain() && !item.is(Tag::Str)) {
      fail("TypeError", "'in <string>' requires string as left operand, not {}",
           type_name(s, item));
    }
    return compute(s, "contains", {container, item}, Forms::of(Tag::Bool));
  }
  if (std::optional<Abstract> found = is_among(s, item, container)) return *found;
  if (has_method(s, container, "__contains__")) {
    return truth(s, call_method(s, container, "__contains__", {item}));
  }
  return call_helper(s, "_iterates_over", {container, item});
}

/// How many of the operation's values it looks into.
std::size_t inspected(Operation operation) {
  if (operation == Operation::Is || operation == Operation::Not || operation >= Operation::Tuple) {
    return 0;
  }
  return operation == Operation::Append || operation == Operation::Contains ? 1 : 2;
}

Abstract join_texts(Specialiser& s, const Abstracts& values) {
  return compute(s, "join", values, Forms::of(Tag::Str));
}

}  // namespace

Abstract apply(Specialiser& s, Operation operation, Abstracts values, bool in_place) {
  if (any_uncertain(values, inspected(operation))) {
    const auto again = [=](Specialiser& inner, Abstracts certain) {
      return apply(inner, operation, std::move(certain), in_place);
    };
    const Forms result = operation == Operation::Len        ? lengths()
                         : operation == Operation::Contains ? Forms::of(Tag::Bool)
                                                            : Forms::anything();
    return split(s, SiteKind::General, fmt::format("{} {}", name_of(operation), in_place),
                 std::move(values), again, result);
  }
  // So that a survey looks into the body of a loop over it.
  if (operation >= Operation::Len && operation <= Operation::ItemAt && is_reported(values[0])) {
    return operation == Operation::Len ? Sym(1) : values[0];
  }
  if (operation <= Operation::Ge) return binary(s, operation, values[0], values[1], in_place);
  switch (operation) {
    case Operation::Is: return same_object(s, values[0], values[1]);
    case Operation::Contains: return contains(s, values[0], values[1]);
    case Operation::Not: return negate(s, truth(s, values[0]));
    case Operation::Len:
      if (is_plain_container(values[0])) return length(s, values[0]);
      if (std::optional<Abstract> count = length_of_range(s, values[0])) return *count;
      return through(s, "__len__", std::move(values), "has no len()");
    case Operation::Sequence: return sequence_of(s, values[0]);
    case Operation::ItemAt: return walk_to(s, values[0], values[1]);
    case Operation::GetItem:
      if (is_plain_container(values[0])) return get_item(s, values[0], values[1]);
      if (is_missing(values[0]) && s.constructing()) return values[0];
      return through(s, "__getitem__", std::move(values), "is not subscriptable");
    case Operation::SetItem:
      if (is_plain_container(values[0]) && (values[0].is(Tag::Dict) || values[1].is(Tag::Int))) {
        set_item(s, values[0], values[1], values[2]);
        return none();
      }
      return through(s, "__setitem__", std::move(values), "does not support item assignment");
    case Operation::DelItem:
      return through(s, "__delitem__", std::move(values), "does not support item deletion");
    case Operation::Append: append(s, values[0], values[1]); return none();
    case Operation::Tuple: return tuple_of(std::move(values));
    case Operation::List: return make_list(s, std::move(values));
    case Operation::Dict: {
      Abstract dict = make_dict(s);
      for (std::size_t i = 0; i < values.size(); i += 2) {
        apply(s, Operation::SetItem, {dict, values[i], values[i + 1]});
      }
      return dict;
    }
    case Operation::Join: return join_texts(s, values);
    default:
      if (is_scalar(values[0])) return scalar_unary(s, operation, values[0]);
      return through(s, fmt::format("__{}__", name_of(operation)).c_str(), std::move(values),
                     "does not support this unary operator");
  }
}

Abstract truth(Specialiser& s, const Abstract& value) {
  if (is_scalar(value)) return scalar_truth(s, value);
  if (value.is_uncertain()) {
    const auto again = [](Specialiser& inner, Abstracts certain) {
      return truth(inner, certain[0]);
    };
    return split(s, SiteKind::General, "truth", {value}, again, Forms::of(Tag::Bool));
  }
  if (is_reported(value)) {
    return s.constructing() ? Value(true) : scalar_in(s.graph.add_var(ir::Type::Bool));
  }
  if (is_plain_container(value)) return truth(s, length(s, value));
  if (value.object() != nullptr && value.object()->is(Object::Kind::Class)) return Value(true);
  Abstract answer = call_method(s, value, "__bool__", {});
  if (answer.is_unbound()) answer = call_method(s, value, "__len__", {});
  return answer.is_unbound() ? Value(true) : truth(s, answer);
}

bool is_range(Specialiser& s, const Abstract& sequence) {
  return sequence.tuple() != nullptr && sequence.tuple()->type == builtin_class(s, "range");
}

bool is_view(Specialiser& s, const Abstract& sequence) {
  const Object* type = sequence.tuple() != nullptr ? sequence.tuple()->type : nullptr;
  return type != nullptr && derives_from(type, builtin_class(s, "_View"));
}

bool is_cursor(Specialiser& s, const Abstract& sequence) {
  return sequence.is(Tag::Object) && class_of(s, sequence) == builtin_class(s, "_Cursor");
}

Sym to_int(Specialiser& s, const Abstract& value) {
  if (value.is(Tag::Int) || value.is(Tag::Bool)) return widen_to_int(s, value);
  if (value.is_uncertain()) {
    const auto again = [](Specialiser& inner, Abstracts certain) {
      return Abstract(to_int(inner, certain[0]));
    };
    return to_int(s, split(s, SiteKind::General, "index", {value}, again, Forms::of(Tag::Int)));
  }
  return to_int(s, through(s, "__index__", {value}, "cannot be interpreted as an integer"));
}

Abstract unpack(Specialiser& s, const Abstract& iterable, int count, int star) {
  if (iterable.tuple() != nullptr && std::ssize(iterable.tuple()->items) == count && star < 0 &&
      !is_range(s, iterable)) {
    return iterable;
  }
  Abstract sequence = apply(s, Operation::Sequence, {iterable});
  if (sequence.is_uncertain() || is_cursor(s, sequence)) {
    sequence = call_helper(s, "list", {sequence});
  }
  const Sym size = to_int(s, apply(s, Operation::Len, {sequence}));
  const auto complain = [&](const char* problem) {
    const Abstract message =
        join_texts(s, {Value(fmt::format("{} values to unpack (expected {}, got ", problem,
                                         star < 0 ? count : count - 1)),
                       compute(s, "str", {size}), Value(")")});
    raise_message(s, "ValueError", message);
  };
  s.fail_if(compare(s, Operation::Lt, size, star < 0 ? count : count - 1),
            [&] { complain("not enough"); });
  if (star < 0) s.fail_if(compare(s, Operation::Gt, size, count), [&] { complain("too many"); });
  Abstracts items;
  for (int i = 0; i < count; ++i) {
    if (i == star) {
      const Abstract middle = call_helper(s, "slice", {Sym(i), size - (count - 1 - i), none()});
      items.push_back(apply(s, Operation::GetItem, {call_helper(s, "list", {sequence}), middle}));
    } else {
      items.push_back(apply(s, Operation::ItemAt,
                            {sequence, star >= 0 && i > star ? size - (count - i) : Sym(i)}));
    }
  }
  return tuple_of(std::move(items));
}

}  // namespace braze::specialise
