#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <span>

#include "braze/tensor.h"

namespace braze::codegen {

using llvm::Type;
using llvm::Value;

/// LLVM's builder, with structured control flow, for values that are either scalars or vectors of
/// one width. A scalar stands for itself in every lane.
class Builder : public llvm::IRBuilder<> {
 public:
  Builder(llvm::BasicBlock* entry, int lanes) : IRBuilder(entry), lanes_(lanes) {}

  [[nodiscard]] int lanes() const { return lanes_; }
  llvm::Module& module() { return *GetInsertBlock()->getModule(); }

  /// In a register, where a bool is a bit and a half is its 16 bits.
  Type* type_of(DType dtype) {
    switch (dtype) {
      case DType::Bool: return getInt1Ty();
      case DType::Float32: return getFloatTy();
      case DType::Float64: return getDoubleTy();
      default: return getIntNTy(8 * size_of(dtype));
    }
  }
  Type* vector_of(Type* element) const { return llvm::FixedVectorType::get(element, lanes_); }
  static bool is_vector(const Value* value) { return value->getType()->isVectorTy(); }
  /// `element`, or a vector of them if `value` is a vector.
  static Type* like(const Value* value, Type* element) {
    return value->getType()->getWithNewType(element);
  }
  static Value* integer(const Value* like, std::int64_t value) {
    return llvm::ConstantInt::get(like->getType(), value, true);
  }
  static Value* real(const Value* like, double value) {
    return llvm::ConstantFP::get(like->getType(), value);
  }

  Value* splat(Value* value) { return is_vector(value) ? value : CreateVectorSplat(lanes_, value); }
  /// Makes all of `values` vectors if one is.
  void unify(std::span<Value*> values) {
    if (std::ranges::none_of(values, is_vector)) return;
    for (Value*& value : values) value = splat(value);
  }
  Value* any(Value* bits) { return is_vector(bits) ? CreateOrReduce(bits) : bits; }

  llvm::AllocaInst* stack(Type* type) {
    llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  }

  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
  }

  /// Emits each side in a block of its own, and returns the value of the one that runs.
  Value* branch(Value* condition, const std::function<Value*()>& then,
                const std::function<Value*()>& otherwise, llvm::MDNode* weights = nullptr) {
    std::array<llvm::BasicBlock*, 2> blocks{new_block(), new_block()};
    std::array<Value*, 2> values{};
    CreateCondBr(condition, blocks[0], blocks[1], weights);
    for (int side = 0; side < 2; ++side) {
      SetInsertPoint(blocks[side]);
      values[side] = side == 0 ? then() : otherwise();
      blocks[side] = GetInsertBlock();
    }
    const bool varies = std::ranges::any_of(values, is_vector);
    llvm::BasicBlock* const join = new_block();
    for (int side = 0; side < 2; ++side) {
      SetInsertPoint(blocks[side]);
      if (varies) values[side] = splat(values[side]);
      CreateBr(join);
    }
    SetInsertPoint(join);
    llvm::PHINode* const result = CreatePHI(values[0]->getType(), 2);
    for (int side = 0; side < 2; ++side) result->addIncoming(values[side], blocks[side]);
    return result;
  }

  void when(Value* condition, const std::function<void()>& body, llvm::MDNode* weights = nullptr) {
    const auto then = [&] { return body(), getTrue(); };
    branch(condition, then, [&] { return getTrue(); }, weights);
  }

  void loop(Value* begin, Value* end, const std::function<void(Value*)>& body) {
    when(CreateICmpSLT(begin, end), [&] {
      llvm::BasicBlock* const before = GetInsertBlock();
      llvm::BasicBlock* const head = new_block();
      CreateBr(head);
      SetInsertPoint(head);
      llvm::PHINode* const index = CreatePHI(begin->getType(), 2);
      body(index);
      Value* const next = CreateNSWAdd(index, integer(index, 1));
      index->addIncoming(begin, before);
      index->addIncoming(next, GetInsertBlock());
      llvm::BasicBlock* const after = new_block();
      CreateCondBr(CreateICmpNE(next, end), head, after);
      SetInsertPoint(after);
    });
  }

  /// `body` of the elements of `operands` in each lane in turn. Its result is like theirs.
  Value* for_each_lane(llvm::ArrayRef<Value*> operands,
                       const std::function<Value*(llvm::ArrayRef<Value*>)>& body) {
    if (!is_vector(operands[0])) return body(operands);
    Type* const element = operands[0]->getType()->getScalarType();
    llvm::SmallVector<Value*> arrays;
    for (Value* operand : operands) {
      CreateStore(operand, arrays.emplace_back(stack(operand->getType())));
    }
    loop(getInt64(0), getInt64(lanes_), [&](Value* lane) {
      llvm::SmallVector<Value*> elements;
      for (Value* array : arrays) {
        elements.push_back(CreateLoad(element, CreateGEP(element, array, lane)));
      }
      Value* const result = body(elements);
      CreateStore(result, CreateGEP(element, arrays[0], lane));
    });
    return CreateLoad(operands[0]->getType(), arrays[0]);
  }

 private:
  int lanes_;
};

}  // namespace braze::codegen
