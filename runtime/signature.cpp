#include "runtime/signature.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "runtime/builtins.h"
#include "runtime/recycler.h"

namespace braze::runtime {
namespace {

using Role = Signature::Role;
using Tag = Value::Tag;

constexpr std::size_t kMaxUnpacked = 256;

class Describer {
 public:
  Describer(Signature& signature, Unpacking unpacking, std::span<const Value> arguments,
            std::vector<Signature::Source>* sources)
      : signature_(signature), unpacking_(unpacking), arguments_(arguments), sources_(sources) {}

  void add(const Value& value, int depth) {
    signature_.structure.push_back(type_key(value));
    switch (value.tag()) {
      case Tag::Bool: signature_.structure.push_back(value.as_int()); break;
      case Tag::Int: number(Role::Int, value.as_int(), &value); break;
      case Tag::Float:
        number(Role::Float, std::bit_cast<std::int64_t>(value.as_float()), &value);
        break;
      case Tag::Complex:
        for (const double part : {value.as_complex().real, value.as_complex().imag}) {
          number(Role::Float, std::bit_cast<std::int64_t>(part));
        }
        break;
      case Tag::Str: number(Role::Str, hash(value.as_str())); break;
      case Tag::Tensor: add_tensor(value.as_tensor()); break;
      case Tag::Tuple:
        if (unpacking_.is_too_deep(depth)) break;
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

  void number(Role role, std::int64_t value, const void* address = nullptr) {
    signature_.numbers.push_back(value);
    if (sources_ != nullptr) sources_->push_back({role, address});
  }

  void add_tensor(const Tensor& tensor) {
    const bool is_standard = has_standard_strides(tensor);
    signature_.structure.push_back(is_standard ? 1 : 0);
    for (const std::int64_t& size : tensor.sizes()) number(Role::Size, size, &size);
    if (!is_standard) {
      for_each_stride(tensor, [this, &tensor](StrideStep step) {
        signature_.structure.push_back(step.dim << 2 | static_cast<int>(step.kind));
        if (step.kind == StrideStep::Kind::Larger) number(Role::Size, tensor.strides()[step.dim]);
      });
    }
    number(Role::Position, tensor.offset());
  }

  void add_container(const Value& value, int depth) {
    if (!unpacking_.unpacks(value, depth)) {
      signature_.structure.push_back(
          -1 - static_cast<int>(unpacking_.item_tag(arguments_, value).value_or(Tag::Object)));
    } else if (value.is(Tag::List)) {
      signature_.structure.push_back(std::ssize(value.as_list()));
      for (const Value& item : value.as_list()) add(item, depth + 1);
    } else {
      signature_.structure.push_back(std::ssize(value.as_dict().items()));
      for (const auto& [key, item] : value.as_dict().items()) {
        signature_.structure.push_back(type_key(key));
        signature_.structure.push_back(hash(key.is(Tag::Str) ? key.as_str() : repr(key)));
        add(item, depth + 1);
      }
    }
  }

  Signature& signature_;
  Unpacking unpacking_;
  std::span<const Value> arguments_;
  std::vector<Signature::Source>* sources_;
};

}  // namespace

bool Unpacking::is_too_deep(int depth) const {
  return depth > (kind == SiteKind::General ? 5 : 64);
}

bool Unpacking::unpacks(const Value& container, int depth) const {
  if (!unpacks_lists || is_too_deep(depth)) return false;
  if (container.is(Tag::List)) {
    return kind == SiteKind::Operator || container.as_list().size() <= kMaxUnpacked;
  }
  const auto& items = container.as_dict().items();
  return items.size() <= kMaxUnpacked && std::ranges::all_of(items, [](const Dict::Item& item) {
           return item.first.tag() <= Tag::Str;
         });
}

std::optional<Tag> Unpacking::item_tag(std::span<const Value> arguments,
                                       const Value& container) const {
  const auto is_container = [](const Value& value) {
    return value.tag() >= Tag::Tuple && !value.is(Tag::Complex);
  };
  if (kind != SiteKind::Entry || !container.is(Tag::List) || container.as_list().empty()) {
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

bool has_standard_strides(const Tensor& tensor) {
  std::int64_t expected = 1;
  for (int dim = tensor.rank() - 1; dim >= 0; --dim) {
    if (tensor.strides()[dim] != expected) return false;
    expected *= std::max<std::int64_t>(tensor.sizes()[dim], 1);
  }
  return true;
}

void for_each_stride(const Tensor& tensor, const std::function<void(StrideStep)>& visit) {
  using Kind = StrideStep::Kind;
  const Shape& sizes = tensor.sizes();
  const Shape& strides = tensor.strides();
  Shape dims = recycled<std::int64_t>(tensor.rank());
  for (int dim = 0; dim < tensor.rank(); ++dim) dims.push_back(dim);
  // Of equal strides, that of a size of 1 comes first, so that a dense one can follow the other.
  std::ranges::sort(dims, {}, [&](auto d) { return std::tuple(strides[d], sizes[d] != 1, -d); });
  std::int64_t smaller = 0;
  __int128 dense = 0;
  for (const std::int64_t dim : dims) {
    const std::int64_t stride = strides[dim];
    visit({static_cast<int>(dim), stride == smaller ? Kind::Same
                                  : stride == dense ? Kind::Dense
                                                    : Kind::Larger});
    smaller = stride;
    dense = static_cast<__int128>(stride) * sizes[dim];
  }
  recycle(dims);
}

void Signature::describe(Unpacking unpacking, std::span<const Value> arguments,
                         std::vector<Source>* sources) {
  structure.clear();
  numbers.clear();
  if (unpacking.kind == SiteKind::Direct) return;
  Describer describer(*this, unpacking, arguments, sources);
  for (const Value& argument : arguments) describer.add(argument, 0);
}

bool Pattern::fits(std::span<const std::int64_t> numbers) const {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = rules[i];
    if (numbers[i] < rule.low || numbers[i] > rule.high) return false;
    if (rule.same_as >= 0 && numbers[i] != numbers[rule.same_as]) return false;
  }
  return true;
}

}  // namespace braze::runtime
