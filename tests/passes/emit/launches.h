#pragma once

#include <memory>
#include <string_view>

#include "ir/graph_text.h"
#include "ir/kernel.h"

namespace braze::passes {

/// Adds 1 to so many float32s. Reports fault 0 for one that is negative.
inline std::shared_ptr<const ir::Kernel> increment_kernel() {
  using namespace ir;
  const Sym size = Sym::symbol(0, {0, kMaxSize});
  const Axis axis(0, size);
  const Expr element = expr::load(DType::Float32, 1, axis.index);
  const Expr holds = expr::apply(ScalarOp::Le, {expr::real(DType::Float32, 0), element});
  const Expr whole = expr::check(holds, expr::cast(DType::Int64, element), size, 0);
  const Expr sum = expr::apply(ScalarOp::Add,
                               {expr::cast(DType::Float32, whole), expr::real(DType::Float32, 1)});
  return std::make_shared<Kernel>(
      Kernel{.parameters = {{}, {}, {KernelParameter::Kind::Size, DType::Int64, size}},
             .axes = {axis},
             .stores = {{.slot = 0, .offset = axis.index, .value = sum}}});
}

/// Text cannot hold a launch, so here `map(&%input, size)` stands for one of `increment_kernel`,
/// and the attribute `reuses` lets it work in place.
inline ir::Graph parse_launches(std::string_view text) {
  ir::Graph graph = ir::parse_graph(text);
  const auto kernel = increment_kernel();
  for (const auto& block : graph.blocks) {
    for (ir::Node& node : block->nodes) {
      if (node.op != ir::Op::Map) continue;
      node.op = ir::Op::Launch;
      node.launch = {kernel, "increment", {{"ValueError", "{0} among {1}"}}};
      if (node.attributes.contains("reuses")) node.launch.reuses[0] = 0;
    }
  }
  return graph;
}

}  // namespace braze::passes
