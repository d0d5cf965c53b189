#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/target.h"

namespace braze::codegen {

enum class Family : std::uint8_t { X86_64, AArch64 };

#ifdef __aarch64__
constexpr Family kHostFamily = Family::AArch64;
#else
constexpr Family kHostFamily = Family::X86_64;
#endif

/// A processor to generate code for, in LLVM's terms.
struct Cpu {
  /// One of the host's family, or with an empty name the host's own.
  static Cpu named(const std::string& name);
  /// For code that runs elsewhere, and uses only extensions that its library can check for.
  /// `target` is "native", a family or a CPU. If empty: any recent CPU of the host's family.
  static Cpu for_library(const std::string& target);

  [[nodiscard]] std::string description() const {
    return family == Family::X86_64 ? name : "aarch64";
  }
  /// Those that it has, in order. Only for x86-64: elsewhere all have the same vectors.
  [[nodiscard]] std::vector<std::string> extensions() const;
  [[nodiscard]] bool has(const std::string& extension) const;

  Family family = kHostFamily;
  std::string name;
  std::vector<std::string> changes;  ///< Such as "+avx2" and "-fma", to what the name implies.
  std::string tuning;                ///< Another CPU, whose timings count.
};

ir::Target target_of(const Cpu& cpu);
bool host_supports(const Cpu& cpu);

}  // namespace braze::codegen
