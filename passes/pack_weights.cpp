#include <map>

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

struct Product {
  Block* block;
  std::list<Node>::iterator node;
};

/// What products with one right operand have in common: its dtype, columns and buffers. Others that
/// have this too only get a width of panel that was chosen for more than themselves.
std::vector<std::int64_t> key_of(const Kernel& kernel, const std::vector<Operand>& operands) {
  const Contraction& product = *kernel.contraction;
  std::vector<std::int64_t> key{static_cast<std::int64_t>(product.right->dtype),
                                estimate(product.column.extent)};
  for_each_part({&product.right, 1}, [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Load) key.push_back(buffer_of(operands[part->slot])->id);
  });
  return key;
}

/// The same in terms that hold from graph to graph, but blind to buffers that are yet to be folded.
std::vector<std::int64_t> lasting_key_of(const Node& node, FoldedConstants& folded) {
  const Contraction& product = *node.launch.kernel->contraction;
  const std::vector<Operand> operands = operands_of(node);
  std::vector<std::int64_t> key{static_cast<std::int64_t>(product.right->dtype),
                                estimate(product.column.extent)};
  for (const Axis& axis : product.depth) key.push_back(estimate(axis.extent));
  for_each_part({&product.right, 1}, [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load) return;
    const Var* buffer = buffer_of(operands[part->slot]);
    if (buffer->constant) key.push_back(folded.name_of(buffer->constant));
  });
  return key;
}

void pack(Graph& graph, const Product& product, int width, bool is_constant) {
  Node& node = *product.node;
  const Launch& launch = node.launch;
  std::vector<Operand> operands = operands_of(node);
  Packing packing = pack_right(*launch.kernel, width, is_constant);
  const std::size_t first = operands.size();
  for (const Packing::Pack& pack : packing.packs) {
    Var* packed = graph.add_var(Type::Buffer);
    packed->dtype = pack.kernel.stores.front().value->dtype;
    packed->layout =
        Layout::contiguous({outside(pack.elements, *launch.kernel, operands_of(node))});
    operands.emplace_back(packed);
  }
  for (std::size_t i = 0; i < packing.packs.size(); ++i) {
    graph.insert(*product.block, product.node,
                 make_launch({std::move(packing.packs[i].kernel),
                              operands,
                              {std::get<Var*>(operands[first + i])},
                              launch.faults,
                              "pack",
                              node.origin}));
  }
  node = make_launch({std::move(packing.contract), operands, node.outputs, launch.faults,
                      launch.name, node.origin});
}

}  // namespace

void pack_weights(Graph& graph, const Effects& effects, Environment& environment) {
  const Constants constants(graph, effects);
  std::map<std::vector<std::int64_t>, std::vector<Product>> by_right_operand;
  for (const auto& block : graph.blocks) {
    for (auto node = block->nodes.begin(); node != block->nodes.end(); ++node) {
      if (node->op != Op::Launch || !node->launch.kernel->contraction) continue;
      const Kernel& kernel = *node->launch.kernel;
      if (kernel.attention) continue;
      const std::vector<Operand> operands = operands_of(*node);
      if (is_worth_packing(*kernel.contraction, has_constant_right(kernel, operands, constants))) {
        by_right_operand[key_of(kernel, operands)].push_back({block.get(), node});
      }
    }
  }
  const FoldedConstants::PanelWidths earlier = environment.folded.panel_widths;
  for (const auto& [key, products] : by_right_operand) {
    std::vector<const Kernel*> kernels;
    for (const Product& product : products) kernels.push_back(product.node->launch.kernel.get());
    const Node& first = *products.front().node;
    int width = 0;
    const bool is_constant =
        has_constant_right(*first.launch.kernel, operands_of(first), constants);
    if (is_constant) {
      const std::vector<std::int64_t> weight = lasting_key_of(first, environment.folded);
      const auto at_hand = earlier.find(weight);
      width = panel_width(kernels, environment.target,
                          at_hand != earlier.end() ? at_hand->second : std::set<int>());
      environment.folded.panel_widths[weight].insert(width);
    } else {
      width = panel_width(kernels, environment.target);
    }
    for (const Product& product : products) pack(graph, product, width, is_constant);
  }
}

}  // namespace braze::passes
