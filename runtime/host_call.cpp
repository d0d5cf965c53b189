#include "runtime/host_call.h"

#include <algorithm>

#include "runtime/compare.h"
#include "runtime/fail.h"
#include "runtime/library.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

bool declares_tensor(const Value& declared) {
  return declared.is(Tag::Tuple) && !items_of(declared).empty() &&
         items_of(declared).front().is(Tag::DType);
}

std::string text_of(const Value& declared) {
  if (declared.is(Tag::None)) return "anything";
  if (!declared.is(Tag::Tuple) && !declared.is(Tag::List)) return std::string(type_name(declared));
  const bool is_tensor = declares_tensor(declared);
  std::string text;
  for (const Value& item : std::span(items_of(declared)).subspan(is_tensor ? 1 : 0)) {
    if (!text.empty()) text += ", ";
    text += !is_tensor ? text_of(item) : item.is(Tag::None) ? "?" : repr(item);
  }
  if (is_tensor)
    return fmt::format("{}[{}]", short_name_of(items_of(declared)[0].as_dtype()), text);
  return declared.is(Tag::List) ? '[' + text + ']' : '(' + text + ')';
}

std::optional<Value> tensor_as_declared(const Tensor& tensor, std::span<const Value> declared) {
  const auto fits = [](std::int64_t size, const Value& wanted) {
    return wanted.is(Tag::None) || wanted.as_int() == size;
  };
  if (tensor.dtype() != declared[0].as_dtype() ||
      !std::ranges::equal(tensor.sizes(), declared.subspan(1), fits)) {
    return std::nullopt;
  }
  const bool is_plain = tensor.is_contiguous() && tensor.offset() == 0 && tensor.signs() == Signs{};
  return is_plain ? tensor : tensor.copy_as(tensor.dtype());
}

/// Nothing, if the value is of another type.
std::optional<Value> as_declared(const Value& value, const Value& declared) {
  if (declared.is(Tag::None)) return value;
  if (declares_tensor(declared)) {
    if (!value.is(Tag::Tensor)) return std::nullopt;
    return tensor_as_declared(value.as_tensor(), items_of(declared));
  }
  if (value.tag() != declared.tag()) return std::nullopt;
  if (!value.is(Tag::Tuple) && !value.is(Tag::List)) return value;
  if (items_of(value).size() != items_of(declared).size()) return std::nullopt;
  List items;
  for (const Value& item : items_of(value)) {
    std::optional<Value> fitted = as_declared(item, items_of(declared)[items.size()]);
    if (!fitted) return std::nullopt;
    items.push_back(std::move(*fitted));
  }
  return value.is(Tag::List) ? Value(std::move(items)) : Value(Tuple{std::move(items)});
}

/// Its errors have no place, so that they get that of the call.
Value result_of(const HostFunction& function, std::span<const Value> arguments) {
  try {
    return function.call(arguments);
  } catch (const Error& error) {
    throw Error(error.kind, error.type, fmt::format("{}: {}", function.name, error.message));
  } catch (const std::exception& error) {
    fail("RuntimeError", "{}: {}", function.name, error.what());
  } catch (...) {
    fail("RuntimeError", "{}: the callback threw what is no std::exception", function.name);
  }
}

Value call(Context& /*context*/, std::span<const Value> arguments) {
  const auto& function = static_cast<const HostFunction&>(*arguments[0].as_object().type);
  const Value result = result_of(function, arguments.subspan(2));
  if (std::optional<Value> fitted = as_declared(result, arguments[1])) return std::move(*fitted);
  fail("TypeError", "{} is declared to give {}, but its callback gave {}", function.name,
       text_of(arguments[1]), type_text(result));
}

}  // namespace

const Builtin& host_call() {
  static constexpr Builtin kBuiltin{"host.call", call, Builtin::Effect::Writes, std::nullopt, true};
  return kBuiltin;
}

}  // namespace braze::runtime
