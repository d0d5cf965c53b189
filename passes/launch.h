#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/kernel.h"

/// From kernels as passes write them to Launch nodes.
namespace braze::passes {

/// A launch whose parameters come in any order, and need not all be used. A symbol that is no
/// parameter is the graph's.
struct Draft {
  ir::Kernel kernel;
  std::vector<ir::Operand> operands;  ///< One for each parameter.
  std::vector<ir::Var*> outputs;      ///< The buffers among them that the launch makes.
  std::vector<ir::FaultReport> faults;
  std::string name;
  ir::Origin origin;
};

/// Numbers parameters, symbols and faults by first use and drops the unused, so that equal work on
/// other buffers gives a kernel with equal text. Where a slice starts becomes a parameter too.
ir::Node make_launch(Draft draft);

/// Adds to the draft's parameters the buffers and scalars of `launch` that it lacks. Returns the
/// launch's kernel in terms of those and of the graph's symbols, without parameters of its own.
ir::Kernel adopt(Draft& draft, const ir::Node& launch);

/// One launch with these as its stages. Each has one output and no faults, and writes nothing else.
/// It is named after what they start with, as in "stages_convolution_pad".
ir::Node make_staged_launch(std::span<const ir::Node* const> stages);

/// The launch's outputs and then its inputs, as its kernel takes them.
std::vector<ir::Operand> operands_of(const ir::Node& launch);

/// Splits an axis where that rids the indices of divisions, as after a reshape.
void split_axes(ir::Kernel& kernel);

/// Changes to make throughout a kernel. Each may be left out.
struct KernelEdit {
  std::function<void(ir::Axes&)> axes;  ///< Must leave a contraction one column axis.
  std::function<void(ir::Sym&)> index;  ///< Offsets, indices and limits.
  std::function<void(int& slot, ir::Sym& offset)> element;  ///< Loads and stores, after `index`.
  std::function<void(ir::ExprNode&)> part;
};
void edit(ir::Kernel& kernel, const KernelEdit& changes);

}  // namespace braze::passes
