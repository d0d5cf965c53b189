#pragma once

#include "codegen/cuda/generate.h"

namespace braze::codegen::cuda {

/// For a kernel with a contraction: a matrix product, a convolution as one, or attention.
KernelSource generate_product(const ir::Kernel& kernel, const std::string& name,
                              const ir::Target& target);

}  // namespace braze::codegen::cuda
