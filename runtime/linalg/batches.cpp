#include "runtime/linalg/batches.h"

#include <exception>
#include <numeric>
#include <vector>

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
  if (count == 0) return;
  if (context.pool == nullptr || context.pool->threads() == 1 || count == 1 ||
      static_cast<double>(count) * operations < kParallelOperations) {
    return work(0, count);
  }
  std::vector<std::exception_ptr> errors(context.pool->threads());
  context.pool->run([&](std::int64_t part, std::int64_t parts) {
    const std::int64_t first = count * part / parts;
    const std::int64_t end = count * (part + 1) / parts;
    try {
      if (first < end) work(first, end);
    } catch (...) {
      errors[part] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace braze::runtime
