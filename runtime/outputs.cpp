#include "runtime/outputs.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/library.h"
#include "runtime/stack.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

void collect(const Value& value, std::vector<Tensor>& tensors, int depth) {
  require_shallow_result(depth);
  if (value.is(Tag::Tensor)) {
    tensors.push_back(value.as_tensor());
  } else if (value.is(Tag::List) || value.is(Tag::Tuple)) {
    const List& items = value.is(Tag::List) ? value.as_list() : value.as_tuple().items;
    for (const Value& item : items) collect(item, tensors, depth + 1);
  } else if (value.is(Tag::Dict) || value.is(Tag::Object)) {
    const Dict& dict = value.is(Tag::Dict) ? value.as_dict() : value.as_object().fields;
    for (const auto& [key, item] : dict.items()) {
      collect(key, tensors, depth + 1);
      collect(item, tensors, depth + 1);
    }
  }
}

/// Fills the part of `target` that starts at `to` and spans the dimensions from `dim` on. Gives
/// what follows its elements in `from`.
const std::byte* scatter(const std::byte* from, const Tensor& target, int dim, std::byte* to) {
  const std::size_t element = size_of(target.dtype());
  if (dim == target.rank()) {
    std::memcpy(to, from, element);
    return from + element;
  }
  for (std::int64_t i = 0; i < target.sizes()[dim]; ++i) {
    from = scatter(from, target, dim + 1, to + i * target.strides()[dim] * element);
  }
  return from;
}

}  // namespace

std::span<const std::byte> extent_of(const Tensor& tensor) {
  std::size_t span = 1;
  for (int d = 0; d < tensor.rank(); ++d) {
    if (tensor.sizes()[d] == 0) return {};
    span += (tensor.sizes()[d] - 1) * tensor.strides()[d];
  }
  return {tensor.data(), span * size_of(tensor.dtype())};
}

bool overlaps(std::span<const std::byte> a, std::span<const std::byte> b) {
  if (a.empty() || b.empty()) return false;
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

void require_shallow_result(int depth) {
  constexpr int kMaxDepth = 1000;
  if (depth > kMaxDepth) {
    fail("ValueError", "the result contains itself, or nests over {} deep", kMaxDepth);
  }
  require_stack_to_nest(depth);
}

void collect_tensors(const Value& result, std::vector<Tensor>& tensors) {
  collect(result, tensors, 0);
}

std::string misfit_of(std::span<const Tensor> sources, std::span<const Tensor> targets) {
  if (sources.size() != targets.size()) {
    return fmt::format("the number of outputs is {}, but that of the result's tensors is {}",
                       targets.size(), sources.size());
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Tensor& target = targets[i];
    if (target.dtype() != sources[i].dtype() || target.sizes() != sources[i].sizes()) {
      return fmt::format("outputs[{}] is {}, but the result has {}", i, type_text(target),
                         type_text(sources[i]));
    }
    if (target.device() != Device::Cpu || target.signs() != Signs{}) {
      return fmt::format("outputs[{}] lies on the GPU, or is a conjugate or negative view", i);
    }
  }
  return {};
}

void write_outputs(std::span<Tensor> sources, std::span<const Tensor> targets) {
  for (Tensor& source : sources) {
    const std::span<const std::byte> extent = extent_of(source);
    const auto is_in_the_way = [&](const Tensor& target) {
      return overlaps(extent, extent_of(target));
    };
    if (std::ranges::any_of(targets, is_in_the_way)) source = source.copy_as(source.dtype());
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].is_contiguous()) {
      copy_elements(sources[i], targets[i].data());
    } else {
      scatter(sources[i].contiguous().data(), targets[i], 0, targets[i].data());
    }
  }
}

}  // namespace braze::runtime
