#pragma once

#include <string>

#include "ir/expr.h"
#include "ir/graph.h"
#include "ir/kernel.h"

/// What the primitives mean, as tensor expressions.
namespace braze::ir {

/// Where a primitive's meaning gets its parts. Whoever builds a kernel decides what they become.
class Reader {
 public:
  virtual ~Reader() = default;

  /// The element `at` of an operand: a load, or the meaning of its producer.
  virtual Expr read(const View& view, const Syms& at) = 0;
  /// An element from memory, as its place may be data.
  virtual Expr load(Var* buffer, const Sym& offset, const Expr& gathered) = 0;
  /// A Bool or a Float.
  virtual Expr scalar(Var* var) = 0;
  /// The slot for a Check that raises this exception.
  virtual int fault(const std::string& type, const std::string& message) = 0;
  /// The axes of a Reduce, which binds all that is read afterwards.
  virtual Axes reduction_axes(const Syms& extents) = 0;
};

/// Whether `op` makes a buffer that `element_of` describes.
bool is_primitive(Op op);
/// Whether `op` is Store or Scatter, which `write_of` describes.
bool is_write(Op op);
/// Whether each element is a Reduce.
bool is_reduction(Op op);
/// Whether the operands are read under a Guard.
bool guards_operands(const Node& node);
/// Whether an element may fail a Check.
bool may_fault(const Node& node);

/// Whether `node` is a Map of `op`.
bool is_map(const Node& node, ScalarOp op);
ScalarOp scalar_op_of(const Node& map);
ReduceOp reduce_op_of(const Node& reduce);
/// What reports call the node: "relu", "sum", "matmul", or the composite that it is part of.
std::string label_of(const Node& node);

/// The element `at` of what `node` makes.
Expr element_of(const Node& node, const Syms& at, Reader& reader);
/// What `node` does with the element `at` of its source, inputs[1]. The slot is left to the caller.
Store write_of(const Node& node, const Syms& at, Reader& reader);

/// The dtype in which elements of `dtype` are computed.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

}  // namespace braze::ir
