// What applies to a value of any type: identity, truth, text, and output.

#include <cstdlib>

#include "runtime/bind.h"
#include "runtime/compare.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/format.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

bool tensor_truth(const Tensor& tensor) {
  if (tensor.numel() != 1) {
    fail("RuntimeError", "Boolean value of Tensor with {} is ambiguous",
         tensor.numel() == 0 ? "no values" : "more than one value");
  }
  return element_of(tensor, 0).as_float() != 0;
}

bool truth(const Value& value) {
  switch (value.tag()) {
    case Tag::None: return false;
    case Tag::Bool:
    case Tag::Int:
    case Tag::Float: return value.as_float() != 0;
    case Tag::Str: return !value.as_str().empty();
    case Tag::Tensor: return tensor_truth(value.as_tensor());
    case Tag::Tuple:
    case Tag::List: return !items_of(value).empty();
    case Tag::Dict: return !value.as_dict().items().empty();
    default: return true;
  }
}

bool negation(const Value& value) { return !truth(value); }
Value identity(const Value& value) { return value; }
Value choose(const Value& condition, const Value& a, const Value& b) {
  return truth(condition) ? a : b;
}
std::int64_t key_of_type(const Value& value) { return type_key(value); }
std::string format(const Value& value, OptionalStr spec) {
  return format_value(value, spec.value_or(""));
}

std::string join(Rest parts) {
  std::string text;
  for (const Value& part : parts) text += part.as_str();
  return text;
}

void print(Context& context, std::string_view text) {
  if (context.print) context.print(text);
}

/// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::int64_t random_key(Context& context) {
  const std::uint64_t step = ++context.random_draws * 0x9e3779b97f4a7c15;
  return static_cast<std::int64_t>(mix(mix(context.random_seed) + step));
}

void random_seed(Context& context, std::int64_t seed, OptionalInt draws) {
  context.random_seed = seed;
  context.random_draws = draws.value_or(0);
}

std::int64_t initial_seed(Context& context) {
  return static_cast<std::int64_t>(context.random_seed);
}

std::int64_t random_draws(Context& context) {
  return static_cast<std::int64_t>(context.random_draws);
}

/// Of a list, a dict or an object. A tensor is known by its view, as for `is`.
std::int64_t address_of(const Value& value) {
  if (value.is(Value::Tag::Tensor)) {
    const Tensor& tensor = value.as_tensor();
    auto mixed =
        reinterpret_cast<std::uintptr_t>(tensor.storage().get()) * 1'000'003 + tensor.offset();
    mixed = mixed * 31 + type_key(value);
    for (int dim = 0; dim < tensor.rank(); ++dim) {
      mixed = (mixed * 31 + tensor.sizes()[dim]) * 31 + tensor.strides()[dim];
    }
    return static_cast<std::int64_t>(mixed);
  }
  if (value.is(Value::Tag::List)) return reinterpret_cast<std::intptr_t>(&value.as_list());
  if (value.is(Value::Tag::Dict)) return reinterpret_cast<std::intptr_t>(&value.as_dict());
  return reinterpret_cast<std::intptr_t>(&value.as_object());
}

Value environment_variable(std::string_view name) {
  const char* text = std::getenv(std::string(name).c_str());
  return text != nullptr ? Value(text) : Value();
}

constexpr Builtin kTable[] = {
    builtin<environment_variable>("os.getenv", Effect::Reads),
    builtin<address_of>("id", Effect::None),
    builtin<identity>("identity", Effect::None, kKeeps),
    builtin<identical>("is", Effect::None),
    builtin<truth>("truth", Effect::None),
    builtin<negation>("not", Effect::None),
    builtin<choose>("select", Effect::None, kKeeps),
    builtin<hash>("hash", Effect::Raises),
    builtin<key_of_type>("type_key", Effect::None),
    builtin<str>("str", Effect::None),
    builtin<repr>("repr", Effect::None),
    builtin<ascii>("ascii", Effect::None),
    builtin<format>("format", Effect::Raises),
    builtin<join>("join", Effect::None),
    builtin<print>("print", Effect::Writes),
    builtin<random_key>("random.key", Effect::Writes),
    // These two must keep their places among the draws.
    builtin<initial_seed>("random.initial_seed", Effect::Writes),
    builtin<random_draws>("random.draws", Effect::Writes),
    builtin<random_seed>("random.seed", Effect::Writes),
};

}  // namespace

std::span<const Builtin> value_builtins() { return kTable; }

}  // namespace braze::runtime
