#pragma once

#include <algorithm>

#include "passes/specialise/classes.h"
#include "passes/specialise/intrinsics.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/tensors.h"

/// What the intrinsics on tensors share.
namespace braze::specialise {

/// Refuses too many dimensions, with whose square the time of later steps grows.
void require_rank(std::size_t rank);

/// The arguments of one call, each read as the type that it must have.
class Call {
 public:
  Call(Specialiser& s, const Abstracts& values) : s(s), values(values) {}

  [[nodiscard]] TensorObject& tensor(const Abstract& value) const {
    if (value.tensor() == nullptr) {
      refuse_stand_in(s, value);
      fail("TypeError", "expected a Tensor, but got '{}'", type_name(s, value));
    }
    return *value.tensor();
  }
  [[nodiscard]] TensorObject& tensor(int i) const { return tensor(values[i]); }
  [[nodiscard]] ir::View view(int i) const { return elements_of(s, tensor(i)); }
  [[nodiscard]] std::vector<ir::View> views(const Abstracts& tensors) const {
    std::vector<ir::View> result;
    result.reserve(tensors.size());
    for (const Abstract& item : tensors) result.push_back(elements_of(s, tensor(item)));
    return result;
  }
  [[nodiscard]] std::vector<ir::View> views(int i) const {
    return views(sequence_argument(s, values[i]));
  }
  [[nodiscard]] Value known(int i) const { return static_argument(s, values[i]); }
  [[nodiscard]] int small(int i) const { return static_cast<int>(known(i).as_int()); }
  [[nodiscard]] ir::Operand number(const Abstract& value) const {
    if (!value.is_number()) {
      fail("TypeError", "expected a number, but got '{}'", type_name(s, value));
    }
    return operand_of(value);
  }
  /// A size, a stride or an offset, which the prelude has checked not to be negative.
  [[nodiscard]] Sym extent(const Abstract& value) const {
    const Sym size = to_int(s, value);
    s.fail_if(compare(s, Operation::Gt,
                      size.range().low == ir::Interval::kLowest || size.is_constant() ? size : 0,
                      ir::kMaxSize),
              [] { fail("RuntimeError", "a tensor of this size does not fit into memory"); });
    if (size.is_constant() && size.constant() < 0) {
      fail("RuntimeError", "a size, stride or offset cannot be negative, but is {}",
           size.constant());
    }
    return size.range().low == ir::Interval::kLowest ? min(max(size, 0), ir::kMaxSize) : size;
  }
  [[nodiscard]] Syms extents(int i) const {
    Syms sizes;
    for (const Abstract& item : sequence_argument(s, values[i])) sizes.push_back(extent(item));
    require_rank(sizes.size());
    return sizes;
  }
  /// The sizes of a new tensor.
  [[nodiscard]] Syms sizes(int i) const {
    Syms result = extents(i);
    double elements = 1;
    for (const Sym& size : result) {
      elements *= size.is_constant() ? static_cast<double>(size.constant()) : 1;
    }
    if (elements > static_cast<double>(ir::kMaxSize)) {
      fail("RuntimeError", "a tensor of size {} does not fit into memory", to_text(result));
    }
    return result;
  }
  [[nodiscard]] Shape shape(int i) const {
    Shape result;
    for (const Abstract& item : sequence_argument(s, values[i])) {
      result.push_back(static_argument(s, item).as_int());
    }
    return result;
  }
  [[nodiscard]] std::vector<ir::View> broadcast(std::vector<ir::View> parts) const {
    const Syms sizes = broadcast_sizes(s, parts);
    for (ir::View& part : parts) part = expand_to(s, part, sizes);
    return parts;
  }
  [[nodiscard]] Abstract fresh(const ir::View& result) const { return fresh_tensor(s, result); }

  Specialiser& s;
  const Abstracts& values;
};

template <Abstract (*Function)(const Call&)>
constexpr Intrinsic define(const char* name, int fewest, int most = 0) {
  return {name, fewest, std::max(fewest, most), Intrinsic::Takes::KnownTypes,
          [](Specialiser& s, const Abstracts& values) { return Function({s, values}); }};
}

constexpr int kAny = 1000;

}  // namespace braze::specialise
