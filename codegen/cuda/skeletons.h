#pragma once

#include <optional>
#include <string>

#include "codegen/cuda/generate.h"

/// The shapes that a kernel without a contraction can take.
namespace braze::codegen::cuda {

/// For an `ordered` kernel, such as a scatter.
KernelSource generate_ordered(const ir::Kernel& kernel, const std::string& name);

/// For a map that reads along another axis than it writes: tiles pass through shared memory.
std::optional<KernelSource> generate_transpose(const ir::Kernel& kernel, const std::string& name);

/// For any other map or reduction, as `choose_schedule` shares it out.
KernelSource generate_rows(const ir::Kernel& kernel, const std::string& name);

}  // namespace braze::codegen::cuda
