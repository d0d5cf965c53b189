#pragma once

#include <limits>

#include "codegen/llvm/builder.h"

namespace braze::codegen {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A float or a vector of floats in generated code, so that a formula reads as one. A comparison
/// gives bits, and is false for NaN.
class Real {
 public:
  /// A Real, or a number that stands for one.
  class Operand {
   public:
    Operand(const Real& x) : value_(x.value_) {}
    Operand(double number) : number_(number) {}
    [[nodiscard]] Value* like(const Real& x) const {
      return value_ != nullptr ? value_ : Builder::real(x.value_, number_);
    }

   private:
    Value* value_ = nullptr;
    double number_ = 0;
  };

  Real(Builder& builder, Value* value) : b_(&builder), value_(value) {}

  [[nodiscard]] Builder& builder() const { return *b_; }
  [[nodiscard]] Value* value() const { return value_; }
  [[nodiscard]] bool is_double() const { return value_->getType()->getScalarType()->isDoubleTy(); }
  /// `x`, of the type of this one.
  [[nodiscard]] Real like(Operand x) const { return with(x.like(*this)); }

  Real operator+(Operand y) const { return with(b_->CreateFAdd(value_, y.like(*this))); }
  Real operator-(Operand y) const { return with(b_->CreateFSub(value_, y.like(*this))); }
  Real operator*(Operand y) const { return with(b_->CreateFMul(value_, y.like(*this))); }
  Real operator/(Operand y) const { return with(b_->CreateFDiv(value_, y.like(*this))); }
  Real operator-() const { return with(b_->CreateFNeg(value_)); }
  Value* operator<(Operand y) const { return b_->CreateFCmpOLT(value_, y.like(*this)); }
  Value* operator>(Operand y) const { return b_->CreateFCmpOGT(value_, y.like(*this)); }
  [[nodiscard]] Value* equals(Operand y) const { return b_->CreateFCmpOEQ(value_, y.like(*this)); }
  [[nodiscard]] Value* exceeds_or_is_nan(Operand y) const {
    return b_->CreateFCmpUGT(value_, y.like(*this));
  }

  /// This times `y` plus `z`.
  [[nodiscard]] Real mul_add(Operand y, Operand z) const {
    return call(llvm::Intrinsic::fmuladd, {value_, y.like(*this), z.like(*this)});
  }
  [[nodiscard]] Real abs() const { return call(llvm::Intrinsic::fabs, value_); }
  [[nodiscard]] Real sqrt() const { return call(llvm::Intrinsic::sqrt, value_); }
  [[nodiscard]] Real floor() const { return call(llvm::Intrinsic::floor, value_); }
  [[nodiscard]] Real with_sign_of(const Real& y) const {
    return call(llvm::Intrinsic::copysign, {value_, y.value_});
  }
  /// This, but `y` where `condition` holds.
  [[nodiscard]] Real unless(Value* condition, Operand y) const {
    return with(b_->CreateSelect(condition, y.like(*this), value_));
  }
  // These keep NaN.
  [[nodiscard]] Real at_most(double high) const { return unless(*this > high, high); }
  [[nodiscard]] Real clamp(double low, double high) const {
    return unless(*this < low, low).at_most(high);
  }

  /// Of this one, with the lowest degree first.
  [[nodiscard]] Real polynomial(llvm::ArrayRef<double> coefficients) const {
    Real sum = like(coefficients.back());
    for (const double coefficient : llvm::reverse(coefficients.drop_back())) {
      sum = sum.mul_add(*this, coefficient);
    }
    return sum;
  }

  [[nodiscard]] Real to_double() const { return cast_to(b_->getDoubleTy()); }
  [[nodiscard]] Real to_float() const { return cast_to(b_->getFloatTy()); }
  [[nodiscard]] Value* bits() const {
    Type* const integer = b_->getIntNTy(value_->getType()->getScalarSizeInBits());
    return b_->CreateBitCast(value_, Builder::like(value_, integer));
  }
  [[nodiscard]] Value* sign_bit() const { return b_->CreateIsNeg(bits()); }
  // Of the type of this one.
  [[nodiscard]] Real of_bits(Value* bits) const {
    return with(b_->CreateBitCast(bits, value_->getType()));
  }
  [[nodiscard]] Real of_integer(Value* integer) const {
    Value* const narrow = b_->CreateTrunc(integer, Builder::like(integer, b_->getInt32Ty()));
    return with(b_->CreateSIToFP(narrow, value_->getType()));
  }

 private:
  [[nodiscard]] Real with(Value* value) const { return {*b_, value}; }
  [[nodiscard]] Real call(llvm::Intrinsic::ID id, llvm::ArrayRef<Value*> operands) const {
    return with(b_->CreateIntrinsic(value_->getType(), id, operands));
  }
  [[nodiscard]] Real cast_to(Type* element) const {
    return with(b_->CreateFPCast(value_, Builder::like(value_, element)));
  }

  Builder* b_;
  Value* value_;
};

}  // namespace braze::codegen
