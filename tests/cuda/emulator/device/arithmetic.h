#pragma once

// CUDA's mathematical functions and intrinsics, on the host's libm.

#define UNARY(name)                \
  extern "C" double name(double);  \
  extern "C" float name##f(float); \
  inline float name(float x) { return name##f(x); }
#define BINARY(name)                      \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float); \
  inline float name(float x, float y) { return name##f(x, y); }

// clang-format off
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma) UNARY(sqrt) UNARY(cbrt) UNARY(fabs)
UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(nearbyint)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(fmin) BINARY(fmax)
BINARY(copysign) BINARY(nextafter)
#undef UNARY
#undef BINARY
    // clang-format on

    extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);
extern "C" double ldexp(double, int);
extern "C" float ldexpf(float, int);
extern "C" int abs(int);
extern "C" long long llabs(long long);
extern "C" void* memcpy(void*, const void*, unsigned long);

inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline long long abs(long long x) { return llabs(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }

#define isnan(x) __builtin_isnan(x)
#define isinf(x) (__builtin_isinf(x) != 0)
#define isfinite(x) __builtin_isfinite(x)
#define signbit(x) (__builtin_signbit(x) != 0)

#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __fdividef(x, y) (float(x) / float(y))
#define __frcp_rn(x) (1 / float(x))
#define __fsqrt_rn(x) sqrtf(x)
#define __frsqrt_rn(x) float(rsqrt(double(x)))
#define __fadd_rn(x, y) (float(x) + float(y))
#define __fsub_rn(x, y) (float(x) - float(y))
#define __fmul_rn(x, y) (float(x) * float(y))
#define __fdiv_rn(x, y) (float(x) / float(y))
#define __fmaf_rn(x, y, z) fmaf(x, y, z)
#define __dadd_rn(x, y) (double(x) + double(y))
#define __dsub_rn(x, y) (double(x) - double(y))
#define __dmul_rn(x, y) (double(x) * double(y))
#define __ddiv_rn(x, y) (double(x) / double(y))
#define __fma_rn(x, y, z) fma(double(x), double(y), double(z))

#define __float_as_int(x) __builtin_bit_cast(int, float(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, float(x))
#define __int_as_float(x) __builtin_bit_cast(float, int(x))
#define __uint_as_float(x) __builtin_bit_cast(float, unsigned(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, double(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, static_cast<long long>(x))

#define __popc(x) __builtin_popcount(x)
#define __popcll(x) __builtin_popcountll(x)
#define __ffs(x) __builtin_ffs(x)
#define __ffsll(x) __builtin_ffsll(x)
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned x, unsigned y) { return 1ull * x * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned __int128>(x) * y >> 64;
}

template <class X, class Y>
auto min(X x, Y y) -> decltype(x + y) {
  return y < x || x != x ? y : x;
}
template <class X, class Y>
auto max(X x, Y y) -> decltype(x + y) {
  return y > x || x != x ? y : x;
}
