#pragma once

// The functions that the generator's preamble writes in PTX, inside `#ifdef __CUDA_ARCH__`.

#include "arithmetic.h"
#include "collectives.h"
#include "tensor_cores.h"

inline float half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short float_to_half(float value) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}
