#pragma once

#include <cstdint>

#include "ir/expr.h"

namespace braze::ir {

/// An element whose dtype is known from elsewhere. `real` is exactly a value of that float dtype,
/// and `integer` is within the range of that integer dtype.
union Number {
  std::int64_t integer;
  double real;
};

/// A float that is NaN or too large becomes the lowest int64 (on its way to int64 or uint8) or the
/// lowest int32 (to the others), as it does in PyTorch on x86. Integers wrap.
Number convert(Number value, DType from, DType to);

/// What `op` means, for every operation but Cast and Where. `dtype` is that of the operands.
Number compute(ScalarOp op, DType dtype, Number a, Number b = {}, Number c = {});

/// The operation that joins two elements; for ArgMax and ArgMin, that of Max and Min.
ScalarOp combiner_of(ReduceOp op);
/// The result of combining no elements.
Number identity_of(ReduceOp op, DType dtype);
constexpr bool finds_position(ReduceOp op) {
  return op == ReduceOp::ArgMax || op == ReduceOp::ArgMin;
}
constexpr bool is_comparison(ScalarOp op) { return op >= ScalarOp::Eq && op <= ScalarOp::Le; }
constexpr bool is_signed(DType dtype) { return dtype > DType::UInt8; }

Number number_of(const ExprNode& constant);
Expr constant_of(DType dtype, Number value);

namespace philox {
constexpr int kRounds = 10;
constexpr std::uint32_t kMultipliers[2] = {0xD2511F53, 0xCD9E8D57};
constexpr std::uint32_t kKeySteps[2] = {0x9E3779B9, 0xBB67AE85};
}  // namespace philox

}  // namespace braze::ir
