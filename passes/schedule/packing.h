#pragma once

#include <set>
#include <span>
#include <vector>

#include "ir/kernel.h"
#include "ir/target.h"

namespace braze::passes {

/// A contraction, split from the work that lays its right operand out as the register tiles read
/// it. Each kernel has the parameters of the original, some now unused, and after them a buffer for
/// each of `packs`.
struct Packing {
  struct Pack {
    ir::Kernel kernel;
    ir::Sym elements;  ///< The length of the buffer that it fills.
  };

  std::vector<Pack> packs;
  ir::Kernel contract;
};

/// False, if the right operand is better read where it lies, or copied by the kernel itself.
bool is_worth_packing(const ir::Contraction& product, bool is_constant);

/// One width of panel for the products that share a right operand, so that they share its copy.
/// It is one of the widths of the copies `at_hand`, if that is nearly as fast as any.
int panel_width(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                const std::set<int>& at_hand = {});

/// The packs depend on the right operand and on `width` alone. If it `stays_narrow`, an operand
/// that widens and scales a matrix of halves or bytes leaves that as it is, with the scales apart.
Packing pack_right(const ir::Kernel& kernel, int width, bool stays_narrow = false);

}  // namespace braze::passes
