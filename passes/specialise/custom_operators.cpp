#include "passes/specialise/custom_operators.h"

#include "passes/specialise/attributes.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/parameters.h"
#include "passes/specialise/tensors.h"
#include "runtime/host_call.h"

namespace braze::specialise {
namespace {

Abstract call_prelude(Specialiser& s, const std::string& function, Abstracts arguments) {
  return call(s, module_attribute(s, import_module(s, "torch.ops._custom"), function),
              {std::move(arguments)});
}

Abstract tensor_as_declared(Specialiser& s, ir::Var* result, const Abstracts& declared) {
  Syms sizes;
  for (const Abstract& size : std::span(declared).subspan(1)) {
    const Sym dim(std::ssize(sizes));
    sizes.push_back(
        size.is(Tag::None)
            ? s.emit("tensor.size", {result, dim}, ir::Type::Int, {0, ir::kMaxSize})->symbol
            : to_int(s, size));
  }
  return tensor_in(s, result, declared[0].known()->as_dtype(),
                   ir::Layout::contiguous(std::move(sizes)));
}

/// See `runtime::host_call`, which has checked the result.
Abstract as_declared(Specialiser& s, ir::Var* result, const Abstract& declared) {
  if (declared.is(Tag::None)) return unbox(s, result, Forms::anything());
  if (declared.is_number() || declared.is(Tag::Complex) || declared.is(Tag::Str)) {
    return unbox(s, result, Forms::of(*declared.tag()));
  }
  const Abstracts* parts = static_items(s, declared);
  if (parts == nullptr) unsupported("a declaration whose structure is known only at run time");
  if (!parts->empty() && parts->front().is(Tag::DType))
    return tensor_as_declared(s, result, *parts);
  Abstracts items;
  for (const Abstract& part : Abstracts(*parts)) {
    ir::Var* item = s.emit("item_at", {result, Sym(std::ssize(items))}, ir::Type::Boxed);
    items.push_back(as_declared(s, item, part));
  }
  return declared.is(Tag::List) ? make_list(s, std::move(items)) : tuple_of(std::move(items));
}

/// Takes the callback, the function that declares it, and a call's `args` and `kwargs`.
Abstract call_host(Specialiser& s, const Abstracts& given) {
  Arguments arguments{given[2].tuple()->items};
  const Contents& keywords = contents_of(s, given[3].object());
  for (std::size_t i = 0; i < keywords.items.size(); ++i) {
    arguments.named.emplace_back(keywords.keys[i].known()->as_str(), keywords.items[i]);
  }
  Abstracts values = bind_parameters(s, *given[1].object(), arguments);
  check_schema(s, *given[1].object(), values);
  const Abstract declared = call_prelude(s, "declared_by", {call(s, given[1], arguments)});
  values.insert(values.begin(), declared);

  const Value callback = s.world.stand_ins.at(given[0].object());
  if (s.constructing()) {
    List known{callback};
    for (const Abstract& value : values) {
      std::optional<Value> each = to_value(s, value);
      if (!each) unsupported("giving such an object to {} in a constructor", repr(callback));
      known.push_back(std::move(*each));
    }
    return from_value(s, runtime::host_call().call(s.world.context, known));
  }
  forbid_handlers(s);
  std::vector<ir::Operand> operands{callback};
  for (const Abstract& value : values) operands.push_back(snapshot(s, value).operand);
  const std::string builtin(runtime::host_call().name);
  return as_declared(s, s.emit(builtin, std::move(operands), ir::Type::Boxed), declared);
}

/// `call_host`, bound to an object for which the callback stands at run time.
Abstract function_for(Specialiser& s, const CustomOperator& custom) {
  static constexpr Intrinsic kCallHost{"call_host", 4, 4, Intrinsic::Takes::Anything, call_host};
  Object* handle = s.allocate(Object::Kind::Intrinsic);
  handle->name = custom.name;
  handle->intrinsic = &kCallHost;
  const runtime::HostFunction function{{std::ssize(s.world.by_class_id), custom.name},
                                       custom.callback};
  s.world.by_class_id.push_back(handle);
  s.world.stand_ins[handle] =
      braze::Object{.type = std::make_shared<runtime::HostFunction>(function), .is_stand_in = true};
  return make_method(s, handle, handle);
}

}  // namespace

void define_operator(World& world, const CustomOperator& custom,
                     const std::shared_ptr<const source::Function>& top_level) {
  const std::string& file = top_level->range.file->name;
  try {
    construct(world, [&](Specialiser& s) {
      import_module(s, "builtins");
      return call_prelude(s, "define",
                          {Value(custom.name), run_module(s, file, {top_level}),
                           custom.callback ? function_for(s, custom) : none()});
    });
  } catch (Error& error) {
    if (error.places.empty()) error.places.push_back({.file = file});
    throw;
  }
}

}  // namespace braze::specialise
