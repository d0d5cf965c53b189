#include "runtime/linalg/batches.h"

#include <algorithm>
#include <numeric>

#include "runtime/cancel.h"
#include "runtime/thread_pool.h"

namespace braze::runtime {

std::int64_t count_items(const Tensor& x, int rank) {
  return std::accumulate(x.sizes().begin(), x.sizes().begin() + rank, std::int64_t{1},
                         std::multiplies());
}

std::int64_t offset_of_item(const Tensor& x, int rank, std::int64_t item) {
  std::int64_t offset = 0;
  for (int dim = rank - 1; dim >= 0; --dim) {
    offset += item % x.sizes()[dim] * x.strides()[dim];
    item /= x.sizes()[dim];
  }
  return offset;
}

void share_items(Context& context, std::int64_t count, double operations,
                 const std::function<void(std::int64_t, std::int64_t)>& work) {
  constexpr double kParallelOperations = 30'000;
  constexpr double kSliceOperations = 1 << 26;
  const auto slice = static_cast<std::int64_t>(kSliceOperations / (operations + 1)) + 1;
  const Watch watch;
  const auto run_part = [&](std::int64_t part, std::int64_t parts) {
    const std::int64_t end = count * (part + 1) / parts;
    for (std::int64_t first = count * part / parts; first < end; first += slice) {
      watch.check();
      work(first, std::min(first + slice, end));
    }
  };
  const bool is_parallel = context.pool != nullptr && count > 1 &&
                           static_cast<double>(count) * operations >= kParallelOperations;
  is_parallel ? context.pool->run_and_rethrow(run_part) : run_part(0, 1);
}

}  // namespace braze::runtime
