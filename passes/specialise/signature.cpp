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

constexpr std::size_t kMaxUnpacked = 256;

/// Ints in this range can be multiplied without a thought of overflow.
constexpr std::int64_t kSmallInt = std::int64_t{1} << 31;

/// Tuples may be chained without end, and each shape would be specialised for.
bool is_too_deep(const DispatchSite& site, int depth) {
  return depth > (site.kind == DispatchSite::Kind::General ? 5 : 64);
}

bool is_unpacked(const DispatchSite& site, const Value& container, int depth) {
  if (!site.unpacks_lists || is_too_deep(site, depth)) return false;
  if (container.is(Tag::List)) {
    return site.kind == DispatchSite::Kind::Operator || container.as_list().size() <= kMaxUnpacked;
  }
  const auto& items = container.as_dict().items();
  return items.size() <= kMaxUnpacked && std::ranges::all_of(items, [](const Dict::Item& item) {
           return item.first.tag() <= Tag::Str;
         });
}

/// The one type of the items of an entry's list that stays boxed, if that is a number or a str.
std::optional<Tag> item_tag(const DispatchSite& site, std::span<const Value> arguments,
                            const Value& container) {
  const auto is_container = [](const Value& value) {
    return value.tag() >= Tag::Tuple && !value.is(Tag::Complex);
  };
  if (site.kind != DispatchSite::Kind::Entry || !container.is(Tag::List) ||
      container.as_list().empty()) {
    return std::nullopt;
  }
  const Tag tag = container.as_list().front().tag();
  const bool is_uniform =
      std::ranges::all_of(container.as_list(), [&](const Value& item) { return item.is(tag); });
  // With another container about, the same list could come twice, and be changed under one name.
  const bool is_alone = std::ranges::count_if(arguments, is_container) == 1 &&
                        std::ranges::any_of(arguments, [&](const Value& v) {
                          return v.is(Tag::List) && &v.as_list() == &container.as_list();
                        });
  return is_uniform && is_alone && tag <= Tag::Str ? std::optional(tag) : std::nullopt;
}

/// Contiguous, and with the usual strides even where they do not matter, as `stride()` shows them.
bool has_standard_strides(const Tensor& tensor) {
  std::int64_t expected = 1;
  for (int dim = tensor.rank() - 1; dim >= 0; --dim) {
    if (tensor.strides()[dim] != expected) return false;
    expected *= std::max<std::int64_t>(tensor.sizes()[dim], 1);
  }
  return true;
}

class Describer {
 public:
  Describer(Signature& signature, const DispatchSite& site, std::span<const Value> arguments)
      : signature_(signature), site_(site), arguments_(arguments) {}

  void add(const Value& value, int depth) {
    signature_.structure.push_back(runtime::type_key(value));
    switch (value.tag()) {
      case Tag::Bool: signature_.structure.push_back(value.as_int()); break;
      case Tag::Int: number(Role::Int, value.as_int()); break;
      case Tag::Float: number(Role::Float, std::bit_cast<std::int64_t>(value.as_float())); break;
      case Tag::Complex:
        add(value.as_complex().real, depth);
        add(value.as_complex().imag, depth);
        break;
      case Tag::Str: number(Role::Str, hash(value.as_str())); break;
      case Tag::Tensor: add_tensor(value.as_tensor()); break;
      case Tag::Tuple:
        if (is_too_deep(site_, depth)) break;
        for (const Value& item : value.as_tuple().items) add(item, depth + 1);
        break;
      case Tag::List:
      case Tag::Dict: add_container(value, depth); break;
      default: break;
    }
  }

 private:
  static std::int64_t hash(const std::string& text) {
    return static_cast<std::int64_t>(std::hash<std::string>()(text));
  }

  void number(Role role, std::int64_t value) {
    signature_.roles.push_back(role);
    signature_.numbers.push_back(value);
  }

  void add_tensor(const Tensor& tensor) {
    const bool is_standard = has_standard_strides(tensor);
    signature_.structure.push_back(is_standard ? 1 : 0);
    for (const std::int64_t size : tensor.sizes()) number(Role::Size, size);
    for (int dim = 0; !is_standard && dim < tensor.rank(); ++dim) {
      number(Role::Size, tensor.strides()[dim]);
    }
    number(Role::Position, tensor.offset());
  }

  void add_container(const Value& value, int depth) {
    if (!is_unpacked(site_, value, depth)) {
      signature_.structure.push_back(
          -1 - static_cast<int>(item_tag(site_, arguments_, value).value_or(Tag::Object)));
    } else if (value.is(Tag::List)) {
      signature_.structure.push_back(std::ssize(value.as_list()));
      for (const Value& item : value.as_list()) add(item, depth + 1);
    } else {
      signature_.structure.push_back(std::ssize(value.as_dict().items()));
      for (const auto& [key, item] : value.as_dict().items()) {
        signature_.structure.push_back(hash(repr(key)));
        add(item, depth + 1);
      }
    }
  }

  Signature& signature_;
  const DispatchSite& site_;
  std::span<const Value> arguments_;
};

