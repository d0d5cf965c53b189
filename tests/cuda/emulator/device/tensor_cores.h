#pragma once

// ldmatrix and mma, element by element, from the tables of "Warp-level matrix instructions" in the
// PTX manual. They agree with the layouts of CUTLASS's MMA_Traits and Copy_Traits. A lane's `group`
// is the manual's groupID, and its `member` the threadID_in_group.

#include "collectives.h"

namespace emulator {

/// A register holds two halves, the earlier one in its low bits.
inline unsigned short half_of(const unsigned* registers, int i) {
  return registers[i / 2] >> (i % 2 * 16);
}

/// Lanes 8m to 8m + 7 name the rows of matrix m. Each group gets a row, or with .trans a column.
inline void ldmatrix(unsigned (&to)[4], const unsigned short* row, bool is_transposed) {
  struct Row {
    unsigned short at[8];
  };
  if (reinterpret_cast<unsigned long>(row) % 16 != 0) trap("ldmatrix of a misaligned row");
  const Lanes<Row> rows = exchange(~0u, Row(*reinterpret_cast<const Row*>(row)));
  const int group = lane() >> 2, member = lane() % 4;
  for (int m = 0; m < 4; ++m) {
    const auto element = [&](int i) -> unsigned {
      return is_transposed ? rows[8 * m + i].at[group] : rows[8 * m + group].at[i];
    };
    to[m] = element(2 * member) | element(2 * member + 1) << 16;
  }
}

/// The first half of the registers of m16n8k16 lie as those of m16n8k8 do.
template <int kDepth, class Widen>
[[gnu::no_sanitize_thread]] void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0,
                                     unsigned b1, Widen widen) {
  struct Fragments {
    unsigned a[4], b[2];
  };
  const Lanes<Fragments> lanes = exchange(~0u, Fragments{{a[0], a[1], a[2], a[3]}, {b0, b1}});
  const int my_group = lane() >> 2, my_member = lane() % 4;
  float left[16][kDepth], right[kDepth][8];
  for (int member = 0; member < 4; ++member) {
    const Fragments of_rows = lanes[4 * my_group + member];
    for (int i = 0; i < kDepth / 2; ++i) {
      const int row = i < 2 || (i >= 4 && i < 6) ? my_group : my_group + 8;
      left[row][member * 2 + (i & 1) + (i < 4 ? 0 : 8)] = widen(half_of(of_rows.a, i));
    }
    for (int group = 2 * my_member; group < 2 * my_member + 2; ++group) {
      const Fragments of_column = lanes[4 * group + member];
      for (int i = 0; i < kDepth / 4; ++i) {
        right[member * 2 + (i & 1) + (i < 2 ? 0 : 8)][group] = widen(half_of(of_column.b, i));
      }
    }
  }
  for (int i = 0; i < 4; ++i) {
    const int row = i < 2 ? my_group : my_group + 8, column = my_member * 2 + (i & 1);
    for (int k = 0; k < kDepth; ++k) c[i] += left[row][k] * right[k][column];
  }
}

inline float from_float16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline float from_bfloat16(unsigned short bits) { return __builtin_bit_cast(float, bits << 16); }

}  // namespace emulator

inline void load_fragments(unsigned (&to)[4], const unsigned short* row) {
  emulator::ldmatrix(to, row, false);
}
inline void load_transposed_fragments(unsigned (&to)[4], const unsigned short* row) {
  emulator::ldmatrix(to, row, true);
}
inline void mma_m16n8k8_f16(float (&c)[4], unsigned a0, unsigned a1, unsigned b0) {
  emulator::mma<8>(c, {a0, a1}, b0, 0, emulator::from_float16);
}
inline void mma_m16n8k16_f16(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  emulator::mma<16>(c, a, b0, b1, emulator::from_float16);
}
inline void mma_m16n8k16_bf16(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  emulator::mma<16>(c, a, b0, b1, emulator::from_bfloat16);
}
