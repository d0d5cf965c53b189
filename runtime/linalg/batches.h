#pragma once

#include <cstdint>
#include <functional>

#include "braze/tensor.h"
#include "runtime/context.h"

/// Working through the rows or matrices of a tensor, whose first `rank` dimensions count them.
namespace braze::runtime {

std::int64_t count_items(const Tensor& x, int rank);

/// Where an item starts, in elements from the tensor's first.
std::int64_t offset_of_item(const Tensor& x, int rank, std::int64_t item);

/// Calls `work(first, end)` for ranges that cover the items, on several threads if `operations`
/// for each make that worth while. It may throw: the error of the earliest range is passed on.
void share_items(Context& context, std::int64_t count, double operations,
                 const std::function<void(std::int64_t, std::int64_t)>& work);

}  // namespace braze::runtime
