#include "codegen/llvm/byte_dots.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include "ir/products.h"

namespace braze::codegen {
namespace {

using ir::Expr;
using ir::kBytesOfDot;
using Kind = ir::ExprNode::Kind;
namespace intrinsic = llvm::Intrinsic;

Expr widened_load(DType dtype, const Expr& load, int shift) {
  return ir::expr::cast(DType::Int32, ir::expr::load(dtype, load->slot, load->index + shift));
}

/// For vectors of 128, 256 and 512 bits.
intrinsic::ID of_width(const Builder& builder, const std::array<intrinsic::ID, 3>& choices) {
  return choices.at(builder.lanes() / 8);
}

/// x86 sums the products of pairs of int16s. Its like for bytes would saturate.
Value* by_pairs(Builder& b, Value* sum, Value* left, Value* right) {
  Type* const shorts = llvm::FixedVectorType::get(b.getInt16Ty(), 2 * b.lanes());
  left = b.CreateBitCast(left, shorts);
  right = b.CreateBitCast(right, shorts);
  const intrinsic::ID multiply =
      of_width(b, {intrinsic::x86_sse2_pmadd_wd, intrinsic::x86_avx2_pmadd_wd,
                   intrinsic::x86_avx512_pmaddw_d_512});
  Value* const even = b.CreateIntrinsic(
      sum->getType(), multiply, {b.CreateAnd(left, 0xFF), b.CreateAShr(b.CreateShl(right, 8), 8)});
  Value* const odd =
      b.CreateIntrinsic(sum->getType(), multiply, {b.CreateLShr(left, 8), b.CreateAShr(right, 8)});
  return b.CreateAdd(sum, b.CreateAdd(even, odd));
}

Value* one_by_one(Builder& b, Value* sum, Value* left, Value* right) {
  for (int bit = 0; bit < 32; bit += 8) {
    sum = b.CreateAdd(sum, b.CreateMul(b.CreateAnd(b.CreateLShr(left, bit), 0xFF),
                                       b.CreateAShr(b.CreateShl(right, 24 - bit), 24)));
  }
  return sum;
}

}  // namespace

std::optional<ByteDot> as_byte_dot(const Expr& value, const ir::Axis& lane) {
  // Beside float64s, a vector may have too few lanes to fill a register with int32s.
  constexpr int kLeastLanes = 4;
  if (value->dtype != DType::Int32 || lane.extent.constant() < kLeastLanes) return std::nullopt;
  ByteDot dot{value};
  for (int i = 0; i < kBytesOfDot; ++i) {
    if (dot.start->kind != Kind::Apply || dot.start->op != ir::ScalarOp::MulAdd)
      return std::nullopt;
    const std::vector<Expr> operands = dot.start->operands;
    if (operands[0]->operands.empty() || operands[1]->operands.empty()) return std::nullopt;
    dot = {operands[2], operands[0]->operands[0], operands[1]->operands[0]};
  }
  Expr spelled = dot.start;
  for (int i = 0; i < kBytesOfDot; ++i) {
    spelled =
        ir::expr::apply(ir::ScalarOp::MulAdd, {widened_load(DType::UInt8, dot.left, i),
                                               widened_load(DType::Int8, dot.right, i), spelled});
  }
  const bool is_dot = spelled == value && !dot.left->index.uses(lane.index) &&
                      dot.right->index.coefficient_of(lane.index) == kBytesOfDot;
  return is_dot ? std::optional(dot) : std::nullopt;
}

Value* emit_byte_dot(Builder& builder, Value* start, Value* left, Value* right, bool has_vnni) {
  if (has_vnni) {
    const intrinsic::ID dot =
        of_width(builder, {intrinsic::x86_avx512_vpdpbusd_128, intrinsic::x86_avx512_vpdpbusd_256,
                           intrinsic::x86_avx512_vpdpbusd_512});
    return builder.CreateIntrinsic(start->getType(), dot, {start, left, right});
  }
  const bool is_x86 = builder.module().getTargetTriple().starts_with("x86");
  return (is_x86 ? by_pairs : one_by_one)(builder, start, left, right);
}

}  // namespace braze::codegen
