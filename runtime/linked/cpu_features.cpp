#ifdef __x86_64__
#if defined(__clang__) && !defined(_Bool)
#define _Bool bool  // glibc 2.36 spells it so in this header, which only g++ takes in C++.
#endif
#include <sys/platform/x86.h>
#endif

#include <algorithm>
#include <string_view>

#include "runtime/fail.h"
#include "runtime/linked/parts.h"

namespace braze::runtime {

/// Code for AArch64 uses only what all such CPUs have.
void require_cpu_features([[maybe_unused]] const image::Machine& machine) {
#ifdef __x86_64__
  // By LLVM's names, the extensions that it may choose instructions from of its own accord. Those
  // that are too new for the C library to know are turned off in codegen/llvm/cpu.cpp.
  static constexpr std::pair<std::string_view, unsigned> kFeatures[] = {
      {"sse3", x86_cpu_SSE3},
      {"ssse3", x86_cpu_SSSE3},
      {"sse4.1", x86_cpu_SSE4_1},
      {"sse4.2", x86_cpu_SSE4_2},
      {"sse4a", x86_cpu_SSE4A},
      {"popcnt", x86_cpu_POPCNT},
      {"lzcnt", x86_cpu_LZCNT},
      {"movbe", x86_cpu_MOVBE},
      {"bmi", x86_cpu_BMI1},
      {"bmi2", x86_cpu_BMI2},
      {"tbm", x86_cpu_TBM},
      {"gfni", x86_cpu_GFNI},
      {"avx", x86_cpu_AVX},
      {"avx2", x86_cpu_AVX2},
      {"f16c", x86_cpu_F16C},
      {"fma", x86_cpu_FMA},
      {"fma4", x86_cpu_FMA4},
      {"xop", x86_cpu_XOP},
      {"avxvnni", x86_cpu_AVX_VNNI},
      {"avx512f", x86_cpu_AVX512F},
      {"avx512bw", x86_cpu_AVX512BW},
      {"avx512cd", x86_cpu_AVX512CD},
      {"avx512dq", x86_cpu_AVX512DQ},
      {"avx512vl", x86_cpu_AVX512VL},
      {"avx512bf16", x86_cpu_AVX512_BF16},
      {"avx512bitalg", x86_cpu_AVX512_BITALG},
      {"avx512fp16", x86_cpu_AVX512_FP16},
      {"avx512ifma", x86_cpu_AVX512_IFMA},
      {"avx512vbmi", x86_cpu_AVX512_VBMI},
      {"avx512vbmi2", x86_cpu_AVX512_VBMI2},
      {"avx512vnni", x86_cpu_AVX512_VNNI},
      {"avx512vpopcntdq", x86_cpu_AVX512_VPOPCNTDQ},
  };
  std::string lacking;
  for (const auto& [name, feature] : kFeatures) {
    if (std::ranges::count(machine.cpu_features, name) == 0 || x86_cpu_active(feature)) continue;
    lacking.append(lacking.empty() ? "" : ", ").append(name);
  }
  if (lacking.empty()) return;
  fail("", "this library was compiled for {}, but this CPU lacks {}: compile it for an older one",
       machine.target, lacking);
#endif
}

}  // namespace braze::runtime
