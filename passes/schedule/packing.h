#pragma once

#include <set>
#include <span>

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

/// False, if the right operand is better read where it lies.
bool is_worth_packing(const ir::Contraction& product, bool is_constant);

/// One width of panel for the products that share a right operand, so that they share its copy.
/// It is one of the widths of the copies `at_hand`, if that is nearly as fast as any.
int panel_width(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                const std::set<int>& at_hand = {});

/// The `pack` kernel depends on the right operand and on `width` alone.
Packing pack_right(const ir::Kernel& kernel, int width);

}  // namespace braze::passes
