#pragma once

#include <optional>

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace braze::codegen {

/// `start`, plus the products of the four uint8s from `left` on with the four int8s from `right`
/// on. `left` is a scalar load. `right` is a load whose lanes lie four elements apart.
struct ByteDot {
  ir::Expr start;
  ir::Expr left;
  ir::Expr right;
};

/// If `value` is one, spelled as a chain of multiply-adds in int32.
std::optional<ByteDot> as_byte_dot(const ir::Expr& value, const ir::Axis& lane);

/// The operands are vectors of int32. In `left` and `right`, each lane holds four bytes.
Value* emit_byte_dot(Builder& builder, Value* start, Value* left, Value* right, bool has_vnni);

}  // namespace braze::codegen
