#pragma once

#include <optional>

#include "ir/kernel.h"
#include "ir/target.h"

namespace braze::passes {

/// A contraction split in two. Each kernel has the parameters of the original, some now unused,
/// and after them the packed buffer.
struct Packing {
  ir::Kernel pack;      ///< Lays the right operand out as the product's register tiles read it.
  ir::Kernel contract;  ///< Reads that instead.
  ir::Sym elements;     ///< The length of the packed buffer, whose dtype is the product's.
};

/// Nothing, if the right operand is better read where it lies.
std::optional<Packing> pack_right(const ir::Kernel& kernel, bool is_constant,
                                  const ir::Target& target);

}  // namespace braze::passes
