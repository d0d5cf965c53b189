#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::codegen {

// In all of these, an empty `cpu` is the host's.

ir::Target target_of(const std::string& cpu);
bool host_supports(const std::string& cpu);

enum class Format : std::uint8_t { Llvm, Assembly, Object };

/// One optimised module with a function for each nest. It needs no library but libm and libc.
std::string translate(const std::vector<const ir::LoopNest*>& nests, const std::string& cpu,
                      Format format);

inline std::string function_name(std::size_t nest) { return "kernel" + std::to_string(nest); }

}  // namespace braze::codegen
