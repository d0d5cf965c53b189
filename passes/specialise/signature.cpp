#include "passes/specialise/signature.h"

#include <algorithm>
#include <bit>

#include "passes/specialise/boxing.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensors.h"
#include "runtime/builtins.h"

namespace braze::specialise {
namespace {

using Role = Signature::Role;
using Rule = Pattern::Rule;
using runtime::StrideStep;

/// Ints in this range can be multiplied without a thought of overflow.
constexpr std::int64_t kSmallInt = std::int64_t{1} << 31;

/// Meets the numbers in the order in which a signature lists them.
class Receiver {
 public:
  Receiver(Specialiser& s, std::span<const Value> arguments, const Pattern& pattern)
      : s_(s), arguments_(arguments), pattern_(pattern) {}

  Abstract receive(ir::Var* boxed, const Value& value, int depth) {
    switch (value.tag()) {
      case Tag::Int: return integer("identity", {boxed});
      case Tag::Float:
      case Tag::Str: return scalar(boxed, value);
      case Tag::Complex: {
        const auto part = [&](const char* builtin, double example) {
          return scalar(s_.emit(builtin, {boxed}, ir::Type::Boxed), example);
        };
        return compute(s_, "complex",
                       {part("complex.real", value.as_complex().real),
                        part("complex.imag", value.as_complex().imag)});
      }
      case Tag::Tensor: return tensor(boxed, value.as_tensor());
      case Tag::Tuple: {
        const Tuple& tuple = value.as_tuple();
        if (pattern_.unpacking.is_too_deep(depth)) return unbox(s_, boxed, Forms::anything());
        return record_of(s_, tuple.type ? class_with(*tuple.type) : nullptr,
                         items(boxed, tuple.items, depth));
      }
      case Tag::List:
      case Tag::Dict:
        return pattern_.unpacking.unpacks(value, depth) ? contents(boxed, value, depth)
                                                        : left_boxed(boxed, value);
      case Tag::Object: {
        Object* object = class_with(*value.as_object().type);
        if (value.as_object().is_stand_in) return object == &s_.world.unbound ? Abstract() : object;
        return boxed_instance(s_, boxed, object, open_container());
      }
      default: return value;
    }
  }

 private:
  Object* class_with(const ClassInfo& info) const {
    if (info.id <= 0 || info.id >= std::ssize(s_.world.by_class_id)) {
      fail("TypeError", "this '{}' belongs to another model", info.name);
    }
    return s_.world.by_class_id[info.id];
  }

  Container* open_container() const {
    Container* container = s_.world.forms.add_container();
    container->open = true;
    return container;
  }

  Sym integer(const char* builtin, std::vector<ir::Operand> inputs) {
    const int position = static_cast<int>(symbols_.size());
    const Rule& rule = pattern_.rules[position];
    if (rule.low == rule.high) return symbols_.emplace_back(rule.low);
    if (rule.same_as >= 0) return symbols_.emplace_back(Sym(symbols_[rule.same_as]));
    const ir::Var* var = s_.emit(builtin, std::move(inputs), ir::Type::Int, {rule.low, rule.high});
    s_.argument_numbers[var] = position;
    return symbols_.emplace_back(var->symbol);
  }

  Abstract scalar(ir::Var* boxed, const Value& value) {
    const int position = static_cast<int>(symbols_.size());
    symbols_.emplace_back();
    if (pattern_.rules[position].low == pattern_.rules[position].high) return value;
    s_.argument_numbers[boxed] = position;
    return unbox(s_, boxed, Forms::of(value.tag()));
  }

  Abstract tensor(ir::Var* boxed, const Tensor& example) {
    Syms sizes;
    for (int dim = 0; dim < example.rank(); ++dim) {
      sizes.push_back(integer("tensor.size", {boxed, Sym(dim)}));
    }
    ir::Layout layout = ir::Layout::contiguous(std::move(sizes));
    if (!runtime::has_standard_strides(example)) receive_strides(boxed, example, layout);
    layout.offset = integer("tensor.offset", {boxed});
    TensorRef received = tensor_in(s_, boxed, example.dtype(), std::move(layout));
    received->signs = example.signs();
    if (s_.is_nested) received->born = kMayHaveTwin;
    return received;
  }

  void receive_strides(ir::Var* boxed, const Tensor& example, ir::Layout& layout) {
    Sym smaller = 0;
    Sym dense = 0;
    runtime::for_each_stride(example, [&](StrideStep step) {
      Sym stride = step.kind == StrideStep::Kind::Dense ? dense : smaller;
      if (step.kind == StrideStep::Kind::Larger) {
        stride = above(smaller, integer("tensor.stride", {boxed, Sym(step.dim)}));
      }
      layout.strides[step.dim] = smaller = stride;
      dense = stride * layout.sizes[step.dim];
    });
  }

  /// `larger`, in a form which shows that it is.
  Sym above(const Sym& smaller, const Sym& larger) {
    if (known_lt(smaller, larger)) return larger;
    return smaller +
           s_.emit("identity", {larger - smaller}, ir::Type::Int, {1, ir::kMaxSize})->symbol;
  }

