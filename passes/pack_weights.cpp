#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/launch.h"
#include "passes/passes.h"
#include "passes/schedule/packing.h"

namespace braze::passes {
namespace {

using namespace ir;

/// `value`, in the graph's symbols rather than the kernel's.
Sym outside(const Sym& value, const Kernel& kernel, const std::vector<Operand>& operands) {
  return value.substitute([&](const Sym& symbol) -> std::optional<Sym> {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (kernel.parameters[i].symbol == symbol) return std::get<Sym>(operands[i]);
    }
    return std::nullopt;
  });
}

bool has_constant_right(const Kernel& kernel, const std::vector<Operand>& operands,
                        const Constants& constants) {
  bool is_constant = true;
  for_each_part({&kernel.contraction->right, 1}, [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Load || part->kind == ExprNode::Kind::Scalar) {
      is_constant = is_constant && constants.contains(std::get<Var*>(operands[part->slot]));
    }
    part->index.for_each_variable([&](const Sym& variable) {
      const Atom& atom = *variable.as_atom();
      const Sym& value = atom.kind == Atom::Kind::Index ? atom.left : variable;
      is_constant = is_constant && outside(value, kernel, operands).is_constant();
    });
  });
  return is_constant;
}

}  // namespace

void pack_weights(Graph& graph, const Effects& effects, const Target& target) {
  const Constants constants(graph, effects);
  for (const auto& block : graph.blocks) {
    for (auto node = block->nodes.begin(); node != block->nodes.end(); ++node) {
      if (node->op != Op::Launch || !node->launch.kernel->contraction) continue;
      const Kernel& kernel = *node->launch.kernel;
      std::vector<Operand> operands = operands_of(*node);
      std::optional<Packing> packing =
          pack_right(kernel, has_constant_right(kernel, operands, constants), target);
      if (!packing) continue;
      Var* packed = graph.add_var(Type::Buffer);
      packed->dtype = kernel.contraction->right->dtype;
      packed->layout = Layout::contiguous({outside(packing->elements, kernel, operands)});
      operands.emplace_back(packed);
      const Launch& launch = node->launch;
      graph.insert(
          *block, node,
          make_launch(
              {std::move(packing->pack), operands, {packed}, launch.faults, "pack", node->origin}));
      *node = make_launch({std::move(packing->contract), operands, node->outputs, launch.faults,
                           launch.name, node->origin});
    }
  }
}

}  // namespace braze::passes
