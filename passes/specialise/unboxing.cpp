// From the runtime's values to abstract ones: the other half of boxing.h.
#include "passes/specialise/attributes.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensors.h"
#include "runtime/builtins.h"

#include <algorithm>

namespace braze::specialise {
namespace {

ir::Type type_of(const Forms& forms) {
  if (forms.options.size() != 1) return ir::Type::Boxed;
  switch (forms.options[0].tag) {
    case Tag::Bool: return ir::Type::Bool;
    case Tag::Int: return ir::Type::Int;
    case Tag::Float: return ir::Type::Float;
    default: return ir::Type::Boxed;
  }
}

Abstract unbox_tensor(Specialiser& s, const ir::Operand& operand, const Form& form) {
  const auto measure = [&](const char* builtin, std::vector<ir::Operand> inputs,
                           ir::Interval range) {
    if (range.low == range.high) return Sym(range.low);
    return s.emit(builtin, std::move(inputs), ir::Type::Int, range)->symbol;
  };
  Syms sizes;
  for (int dim = 0; dim < std::ssize(form.sizes); ++dim) {
    sizes.push_back(measure("tensor.size", {operand, Sym(dim)}, form.sizes[dim]));
  }
  ir::Layout layout = ir::Layout::contiguous(std::move(sizes));
  for (int dim = 0; !form.contiguous && dim < layout.rank(); ++dim) {
    layout.strides[dim] = measure("tensor.stride", {operand, Sym(dim)}, {0, ir::kMaxSize});
  }
  layout.offset = measure("tensor.offset", {operand}, {0, ir::kMaxSize});
  TensorRef tensor = tensor_in(s, operand, form.dtype, std::move(layout));
  tensor->signs = form.signs;
  tensor->born = kMayHaveTwin;
  return tensor;
}

/// On arguments of the types that the prelude gives it.
bool may_raise(const runtime::Builtin& builtin) {
  static constexpr std::string_view kSafe[] = {"print",    "slice",     "format",        "join",
                                               "contains", "str.split", "str.characters"};
  return builtin.effect != runtime::Builtin::Effect::None &&
         std::ranges::count(kSafe, builtin.name) == 0;
}

Forms result_of(Specialiser& s, const runtime::Builtin& builtin) {
  if (!builtin.result) return Forms::anything();
  if (*builtin.result <= Tag::Str || *builtin.result == Tag::Complex)
    return Forms::of(*builtin.result);
  const bool splits = *builtin.result == Tag::List && builtin.name.starts_with("str.");
  return splits ? new_list_of(s, Forms::of(Tag::Str)) : Forms::anything();
}

}  // namespace

Abstract unbox(Specialiser& s, const ir::Operand& operand, const Forms& forms) {
  if (forms.any || forms.options.size() > 1) {
    const Sym key =
        s.emit("type_key", {operand}, ir::Type::Int, {0, std::int64_t{1} << 60})->symbol;
    return std::make_shared<const Boxed>(Boxed{operand, forms, key});
  }
  if (forms.options.empty()) fail("RuntimeError", "a value was read before any was stored");
  const Form& form = forms.options.front();
  if (form.tag == Tag::Int && form.range.low == form.range.high) return Sym(form.range.low);
  if (const ir::Type type = type_of(forms); type != ir::Type::Boxed) {
    return scalar_in(s.emit("identity", {operand}, type, form.range));
  }
  switch (form.tag) {
    case Tag::None: return none();
    case Tag::DType: return Value(form.dtype);
    case Tag::Tensor: return unbox_tensor(s, operand, form);
    case Tag::Tuple: {
      Abstracts items;
      for (int i = 0; i < std::ssize(form.items); ++i) {
        items.push_back(emit_unboxed(s, "item_at", {operand, Sym(i)}, form.items[i]));
      }
      return record_of(s, form.object, std::move(items));
    }
    default:
      if (form.tag == Tag::Object && form.container == nullptr) {
        return form.object == &s.world.unbound ? Abstract() : form.object;
      }
      return std::make_shared<const Boxed>(Boxed{operand, forms});
  }
}

Abstract record_of(Specialiser& s, Object* type, Abstracts items) {
  if (type == nullptr || type->is(Object::Kind::Class)) return tuple_of(std::move(items), type);
  if (type->is(Object::Kind::Method)) return make_method(s, items[0], items[1]);
  Object* function = make_function(s, type->code, type->globals);
  function->is_operator = type->is_operator;
  function->born = kMayHaveTwin;
  if (items[0].tuple() == nullptr) unsupported("a closure whose defaults are nested this deeply");
  function->defaults = items[0].tuple()->items;
  for (std::size_t i = 1; i < items.size(); ++i) {
    // None stands for a cell that holds the function itself.
    if (items[i].is_uncertain()) {
      s.fail_if(compare(s, Operation::Eq, items[i].boxed()->key, runtime::type_key(Tag::None)), [] {
        unsupported("a choice among recursive closures of which some were renamed");
      });
    }
    function->cells.push_back(items[i].is(Tag::None) ? make_list(s, {function}) : items[i]);
  }
  return function;
}

Abstract emit_unboxed(Specialiser& s, const std::string& builtin, std::vector<ir::Operand> inputs,
                      const Forms& result) {
  const ir::Type type = type_of(result);
  if (type == ir::Type::Boxed) return unbox(s, s.emit(builtin, std::move(inputs), type), result);
  const ir::Interval range = result.options[0].range;
  ir::Var* output = s.emit(builtin, std::move(inputs), type, range);
  return range.low == range.high ? Sym(range.low) : scalar_in(output);
}

std::optional<Value> to_value(Specialiser& s, const Abstract& value) {
  if (std::optional<Value> known = value.known()) return known;
  if (value.tensor() != nullptr && s.constructing()) return evaluate(s, {value.tensor()}).front();
  Object* object = value.object();
  const bool is_container =
      object != nullptr && !value.is(Tag::Object) && holder_of(s, value).boxed() == nullptr;
  if (value.tuple() == nullptr && !is_container) return std::nullopt;
  List items;
  for (const Abstract& item : is_container ? contents_of(s, object).items : value.tuple()->items) {
    std::optional<Value> known =
        item.object() == object && is_container ? std::nullopt : to_value(s, item);
    if (!known) return std::nullopt;
    items.push_back(std::move(*known));
  }
  if (const TupleObject* tuple = value.tuple()) {
    return Tuple{std::move(items), tuple->type != nullptr ? class_info(s, tuple->type) : nullptr};
  }
  if (value.is(Tag::List)) return items;
  Dict dict;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::optional<Value> key = to_value(s, contents_of(s, object).keys[i]);
    if (!key) return std::nullopt;
    dict.set(*key, std::move(items[i]));
  }
  return dict;
}

