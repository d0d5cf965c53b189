#pragma once

#include <utility>
#include <vector>

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace braze::codegen {

/// Evaluates polynomials. What varies by lane is computed in 32 bits where its range allows.
class Indices {
 public:
  Indices(Builder& builder, const ir::Axis& lane) : b_(builder), lane_(lane) {}

  [[nodiscard]] const ir::Axis& lane() const { return lane_; }
  /// Gives a symbol, or the index of a loop within all those before, its value.
  void bind(const ir::Sym& variable, Value* value) { variables_.emplace_back(variable, value); }
  void unbind_last() { variables_.pop_back(); }

  /// An int64, or a vector of them.
  Value* wide(const ir::Sym& value);
  /// Likewise, but a vector may be of int32.
  Value* narrow(const ir::Sym& value);
  /// Whether `difference`, which is bounded, stands in this signed relation to 0.
  Value* compare_with_zero(llvm::CmpInst::Predicate relation, const ir::Sym& difference);

 private:
  Value* in_type(const ir::Sym& value, Type* element);
  Value* of_atom(const ir::AtomPtr& atom);
  Value* divide(const ir::Atom& atom, Value* a, Value* b);
  Value* combine(llvm::Instruction::BinaryOps op, Value* a, Value* b);
  [[nodiscard]] std::size_t depth_of(const ir::Term& term) const;

  Builder& b_;
  ir::Axis lane_;
  std::vector<std::pair<ir::Sym, Value*>> variables_;
};

}  // namespace braze::codegen
