#include "codegen/llvm/indices.h"

#include <algorithm>
#include <numeric>

#include "ir/loop_nest.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

using ir::Atom;
using ir::Sym;

/// The sum of two values within this is an int32.
constexpr std::int64_t kNarrow = (1 << 30) - 1;

bool is_narrow(const Sym& value) {
  const ir::Interval range = value.range();
  return range.low > -kNarrow && range.high < kNarrow;
}

}  // namespace

Value* Indices::wide(const Sym& value) {
  Value* const result = narrow(value);
  return b_.CreateSExt(result, Builder::like(result, b_.getInt64Ty()));
}

Value* Indices::narrow(const Sym& value) {
  return in_type(value, b_.getIntNTy(value.uses(lane_.index) && is_narrow(value) ? 32 : 64));
}

Value* Indices::compare_with_zero(llvm::CmpInst::Predicate relation, const Sym& difference) {
  const Sym varying = terms_using(difference, lane_.index);
  Value* const left = narrow(varying);
  Value* right = wide(varying - difference);
  if (!Builder::is_vector(left)) return b_.CreateICmp(relation, left, right);
  if (is_narrow(varying)) {
    if (!is_narrow(varying - difference)) {
      right = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, right, b_.getInt64(kNarrow));
      right = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, right, b_.getInt64(-kNarrow));
    }
    right = b_.CreateTrunc(right, b_.getInt32Ty());
  }
  return b_.CreateICmp(relation, left, b_.splat(right));
}

std::size_t Indices::depth_of(const ir::Term& term) const {
  const auto uses = [&](const Sym& variable) {
    return std::ranges::any_of(term.factors, [&](const auto& f) { return Sym(f).uses(variable); });
  };
  if (uses(lane_.index)) return variables_.size() + 1;
  std::size_t depth = variables_.size();
  while (depth > 0 && !uses(variables_[depth - 1].first)) --depth;
  return depth;
}

Value* Indices::combine(llvm::Instruction::BinaryOps op, Value* a, Value* b) {
  if (a == nullptr) return b;
  std::array<Value*, 2> operands{a, b};
  b_.unify(operands);
  return b_.CreateBinOp(op, operands[0], operands[1]);
}

Value* Indices::in_type(const Sym& value, Type* element) {
  // The terms of outer loops go first, so that their partial sums can leave the inner ones.
  std::vector<std::pair<std::size_t, const ir::Term*>> terms;
  for (const ir::Term& term : value.terms()) terms.emplace_back(depth_of(term), &term);
  std::ranges::sort(terms);
  const auto number = [&](std::int64_t n) { return b_.CreateTrunc(b_.getInt64(n), element); };
  Value* sum = nullptr;
  for (const auto& [depth, term] : terms) {
    Value* product = term->coefficient == 1 ? nullptr : number(term->coefficient);
    for (const ir::AtomPtr& atom : term->factors) {
      Value* const factor = of_atom(atom);
      product = combine(llvm::Instruction::Mul, product,
                        b_.CreateSExtOrTrunc(factor, Builder::like(factor, element)));
    }
    sum = combine(llvm::Instruction::Add, sum, product);
  }
  if (sum != nullptr && value.constant() == 0) return sum;
  return combine(llvm::Instruction::Add, sum, number(value.constant()));
}

Value* Indices::of_atom(const ir::AtomPtr& atom) {
  const Sym whole(atom);
  if (whole == lane_.index) {
    std::vector<std::uint32_t> numbers(b_.lanes());
    std::iota(numbers.begin(), numbers.end(), 0);
    return llvm::ConstantDataVector::get(b_.getContext(), numbers);
  }
  if (atom->kind == Atom::Kind::Symbol || atom->kind == Atom::Kind::Index) {
    const auto found = std::ranges::find(variables_, whole, &std::pair<Sym, Value*>::first);
    if (found == variables_.end()) BRAZE_BUG("{} has no value", to_text(whole));
    return found->second;
  }
  const bool is_short = whole.uses(lane_.index) && is_narrow(atom->left) && is_narrow(atom->right);
  Type* const element = b_.getIntNTy(is_short ? 32 : 64);
  std::array<Value*, 2> operands{in_type(atom->left, element), in_type(atom->right, element)};
  b_.unify(operands);
  const auto [a, b] = operands;
  if (atom->kind == Atom::Kind::Min) return b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  if (atom->kind == Atom::Kind::Max) return b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b);
  return divide(*atom, a, b);
}

Value* Indices::divide(const Atom& atom, Value* a, Value* b) {
  if (atom.right.range().low < 1) {
    b = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, b, Builder::integer(b, 1));
  }
  const bool is_mod = atom.kind == Atom::Kind::Mod;
  if (atom.left.range().low >= 0) return is_mod ? b_.CreateURem(a, b) : b_.CreateUDiv(a, b);
  // For a negative a, floor(a / b) is ~(~a / b).
  Value* const sign = b_.CreateAShr(a, a->getType()->getScalarSizeInBits() - 1);
  Value* const quotient = b_.CreateXor(b_.CreateUDiv(b_.CreateXor(a, sign), b), sign);
  return is_mod ? b_.CreateSub(a, b_.CreateMul(quotient, b)) : quotient;
}

}  // namespace braze::codegen