/// Meets the numbers in the order in which Describer lists them.
class Receiver {
 public:
  Receiver(Specialiser& s, const DispatchSite& site, std::span<const Value> arguments,
           const Pattern& pattern)
      : s_(s), site_(site), arguments_(arguments), pattern_(pattern) {}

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
        if (is_too_deep(site_, depth)) return unbox(s_, boxed, Forms::anything());
        return record_of(s_, tuple.type ? class_with(*tuple.type) : nullptr,
                         items(boxed, tuple.items, depth));
      }
      case Tag::List:
      case Tag::Dict:
        return is_unpacked(site_, value, depth) ? unpacked(boxed, value, depth)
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
    const Pattern::Rule& rule = pattern_.rules[position];
    if (rule.range.low == rule.range.high) return symbols_.emplace_back(rule.range.low);
    if (rule.same_as >= 0) return symbols_.emplace_back(Sym(symbols_[rule.same_as]));
    const ir::Var* var = s_.emit(builtin, std::move(inputs), ir::Type::Int, rule.range);
    s_.argument_numbers[var] = position;
    return symbols_.emplace_back(var->symbol);
  }

  Abstract scalar(ir::Var* boxed, const Value& value) {
    const int position = static_cast<int>(symbols_.size());
    symbols_.emplace_back();
    if (const ir::Interval range = pattern_.rules[position].range; range.low == range.high) {
      return value;
    }
    s_.argument_numbers[boxed] = position;
    return unbox(s_, boxed, Forms::of(value.tag()));
  }

  Abstract tensor(ir::Var* boxed, const Tensor& example) {
    Syms sizes;
    for (int dim = 0; dim < example.rank(); ++dim) {
      sizes.push_back(integer("tensor.size", {boxed, Sym(dim)}));
    }
    ir::Layout layout = ir::Layout::contiguous(std::move(sizes));
    for (int dim = 0; !has_standard_strides(example) && dim < example.rank(); ++dim) {
      layout.strides[dim] = integer("tensor.stride", {boxed, Sym(dim)});
    }
    layout.offset = integer("tensor.offset", {boxed});
    TensorRef received = tensor_in(s_, boxed, example.dtype(), std::move(layout));
    received->signs = example.signs();
    if (s_.is_nested) received->born = kMayHaveTwin;
    return received;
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

  Abstract left_boxed(ir::Var* boxed, const Value& value) {
    const std::optional<Tag> tag = item_tag(site_, arguments_, value);
    if (!tag) return boxed_container(boxed, value.tag(), open_container());
    return unbox(s_, boxed, new_list_of(s_, Forms::of(*tag)));
  }

  Specialiser& s_;
  const DispatchSite& site_;
  std::span<const Value> arguments_;
  const Pattern& pattern_;
  Syms symbols_;
};

}  // namespace

void Signature::describe(const DispatchSite& site, std::span<const Value> arguments) {
  structure.clear();
  numbers.clear();
  roles.clear();
  Describer describer(*this, site, arguments);
  for (const Value& argument : arguments) describer.add(argument, 0);
}

bool Pattern::fits(std::span<const std::int64_t> numbers) const {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = rules[i];
    if (numbers[i] < rule.range.low || numbers[i] > rule.range.high) return false;
    if (rule.same_as >= 0 && numbers[i] != numbers[rule.same_as]) return false;
  }
  return true;
}

std::optional<int> Family::find(const Signature& signature) const {
  for (const auto& [pattern, specialisation] : variants_) {
    if (pattern.fits(signature.numbers)) return specialisation;
  }
  return std::nullopt;
}

Pattern Family::generalise(const Signature& signature) {
  const std::vector<std::int64_t>& numbers = signature.numbers;
  if (first_.empty()) first_ = numbers;
  varies_.resize(numbers.size());
  Pattern pattern;
  std::map<std::int64_t, int> open_sizes;
  for (int i = 0; i < std::ssize(numbers); ++i) {
    const std::int64_t number = numbers[i];
    const Role role = signature.roles[i];
    varies_[i] = varies_[i] || number != first_[i] || role == Role::Int || role == Role::Float;
    Pattern::Rule& rule = pattern.rules.emplace_back();
    // Sizes of 0 and 1 change what broadcasting and `squeeze` mean.
    if (!varies_[i] || by_value.contains(i) || (role == Role::Size && number <= 1)) {
      rule.range = {number, number};
    } else if (role == Role::Size) {
      rule.range = {2, ir::kMaxSize};
      if (const auto [first, is_new] = open_sizes.try_emplace(number, i); !is_new) {
        rule.same_as = first->second;
      }
    } else if (role == Role::Position) {
      rule.range = {0, ir::kMaxSize};
    } else if (role == Role::Int && -kSmallInt < number && number < kSmallInt) {
      rule.range = {number < 0 ? -kSmallInt : 0, kSmallInt};
    }
  }
  return pattern;
}

Abstracts receive_arguments(Specialiser& s, const DispatchSite& site,
                            std::span<const Value> arguments, const Pattern& pattern) {
  Receiver receiver(s, site, arguments, pattern);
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