  Abstracts items(ir::Var* boxed, const List& examples, int depth) {
    Abstracts result;
    for (const Value& example : examples) {
      result.push_back(
          receive(s_.emit("item_at", {boxed, Sym(std::ssize(result))}, ir::Type::Boxed), example,
                  depth + 1));
    }
    return result;
  }

  Abstract unpacked(ir::Var* boxed, const Value& value, int depth) {
    Object* container = s_.allocate(value.is(Tag::List) ? Object::Kind::List : Object::Kind::Dict);
    container->site = kArgumentSite;
    if (value.is(Tag::List)) {
      container->contents.items = items(boxed, value.as_list(), depth);
      return container;
    }
    for (const auto& [key, example] : value.as_dict().items()) {
      ir::Var* item = s_.emit("getitem", {boxed, operand_of(key)}, ir::Type::Boxed);
      container->contents.set(*key_of(key), key, receive(item, example, depth + 1));
    }
    return container;
  }

  /// Without a compiler at run time, even a list that stays boxed has the types of its items
  /// checked.
  Abstract contents(ir::Var* boxed, const Value& value, int depth) {
    const Abstract received = unpacked(boxed, value, depth);
    if (!s_.decisions->boxes_lists) return received;
    // All share one container, since the same list may be passed twice.
    Container*& container = s_.decisions->escaped[kArgumentSite];
    if (container == nullptr) container = s_.world.forms.add_container();
    const Contents& parts = received.object()->contents;
    for (const Abstract& key : parts.keys) box_into(s_, key, container, &Container::keys);
    for (const Abstract& item : parts.items) box_into(s_, item, container, &Container::items);
    return boxed_container(boxed, value.tag(), container);
  }

  Abstract left_boxed(ir::Var* boxed, const Value& value) {
    const std::optional<Tag> tag = pattern_.unpacking.item_tag(arguments_, value);
    if (!tag) return boxed_container(boxed, value.tag(), open_container());
    return unbox(s_, boxed, new_list_of(s_, Forms::of(*tag)));
  }

  Specialiser& s_;
  std::span<const Value> arguments_;
  const Pattern& pattern_;
  Syms symbols_;
};

}  // namespace

CallSignature::CallSignature(runtime::Unpacking unpacking, std::span<const Value> arguments)
    : unpacking(unpacking) {
  describe(unpacking, arguments, &sources);
}

Pattern Family::generalise(const CallSignature& call) {
  const std::vector<std::int64_t>& numbers = call.numbers;
  if (first_.empty()) first_ = numbers;
  varies_.resize(numbers.size());
  Pattern pattern{call.unpacking, call.structure};
  std::map<std::int64_t, int> open_sizes;
  for (int i = 0; i < std::ssize(numbers); ++i) {
    const std::int64_t number = numbers[i];
    const Role role = call.sources[i].role;
    varies_[i] = varies_[i] || number != first_[i] || role == Role::Int || role == Role::Float;
    Rule& rule = pattern.rules.emplace_back();
    // Sizes of 0 and 1 change what broadcasting and `squeeze` mean.
    if (!varies_[i] || by_value.contains(i) || (role == Role::Size && number <= 1)) {
      rule = Rule::exactly(number);
    } else if (role == Role::Size) {
      const auto [first, is_new] = open_sizes.try_emplace(number, i);
      rule = {2, ir::kMaxSize, is_new ? -1 : first->second};
    } else if (role == Role::Position) {
      rule = {0, ir::kMaxSize};
    } else if (role == Role::Int && -kSmallInt < number && number < kSmallInt) {
      rule = {number < 0 ? -kSmallInt : 0, kSmallInt};
    }
  }
  return pattern;
}

Pattern pattern_ahead(const CallSignature& call,
                      const std::map<const void*, std::string>& open_sizes,
                      const std::map<std::string, Rule>& ranges, Decisions& decisions) {
  Pattern pattern{call.unpacking, call.structure};
  std::map<std::string, int> first_uses;
  decisions.kept_open.clear();
  for (int i = 0; i < std::ssize(call.numbers); ++i) {
    const auto [role, address] = call.sources[i];
    Rule& rule = pattern.rules.emplace_back();
    if (const auto name = open_sizes.find(address); name != open_sizes.end()) {
      const auto [first, is_new] = first_uses.try_emplace(name->second, i);
      rule = ranges.at(name->second);
      if (!is_new) rule.same_as = first->second;
      decisions.kept_open.insert(i);
    } else if ((role != Role::Int && role != Role::Float) || decisions.by_value.contains(i)) {
      rule = Rule::exactly(call.numbers[i]);
    }
  }
  return pattern;
}

Abstracts receive_arguments(Specialiser& s, const DispatchSite& site,
                            std::span<const Value> arguments, const Pattern& pattern) {
  Receiver receiver(s, arguments, pattern);
  Abstracts values = site.values;
  auto next = arguments.begin();
  for (Abstract& value : values) {
    if (value.is_unbound()) {
      value = receiver.receive(s.graph.add_parameter(s.graph.entry(), ir::Type::Boxed), *next++, 0);
    }
  }
  return values;
}

}  // namespace braze::specialise
