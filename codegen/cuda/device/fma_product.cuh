/// Multiplies tiles of floats or doubles. Each thread keeps kRows by kColumns sums in registers,
/// for one of kSlices parts of the depth. Threads beyond those have nothing to do.
template <class LeftTile, class RightTile, int kRows, int kColumns, int kSliceCount>
struct FmaProduct {
  using Left = LeftTile;
  using Right = RightTile;
  using Sum = typename Left::Element;
  static constexpr int kSlices = kSliceCount;
  static constexpr int kStep = 16 / sizeof(Sum);
  static constexpr u32 kDown = Left::kOuter / kRows, kAcross = Right::kOuter / kColumns;

  static __device__ __forceinline__ Sum element_of(Sum value) { return value; }
  static __device__ __forceinline__ bool is_finite(Sum value) { return value - value == 0; }

  __device__ __forceinline__ void add(Left& left, Right& right) {
    if (slice() >= kSlices) return;
#pragma unroll 4
    for (int step = 0; step < Left::kDepth / (kSlices * kStep); ++step) {
      const int depth = (step * kSlices + (kSlices == 1 ? 0 : slice())) * kStep;
      Sum a[kRows][kStep], b[kColumns][kStep];
      read(left, threadIdx.x / kAcross % kDown, depth, a);
      read(right, threadIdx.x % kAcross, depth, b);
#pragma unroll
      for (int k = 0; k < kStep; ++k) {
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
#pragma unroll
          for (int j = 0; j < kColumns; ++j) sums[i][j] = fma(a[i][k], b[j][k], sums[i][j]);
        }
      }
    }
  }

  /// Calls `visit(slice, row, column, sum)` for each of this thread's sums.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
    if (slice() >= kSlices) return;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns; ++j) {
        visit(slice(), place<Left, kRows>(threadIdx.x / kAcross % kDown, i),
              place<Right, kColumns>(threadIdx.x % kAcross, j), sums[i][j]);
      }
    }
  }

  static __device__ __forceinline__ int slice() { return threadIdx.x / (kDown * kAcross); }

  /// Where a thread's `i`th row or column lies. Threads take turns: with single lines of a tile
  /// that runs along the depth, or with vectors of one that does not. Neither way shares a bank.
  template <class Tile, int kCount>
  static __device__ __forceinline__ int place(int thread, int i) {
    constexpr int kRun = Tile::kAlongDepth ? 1 : kCount < kStep ? kCount : kStep;
    return (i / kRun * (Tile::kOuter / kCount) + thread) * kRun + i % kRun;
  }

  template <class Tile, int kCount>
  static __device__ __forceinline__ void read(Tile& tile, int thread, int depth,
                                              Sum (&values)[kCount][kStep]) {
    constexpr int kRun = Tile::kAlongDepth || kCount > kStep ? kStep : kCount;
#pragma unroll
    for (int i = 0; i < kCount; i += Tile::kAlongDepth ? 1 : kRun) {
#pragma unroll
      for (int k = 0; k < kStep; k += Tile::kAlongDepth ? kRun : 1) {
        const auto run = *(Pack<Sum, kRun>*)&tile.at(place<Tile, kCount>(thread, i), depth + k);
#pragma unroll
        for (int lane = 0; lane < kRun; ++lane) {
          (Tile::kAlongDepth ? values[i][k + lane] : values[i + lane][k]) = run.at[lane];
        }
      }
    }
  }

  Sum sums[kRows][kColumns] = {};
};
