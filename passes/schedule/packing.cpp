#include "passes/schedule/packing.h"

#include <algorithm>

#include "ir/products.h"
#include "passes/schedule/blocking.h"
#include "passes/schedule/rewriting.h"
#include "passes/schedule/tile.h"
#include "passes/schedule/winograd_plan.h"

namespace braze::passes {
namespace {

using namespace scheduling;

/// Numbers the indices from 0, whichever others the product had.
void renumber_axes(ir::Kernel& pack, ir::FreeIndices& free) {
  Syms old_indices;
  Syms new_indices;
  for (Axis& axis : pack.axes) {
    old_indices.push_back(axis.index);
    axis = Axis(static_cast<int>(new_indices.size()), axis.extent);
    new_indices.push_back(axis.index);
  }
  pack.stores = Substitution(free, old_indices, new_indices)(pack.stores);
}

class Packer {
 public:
  Packer(const ir::Kernel& kernel, int width)
      : packing_{.contract = kernel},
        product_(*packing_.contract.contraction),
        fresh_(kernel),
        width_(width) {}

  Packing run(bool stays_narrow) {
    if (!is_floating(product_.right->dtype)) {
      pack_for_byte_dots();
    } else {
      product_.right = stays_narrow ? pack_apart(product_.right) : pack(product_.right);
    }
    product_.panel = width_;
    for (Packing::Pack& pack : packing_.packs) {
      pack.kernel.parameters = packing_.contract.parameters;
    }
    return packing_;
  }

 private:
  /// Gives the load that stands for `part`. The layout is [batch][panel][depth][column within the
  /// panel], less the axes that `part` is free of. The last `inner` axes of the depth come last.
  Expr pack(const Expr& part, int inner = 0) {
    const Axis panel = fresh_.make(ceil_div(product_.column.extent, width_));
    const Axis within = fresh_.make(width_);
    Axes layout = product_.batch;
    std::erase_if(layout, [&](const Axis& axis) { return !free_.uses(part, axis.index); });
    layout.push_back(panel);
    std::ranges::copy_if(product_.depth, std::back_inserter(layout),
                         [&](const Axis& axis) { return free_.uses(part, axis.index); });
    layout.insert(layout.end() - inner, within);
    const Sym offset = flat_position(layout);

    const int slot = static_cast<int>(packing_.contract.parameters.size());
    packing_.contract.parameters.push_back({.dtype = part->dtype});
    ir::Contraction source = product_;
    source.right = part;
    const Expr value = column_or_zero(source, panel.index * width_ + within.index, free_);
    ir::Kernel kernel{.axes = layout, .stores = {{.slot = slot, .offset = offset, .value = value}}};
    renumber_axes(kernel, free_);
    packing_.packs.push_back({std::move(kernel), points_of(layout)});

    const Sym& column = product_.column.index;
    const Substitution to_panels(free_, {panel.index, within.index},
                                 {floor_div(column, width_), mod(column, width_)});
    return ir::expr::load(part->dtype, slot, to_panels(offset));
  }

  /// Packs the narrow matrix and each of its scales, and leaves the arithmetic between them.
  Expr pack_apart(const Expr& part) {
    const Expr matrix = widening_of(product_).matrix;
    const std::function<Expr(const Expr&)> split = [&](const Expr& value) {
      if (value == matrix) return pack(value);
      if (!free_.uses(value, product_.depth.back().index)) {
        return value->kind == ExprNode::Kind::Constant ? value : pack(value);
      }
      ExprNode node = *value;
      for (Expr& operand : node.operands) operand = split(operand);
      return ir::expr::rebuild(std::move(node));
    };
    return split(part);
  }

  /// Gives the depth a last axis for the bytes of one dot, which lie side by side.
  void pack_for_byte_dots() {
    const Axis step = product_.depth.back();
    const Axis dot = fresh_.make(floor_div(step.extent, ir::kBytesOfDot));
    const Axis byte = fresh_.make(ir::kBytesOfDot);
    Substitution in_dots(free_, {step.index}, {dot.index * ir::kBytesOfDot + byte.index});
    product_.depth.back() = dot;
    product_.depth.push_back(byte);
    product_.left = in_dots(product_.left);
    const Expr bytes = ir::expr::cast(DType::Int8, in_dots(product_.right));
    product_.right =
        ir::expr::cast(DType::Int32, pack(bytes, free_.uses(bytes, byte.index) ? 1 : 0));
  }

  Packing packing_;
  ir::Contraction& product_;
  ir::FreeIndices free_;
  FreshAxes fresh_;
  const int width_;
};

}  // namespace

bool is_worth_packing(const ir::Contraction& product, bool is_constant) {
  if (product.panel != 0 || known_le(product.column.extent, 2)) return false;
  if (is_constant || !is_floating(product.right->dtype)) return true;
  return wants_copy_of_right(product) && !copies_right_in_pieces(product);
}

int panel_width(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                const std::set<int>& at_hand) {
  for (const ir::Kernel* kernel : kernels) {
    if (const auto plan = winograd::plan_for(*kernel, target)) return plan->columns();
  }
  return choose_panel(kernels, target, at_hand);
}

Packing pack_right(const ir::Kernel& kernel, int width, bool stays_narrow) {
  return Packer(kernel, width).run(stays_narrow);
}

}  // namespace braze::passes
