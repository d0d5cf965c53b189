/// One block's tile of a matrix product. While a step's tiles are multiplied, the next are on their
/// way through registers into a second pair, so a step takes one barrier.
template <class Product, int kThreads, int kSlab, int kWidth, int kBytes, class Step,
          class LoadLeft, class LoadRight, class Finish>
__device__ __forceinline__ void tiled_product(Step steps, const LoadLeft& load_left,
                                              const LoadRight& load_right, const Finish& finish) {
  struct Operands {
    typename Product::Left left;
    typename Product::Right right;
  };
  union Shared {
    Operands operands[2];
    Sums<Product, kSlab> sums;
  };
  __builtin_assume(threadIdx.x < kThreads);
  Shared& shared = shared_as<Shared, kBytes>();
  Prefetch<typename Product::Left, kThreads> left;
  Prefetch<typename Product::Right, kThreads> right;
  Product product;
  const auto fetch = [&](Step step) {
    left.fetch(load_left, step);
    right.fetch(load_right, step);
  };
  const auto stage = [&](Step step) {
    left.stage(shared.operands[step & 1].left);
    right.stage(shared.operands[step & 1].right);
  };
  if (steps > 0) {
    fetch(0);
    stage(0);
    __syncthreads();
#pragma unroll 1
    for (Step step = 0; step < steps; ++step) {
      if (step + 1 < steps) fetch(step + 1);
      product.add(shared.operands[step & 1].left, shared.operands[step & 1].right);
      if (step + 1 < steps) stage(step + 1);
      __syncthreads();
    }
  }
  finish_results<kThreads, kWidth>(product, shared.sums, finish);
}
