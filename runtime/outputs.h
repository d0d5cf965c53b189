#pragma once

#include <span>
#include <string>
#include <vector>

#include "braze/value.h"

/// Writing a call's result to the caller's tensors.
namespace braze::runtime {

/// From the first element to the end of the last, on the host.
std::span<const std::byte> extent_of(const Tensor& tensor);
inline std::span<const std::byte> extent_of(const Storage& storage) {
  return {storage.data(), storage.bytes()};
}
bool overlaps(std::span<const std::byte> a, std::span<const std::byte> b);

/// Throws at a depth that only a result that contains itself is likely to reach.
void require_shallow_result(int depth);

/// Appends them, depth first.
void collect_tensors(const Value& result, std::vector<Tensor>& tensors);

/// Why a result's tensors cannot be written to `targets`. Empty if they can.
std::string misfit_of(std::span<const Tensor> sources, std::span<const Tensor> targets);

/// As if all were read before any is written, for which it may replace some by copies.
void write_outputs(std::span<Tensor> sources, std::span<const Tensor> targets);

}  // namespace braze::runtime
