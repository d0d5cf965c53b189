// Tensor cores. A fragment is a warp's 8 by 8 matrix of halves, one register to a lane: lane `l`
// holds row `l / 4`, columns `2 * (l % 4)` and the next. See "Warp-level matrix instructions" in
// the PTX manual.

#ifdef __CUDA_ARCH__
/// Four fragments. Lane `l` gives the address of row `l % 8` of fragment `l / 8`.
__device__ __forceinline__ void load_fragments(u32 (&to)[4], const u16* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(u32(__cvta_generic_to_shared(row)))
               : "memory");
}

__device__ __forceinline__ void load_transposed_fragments(u32 (&to)[4], const u16* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(u32(__cvta_generic_to_shared(row)))
               : "memory");
}

__device__ __forceinline__ void mma_m16n8k8_f16(float (&c)[4], u32 a0, u32 a1, u32 b0) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(b0));
}

__device__ __forceinline__ void mma_m16n8k16_f16(float (&c)[4], const u32 (&a)[4], u32 b0, u32 b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ __forceinline__ void mma_m16n8k16_bf16(float (&c)[4], const u32 (&a)[4], u32 b0,
                                                  u32 b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
#endif

struct Float16 {
  static constexpr u32 kExponent = 0x7c00;
  static __device__ __forceinline__ u16 rounded(float value) { return float_to_half(value); }
  static __device__ __forceinline__ void add(float (&c)[4], const u32 (&a)[4], u32 b0, u32 b1) {
    mma_m16n8k16_f16(c, a, b0, b1);
  }
};

/// sm_75 takes half the depth at a time.
struct TuringFloat16 : Float16 {
  static __device__ __forceinline__ void add(float (&c)[4], const u32 (&a)[4], u32 b0, u32 b1) {
    mma_m16n8k8_f16(c, a[0], a[1], b0);
    mma_m16n8k8_f16(c, a[2], a[3], b1);
  }
};

struct BFloat16 {
  static constexpr u32 kExponent = 0x7f80;
  static __device__ __forceinline__ u16 rounded(float value) { return float_to_bfloat(value); }
  static __device__ __forceinline__ void add(float (&c)[4], const u32 (&a)[4], u32 b0, u32 b1) {
    mma_m16n8k16_bf16(c, a, b0, b1);
  }
};

/// Multiplies tiles of halves. Each warp keeps kRows by kColumns float sums in registers, for one
/// of kSlices parts of the depth. Warps beyond those have nothing to do.
template <class Format, class LeftTile, class RightTile, int kRows, int kColumns, int kSliceCount>
struct MmaProduct {
  using Left = LeftTile;
  using Right = RightTile;
  using Sum = float;
  static constexpr int kSlices = kSliceCount;
  static constexpr u32 kDown = Left::kOuter / kRows, kAcross = Right::kOuter / kColumns;

  static __device__ __forceinline__ u16 element_of(float value) { return Format::rounded(value); }
  /// Of one half, or of two.
  static __device__ __forceinline__ bool is_finite(u32 bits) {
    return (~bits & Format::kExponent) != 0 && (~bits & Format::kExponent << 16) != 0;
  }

  __device__ __forceinline__ void add(Left& left, Right& right) {
    if (slice() >= kSlices) return;
#pragma unroll 4
    for (int step = 0; step < Left::kDepth / (kSlices * 16); ++step) {
      const int depth = (step * kSlices + (kSlices == 1 ? 0 : slice())) * 16;
      u32 a[kRows / 16][4];
#pragma unroll
      for (int i = 0; i < kRows / 16; ++i) read<8>(left, first_row() + 16 * i, depth, a[i]);
#pragma unroll
      for (int j = 0; j < kColumns / 16; ++j) {
        u32 b[4];
        read<16>(right, first_column() + 16 * j, depth, b);
#pragma unroll
        for (int i = 0; i < kRows / 16; ++i) {
          Format::add(sums[i][2 * j], a[i], b[0], b[1]);
          Format::add(sums[i][2 * j + 1], a[i], b[2], b[3]);
        }
      }
    }
  }

  /// Calls `visit(slice, row, column, sum)` for each of this thread's sums.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
    if (slice() >= kSlices) return;
    const int row = first_row() + threadIdx.x % 32 / 4;
    const int column = first_column() + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < kRows / 16; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns / 8; ++j) {
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          visit(slice(), row + 16 * i + k / 2 * 8, column + 8 * j + k % 2, sums[i][j][k]);
        }
      }
    }
  }

  static __device__ __forceinline__ u32 warp() { return threadIdx.x / 32; }
  static __device__ __forceinline__ int slice() { return warp() / (kDown * kAcross); }
  static __device__ __forceinline__ int first_row() { return warp() / kAcross % kDown * kRows; }
  static __device__ __forceinline__ int first_column() { return warp() % kAcross * kColumns; }

  /// 16 by 16 elements as fragments whose columns run along the depth. A lane with kOuterBit set
  /// names the second half of `outer`, which puts the registers in the order that mma wants.
  template <int kOuterBit, class Tile>
  static __device__ __forceinline__ void read(Tile& tile, int outer, int depth, u32 (&to)[4]) {
    const int line = threadIdx.x % 8;
    outer += threadIdx.x & kOuterBit ? 8 : 0;
    depth += threadIdx.x & (24 - kOuterBit) ? 8 : 0;
    if constexpr (Tile::kAlongDepth) {
      load_fragments(to, &tile.at(outer + line, depth));
    } else {
      load_transposed_fragments(to, &tile.at(outer, depth + line));
    }
  }

  float sums[kRows / 16][kColumns / 8][4] = {};
};
