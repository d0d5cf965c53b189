// Tiles in shared memory, and the ways into and out of them. No lambda in this folder has an `auto`
// parameter, as NVRTC takes those for host code.

/// What a thread moves at once. Halves travel in pairs, so that no register is taken apart.
template <class T, int kWidth, bool kPaired = (sizeof(T) == 2 && kWidth > 1)>
struct ChunkOf {
  using Type = Pack<T, kWidth>;
};
template <class T, int kWidth>
struct ChunkOf<T, kWidth, true> {
  using Type = Pack<u32, kWidth / 2>;
};

/// Part of an operand. It lies as it does in global memory, in lines that run along the depth or
/// across it, so that nothing is transposed on the way in.
template <class T, int kOuterSize, int kDepthSize, bool kIsAlongDepth, int kChunkWidth>
struct alignas(16) Tile {
  using Element = T;
  using Chunk = typename ChunkOf<T, kChunkWidth>::Type;
  static constexpr int kOuter = kOuterSize, kDepth = kDepthSize, kWidth = kChunkWidth;
  static constexpr bool kAlongDepth = kIsAlongDepth;
  static constexpr int kLines = kAlongDepth ? kOuter : kDepth;
  static constexpr int kLength = kAlongDepth ? kDepth : kOuter;

  __device__ __forceinline__ T& at(int outer, int depth) {
    return kAlongDepth ? lines[outer][depth] : lines[depth][outer];
  }

  // With an odd number of 16 bytes to a line, eight lines in a row start in different banks.
  T lines[kLines][kLength + (kLength * sizeof(T) < 32 ? 0 : 16 / sizeof(T))];
};

/// A thread's share of a tile, in registers: fetched before a step's arithmetic, staged after it.
template <class Tile, int kThreads>
struct Prefetch {
  using Chunk = typename Tile::Chunk;
  static constexpr int kAcross = Tile::kLength / Tile::kWidth;
  static constexpr int kChunks = Tile::kLines * kAcross;
  static constexpr int kCount = (kChunks + kThreads - 1) / kThreads;

  /// `load(step, outer, depth)` counts in chunks along a line, and gives zeros past the end.
  template <class Load, class Step>
  __device__ __forceinline__ void fetch(const Load& load, Step step) {
    for_each([&](Chunk& chunk, int line, int place) {
      chunk = Tile::kAlongDepth ? load(step, line, place) : load(step, place, line);
    });
  }

  __device__ __forceinline__ void stage(Tile& tile) {
    for_each([&](Chunk& chunk, int line, int place) {
      *(Chunk*)&tile.lines[line][place * Tile::kWidth] = chunk;
    });
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const u32 number = threadIdx.x + i * kThreads;
      u32 line = number / kAcross;
      // Eight threads store at once. Of lines of 64 bytes, those four apart share no bank.
      if (kAcross == 4 && Tile::kLines % 8 == 0) {
        line = (line & ~7u) | (line & 1) << 2 | (line & 6) >> 1;
      }
      if (kChunks % kThreads == 0 || number < kChunks) visit(chunks[i], line, number % kAcross);
    }
  }

  Chunk chunks[kCount];
};

/// Some rows of a product's results. Each slice of the depth has its own, until they are read.
template <class Product, int kRows>
struct alignas(16) Sums {
  using Sum = typename Product::Sum;
  static constexpr int kColumns = Product::Right::kOuter;

  __device__ __forceinline__ void collect(Product& product, int first_row) {
    product.for_each([&](int slice, int row, int column, const Sum& sum) {
      const bool is_here = kRows == Product::Left::kOuter || u32(row - first_row) < kRows;
      if (is_here) slices[slice][row - first_row][column] = sum;
    });
  }

  template <int kWidth>
  __device__ __forceinline__ Pack<Sum, kWidth> total(int row, int column) {
    auto totals = *(Pack<Sum, kWidth>*)&slices[0][row][column];
#pragma unroll
    for (int slice = 1; slice < Product::kSlices; ++slice) {
      const auto part = *(Pack<Sum, kWidth>*)&slices[slice][row][column];
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane) totals.at[lane] += part.at[lane];
    }
    return totals;
  }

  Sum slices[Product::kSlices][kRows][kColumns + (kColumns < 32 ? 0 : 8)];
};

/// Calls `finish(row, chunk, sums)` for all of a block's results. They pass through shared memory,
/// so that neighbouring threads store neighbouring elements, and an epilogue's code exists once.
template <int kThreads, int kWidth, class Product, int kRows, class Finish>
__device__ __forceinline__ void finish_results(Product& product, Sums<Product, kRows>& sums,
                                               const Finish& finish) {
  constexpr u32 kAcross = Product::Right::kOuter / kWidth;
#pragma unroll 1
  for (int first = 0; first < Product::Left::kOuter; first += kRows) {
    sums.collect(product, first);
    __syncthreads();
#pragma unroll 1
    for (u32 number = threadIdx.x; number < kRows * kAcross; number += kThreads) {
      const int row = number / kAcross, chunk = number % kAcross;
      finish(first + row, chunk, sums.template total<kWidth>(row, chunk * kWidth));
    }
    __syncthreads();
  }
}

template <class Layout, int kBytes>
__device__ __forceinline__ Layout& shared_as() {
  static_assert(sizeof(Layout) <= kBytes, "the launch asks for too little shared memory");
  extern __shared__ uint4 shared_memory[];
  return *(Layout*)shared_memory;
}
