#include "passes/estimates.h"

#include <algorithm>

namespace braze::passes {

using namespace ir;

double results_per_block(const Node& reduction) {
  constexpr double kWarp = 32;
  if (reduction.op != Op::Reduce) return 1;
  const View& x = reduction.view(0);
  for (int dim = 0; dim < reduction.output()->layout.rank(); ++dim) {
    if (x.strides[dim] == 1 && x.sizes[dim] != 1)
      return std::min(kWarp, count_of({&x.sizes[dim], 1}));
  }
  return 1;
}

double count_of(std::span<const Sym> sizes) {
  double count = 1;
  for (const Sym& size : sizes) count *= std::max(1.0, static_cast<double>(estimate(size)));
  return count;
}

}  // namespace braze::passes