Abstract from_value(Specialiser& s, const Value& value) {
  if (value.is(Tag::Tensor)) return constant_tensor(s, value.as_tensor());
  if (value.is(Tag::Dict)) {
    Abstract dict = make_dict(s);
    for (const auto& [key, item] : value.as_dict().items()) {
      set_item(s, dict, from_value(s, key), from_value(s, item));
    }
    return dict;
  }
  if (!value.is(Tag::List) && !value.is(Tag::Tuple)) return value;
  Abstracts items;
  for (const Value& item : value.is(Tag::List) ? value.as_list() : value.as_tuple().items) {
    items.push_back(from_value(s, item));
  }
  return value.is(Tag::List) ? make_list(s, std::move(items)) : tuple_of(std::move(items));
}

Abstract compute(Specialiser& s, const std::string& builtin, const Abstracts& arguments,
                 const std::optional<Forms>& result) {
  const runtime::Builtin* found = runtime::find_builtin(builtin);
  if (found == nullptr) unsupported("'{}'", builtin);
  const bool acts_on_context = builtin == "print" || builtin.starts_with("random.");
  if (s.constructing() || !acts_on_context) {
    List values;
    for (const Abstract& argument : arguments) {
      std::optional<Value> value = to_value(s, argument);
      if (!value) break;
      values.push_back(std::move(*value));
    }
    if (values.size() == arguments.size()) {
      return from_value(s, found->call(s.world.context, values));
    }
    if (s.constructing()) unsupported("'{}' of such an object", builtin);
  }
  if (may_raise(*found)) forbid_handlers(s);
  std::vector<ir::Operand> operands;
  operands.reserve(arguments.size());
  for (const Abstract& argument : arguments) operands.push_back(snapshot(s, argument).operand);
  return emit_unboxed(s, builtin, std::move(operands), result ? *result : result_of(s, *found));
}

}  // namespace braze::specialise
