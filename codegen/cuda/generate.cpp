#include "codegen/cuda/generate.h"

#include "codegen/cuda/product.h"
#include "codegen/cuda/skeletons.h"

namespace braze::codegen::cuda {

KernelSource generate(const ir::Kernel& kernel, const std::string& name, const ir::Target& target) {
  if (kernel.contraction) return generate_product(kernel, name, target);
  if (kernel.ordered) return generate_ordered(kernel, name);
  if (std::optional<KernelSource> tiled = generate_transpose(kernel, name))
    return *std::move(tiled);
  return generate_rows(kernel, name);
}

}  // namespace braze::codegen::cuda
