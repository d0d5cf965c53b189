#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/launch.h"
#include "passes/passes.h"
#include "passes/schedule/winograd_plan.h"
#include "runtime/elements.h"

namespace braze::passes {
namespace {

using namespace ir;
using scheduling::winograd::plan_for;

/// Sums of smaller weights times inputs whose squares are finite cannot overflow.
constexpr float kLargestWeight = 0x1p15F;
/// Multiples of this are taken for a filter that someone wrote down, or for quantised weights. With
/// integers for inputs, their direct sums are exact, and a program may count on that.
constexpr float kExactStep = 0x1p-8F;

/// What packed weights, or their scales, have to be.
struct Survey {
  template <class Element, class Bits>
  void add(const Storage& storage) {
    const std::span bits(reinterpret_cast<const Bits*>(storage.data()),
                         storage.bytes() / sizeof(Bits));
    is_trained |= std::ranges::any_of(bits, [](Bits weight) {
      return std::fmod(runtime::widen(std::bit_cast<Element>(weight)), kExactStep) != 0;
    });
    // Magnitudes are ordered as their bits are, with NaN last. The compiler vectorises this.
    constexpr Bits kMagnitude = std::numeric_limits<Bits>::max() / 2;
    constexpr std::size_t kBlock = 64;
    const auto limit = std::bit_cast<Bits>(Element(kLargestWeight));
    Bits too_large = 0;
    const auto note = [&](Bits weight) { too_large |= (weight & kMagnitude) >= limit ? 1 : 0; };
    std::size_t i = 0;
    for (; i + kBlock <= bits.size(); i += kBlock) {
      for (std::size_t j = 0; j < kBlock; ++j) note(bits[i + j]);
    }
    std::ranges::for_each(bits.subspan(i), note);
    is_bounded &= too_large == 0;
  }

  bool is_trained = false;
  bool is_bounded = true;
};

bool suits_winograd(const Node& node, const Target& target) {
  if (node.op != Op::Launch || !node.launch.kernel->contraction) return false;
  const Kernel& kernel = *node.launch.kernel;
  if (kernel.contraction->panel == 0 || !plan_for(kernel, target)) return false;
  const std::vector<Operand> operands = operands_of(node);
  bool is_constant = true;
  Survey survey;
  for_each_part({&kernel.contraction->right, 1}, [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load) return;
    const Storage* packed = buffer_of(operands[part->slot])->constant.get();
    is_constant &= packed != nullptr;
    if (!is_constant) return;
    if (part->dtype == DType::Float32) survey.add<float, std::uint32_t>(*packed);
    if (part->dtype == DType::Float16) survey.add<runtime::Half, std::uint16_t>(*packed);
    if (part->dtype == DType::BFloat16) survey.add<runtime::BFloat, std::uint16_t>(*packed);
  });
  return is_constant && survey.is_trained && survey.is_bounded;
}

Expr without_cast(const Expr& value) {
  const bool is_cast = value->kind == ExprNode::Kind::Apply && value->op == ScalarOp::Cast;
  return is_cast ? value->operands[0] : value;
}

/// Whether all that a kernel does is to copy one buffer and to put constants round it.
bool only_pads(const Kernel& kernel) {
  if (kernel.stores.size() != 1 || kernel.axes.empty()) return false;
  const Expr value = without_cast(kernel.stores[0].value);
  if (value->kind != ExprNode::Kind::Guard) return false;
  const Expr inside = without_cast(value->operands[1]);
  return kernel.stores[0].offset == scheduling::flat_position(kernel.axes) &&
         inside->kind == ExprNode::Kind::Load && inside->operands.empty() &&
         value->operands[2]->kind == ExprNode::Kind::Constant;
}

/// The launch that pads the left operand of `node`, if it would do the same in the place of `node`.
const Node* padding_of(const Node& node, const Timeline& timeline, const Effects& effects) {
  const Expr left = without_cast(node.launch.kernel->contraction->left);
  if (left->kind != ExprNode::Kind::Load) return nullptr;
  const Var* padded = buffer_of(operands_of(node)[left->slot]);
  const Node* source = padded->producer;
  const bool suits = source != nullptr && padded->block == node.output()->block &&
                     source->op == Op::Launch && source->launch.faults.empty() &&
                     only_pads(*source->launch.kernel) && !effects.is_mutable(padded) &&
                     !timeline.inputs_may_change(*source, timeline.position(node));
  return suits ? source : nullptr;
}

Node marked(const Node& node, const Node* padding) {
  Draft draft{.outputs = node.outputs,
              .faults = node.launch.faults,
              .name = node.launch.name,
              .origin = node.origin};
  draft.name.replace(0, draft.name.find('_'), "winograd");
  Kernel kernel = adopt(draft, node);
  kernel.contraction->winograd = true;
  if (padding != nullptr) {
    const Kernel pad = adopt(draft, *padding);
    Syms indices;
    Syms extents;
    for (const Axis& axis : pad.axes) {
      indices.push_back(axis.index);
      extents.push_back(axis.extent);
    }
    FreeIndices free;
    Expr& left = kernel.contraction->left;
    left = rewrite({&left, 1}, [&](ExprNode& part) {
      if (part.kind != ExprNode::Kind::Load) return;
      const Syms at = unflatten(Layout::contiguous(extents), part.index);
      part = *scheduling::Substitution(free, indices, at)(pad.stores[0].value);
    })[0];
  }
  kernel.parameters = draft.kernel.parameters;
  draft.kernel = std::move(kernel);
  return make_launch(std::move(draft));
}

}  // namespace

void choose_winograd(Graph& graph, const Effects& effects, const Target& target) {
  for (const auto& block : graph.blocks) {
    std::optional<Timeline> timeline;
    for (Node& node : block->nodes) {
      if (!suits_winograd(node, target)) continue;
      if (!timeline) timeline.emplace(*block, effects);
      Node launch = marked(node, padding_of(node, *timeline, effects));
      // The window is lost if the indices into the padding do not simplify.
      node = plan_for(*launch.launch.kernel, target) ? std::move(launch) : marked(node, nullptr);
    }
  }
}

}  // namespace braze::passes
