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
  Shared& shared = shared_as<Shared, kBytes>();
  Prefetch<typename Product::Left, kThreads> left;
  Prefetch<typename Product::Right, kThreads> right;
  Product product;
#pragma unroll 1
  for (Step step = -1; step < steps; ++step) {
    const Step next = step + 1;
    if (next < steps) {
      left.fetch(load_left, next);
      right.fetch(load_right, next);
    }
    if (step >= 0) product.add(shared.operands[step & 1].left, shared.operands[step & 1].right);
    if (next < steps) {
      left.stage(shared.operands[next & 1].left);
      right.stage(shared.operands[next & 1].right);
    }
    __syncthreads();
  }
  finish_results<kThreads, kWidth>(product, shared.sums, finish);
}
