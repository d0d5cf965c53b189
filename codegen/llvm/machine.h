#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/llvm/cpu.h"
#include "ir/loop_nest.h"

namespace braze::codegen {

enum class Format : std::uint8_t { Llvm, Assembly, Object };

/// One optimised module with a function for each nest, numbered from `first`. It needs no library
/// but libm and libc.
std::string translate(const std::vector<const ir::LoopNest*>& nests, const Cpu& cpu, Format format,
                      std::size_t first = 0);

inline std::string function_name(std::size_t nest) { return "kernel" + std::to_string(nest); }

}  // namespace braze::codegen
