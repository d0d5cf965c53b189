#include "codegen/llvm/emit.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <cstddef>
#include <unordered_map>
#include <utility>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/byte_dots.h"
#include "codegen/llvm/memory.h"
#include "ir/scalar.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

using ir::Expr;
using ir::ExprNode;
using ir::ScalarOp;
using ir::Statement;
using ir::Sym;

/// The parameters of `runtime::CompiledKernel::Entry`. A routine has the first two as well.
enum Parameter : std::uint8_t { kArguments, kFault, kPart, kParts };

constexpr int kCacheLine = 64;

/// Small enough that the difference of two cannot wrap.
std::optional<Sym> as_bounded_index(const Expr& value) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 61;
  const bool is_constant = value->kind == ExprNode::Kind::Constant && value->dtype == DType::Int64;
  if (!is_constant && value->kind != ExprNode::Kind::Index) return std::nullopt;
  const Sym index = is_constant ? value->integer : value->index;
  const ir::Interval range = index.range();
  return range.low > -kLimit && range.high < kLimit ? std::optional(index) : std::nullopt;
}

llvm::CmpInst::Predicate relation_of(ScalarOp op) {
  switch (op) {
    case ScalarOp::Eq: return llvm::CmpInst::ICMP_EQ;
    case ScalarOp::Ne: return llvm::CmpInst::ICMP_NE;
    case ScalarOp::Lt: return llvm::CmpInst::ICMP_SLT;
    default: return llvm::CmpInst::ICMP_SLE;
  }
}

/// The loads with no gathered offset that a statement makes whatever its guards say.
std::vector<Expr> certain_loads(const Statement& update) {
  std::vector<Expr> loads;
  for_each_certain_part(roots_of(update), [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Load && part->operands.empty()) loads.push_back(part);
    return true;
  });
  return loads;
}

llvm::Function& define(llvm::Module& module, const llvm::Twine& name,
                       llvm::ArrayRef<Type*> parameters, llvm::Function::LinkageTypes linkage) {
  auto* const type =
      llvm::FunctionType::get(Type::getVoidTy(module.getContext()), parameters, false);
  llvm::Function& function = *llvm::Function::Create(type, linkage, name, module);
  function.setDoesNotThrow();
  // Some CPUs would otherwise have their widest vectors split in two.
  function.addFnAttr("prefer-vector-width", "512");
  function.addFnAttr("min-legal-vector-width", "512");
  function.addFnAttr("probe-stack", "inline-asm");
  return function;
}

/// Emits one function.
class Emitter {
 public:
  Emitter(const ir::LoopNest& nest, llvm::Function& function, const Abilities& abilities)
      : nest_(nest),
        function_(function),
        abilities_(abilities),
        b_(llvm::BasicBlock::Create(function.getContext(), "", &function),
           static_cast<int>(nest.lane.extent.constant())),
        arithmetic_(b_, abilities.converts_halves),
        indices_(b_, nest.lane),
        memory_(b_, indices_) {
    for (const ir::KernelParameter& parameter : nest_.parameters) read_argument(parameter);
  }

  void emit_entry() {
    for (const auto& [dtype, elements] : nest_.scratch) {
      llvm::AllocaInst* const array =
          b_.stack(llvm::ArrayType::get(b_.getInt8Ty(), elements * size_of(dtype)));
      array->setAlignment(llvm::Align(kCacheLine));
      slots_.push_back({array, dtype});
    }
    emit(nest_.body);
    b_.CreateRetVoid();
  }

 private:
  struct Argument {
    Value* value;
    DType dtype;
  };

  void read_argument(const ir::KernelParameter& parameter) {
    using Kind = ir::KernelParameter::Kind;
    Value* const slot =
        b_.CreateConstGEP1_64(b_.getInt64Ty(), function_.getArg(kArguments), slots_.size());
    const bool is_real = parameter.kind == Kind::Scalar && is_floating(parameter.dtype);
    const DType passed = is_real ? DType::Float64 : DType::Int64;
    Value* value =
        b_.CreateLoad(parameter.kind == Kind::Buffer ? b_.getPtrTy() : b_.type_of(passed), slot);
    if (parameter.kind == Kind::Size) indices_.bind(parameter.symbol, value);
    if (parameter.kind == Kind::Scalar) value = arithmetic_.convert(value, passed, parameter.dtype);
    slots_.push_back({value, parameter.dtype});
  }

  void emit(const ir::Statements& statements) {
    for (const Statement& statement : statements) {
      switch (statement.kind) {
        case Statement::Kind::Loop:
        case Statement::Kind::SharedLoop: emit_loop(statement); break;
        case Statement::Kind::Lanes: emit_lanes(statement); break;
        case Statement::Kind::When: emit_when(statement); break;
        case Statement::Kind::Routine: emit_routine(statement); break;
        case Statement::Kind::Update: emit_update(statement); break;
        case Statement::Kind::Prefetch:
          memory_.prefetch(address(statement.slot, statement.index, {}));
          break;
      }
    }
  }

  /// ceil(count * part / parts), so that part 0 is the last to go without.
  Value* start_of_share(Value* count, Value* part) {
    Value* const parts = function_.getArg(kParts);
    Value* const scaled = b_.CreateAdd(b_.CreateMul(count, part), parts);
    return b_.CreateSDiv(b_.CreateSub(scaled, b_.getInt64(1)), parts);
  }

  void emit_loop(const Statement& loop) {
    Value* begin = b_.getInt64(0);
    Value* end = indices_.wide(loop.count);
    if (loop.kind == Statement::Kind::SharedLoop) {
      Value* const part = function_.getArg(kPart);
      begin = start_of_share(end, part);
      end = start_of_share(end, b_.CreateAdd(part, b_.getInt64(1)));
    }
    b_.loop(begin, end, [&](Value* index) {
      indices_.bind(loop.index, index);
      open_loops_.push_back(loop.index);
      emit(loop.body);
      open_loops_.pop_back();
      indices_.unbind_last();
    });
  }

  void emit_lanes(const Statement& lanes) {
    mask_ = {indices_.compare_with_zero(llvm::CmpInst::ICMP_SLT, nest_.lane.index - lanes.count)};
    emit(lanes.body);
    mask_ = {};
  }

  void emit_when(const Statement& when) {
    Value* const holds = value(when.condition);
    forget_from(0);
    b_.when(holds, [&] { emit(when.body); });
  }

  /// Calls a new function, which also gets the scratch arrays and the indices of the open loops.
  void emit_routine(const Statement& routine) {
    const auto scratch = std::span(slots_).subspan(nest_.parameters.size());
    llvm::SmallVector<Value*> arguments{function_.getArg(kArguments), function_.getArg(kFault)};
    for (const Argument& array : scratch) arguments.push_back(array.value);
    for (const Sym& index : open_loops_) arguments.push_back(indices_.wide(index));
    llvm::SmallVector<Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    llvm::Function& callee = define(b_.module(), function_.getName() + ".routine", types,
                                    llvm::Function::InternalLinkage);
    b_.CreateCall(&callee, arguments);

    Emitter inner(nest_, callee, abilities_);
    llvm::Argument* parameter = callee.getArg(kFault);
    for (const Argument& array : scratch) inner.slots_.push_back({++parameter, array.dtype});
    for (const Sym& index : open_loops_) inner.indices_.bind(index, ++parameter);
    inner.open_loops_ = open_loops_;
    inner.emit(routine.body);
    inner.b_.CreateRetVoid();
  }

  /// Finds gathers that between them read a square of elements, and transposes that instead.
  void load_squares(const Statement& update) {
    if (mask_.bits != nullptr) return;
    const std::vector<Expr> loads = certain_loads(update);
    for (const Expr& first : loads) {
      if (values_.contains(first) || !memory_.is_gather(address(*first))) continue;
      std::vector<Expr> square;
      for (int i = 0; i < b_.lanes(); ++i) {
        const Expr next = ir::expr::load(first->dtype, first->slot, first->index + i);
        if (std::ranges::find(loads, next) == loads.end()) break;
        square.push_back(next);
      }
      if (std::ssize(square) < b_.lanes()) continue;
      const std::vector<Value*> columns = memory_.load_transposed(address(*first));
      for (int i = 0; i < b_.lanes(); ++i) remember(square[i], columns[i]);
    }
  }

  void emit_update(const Statement& update) {
    load_squares(update);
    std::vector<Write> writes;
    for (const ir::Assignment& assignment : update.assignments) value(assignment.value);
    for (const ir::Store& store : update.stores) {
      writes.push_back({address(store.slot, store.offset, store.gathered), value(store.value)});
    }
    for (const auto& [local, source] : update.assignments) {
      b_.CreateStore(local->index == 0 ? value(source) : b_.splat(value(source)), variable(local));
    }
    memory_.store(std::move(writes), mask_);
    forget_from(0);
  }

  llvm::AllocaInst* variable(const Expr& local) {
    llvm::AllocaInst*& known = locals_[local->slot];
    Type* const type = b_.type_of(local->dtype);
    if (known == nullptr) known = b_.stack(local->index == 0 ? type : b_.vector_of(type));
    return known;
  }

  Address address(int slot, const Sym& offset, const Expr& gathered) {
    return {slots_[slot].value, slots_[slot].dtype, offset, gathered ? value(gathered) : nullptr};
  }

  Address address(const ExprNode& load) {
    return address(load.slot, load.index, load.operands.empty() ? Expr() : load.operands[0]);
  }

  Value* value(const Expr& part) {
    if (const auto found = values_.find(part); found != values_.end()) return found->second;
    return remember(part, compute(part));
  }

  Value* remember(const Expr& part, Value* result) {
    values_.emplace(part, result);
    history_.push_back(part);
    return result;
  }

  void forget_from(std::size_t position) {
    for (; history_.size() > position; history_.pop_back()) values_.erase(history_.back());
  }

  Value* compute(const Expr& part) {
    using Kind = ExprNode::Kind;
    switch (part->kind) {
      case Kind::Constant: return arithmetic_.constant(*part);
      case Kind::Index: return indices_.wide(part->index);
      case Kind::Scalar: return slots_[part->slot].value;
      case Kind::Local: return b_.CreateLoad(variable(part)->getAllocatedType(), variable(part));
      case Kind::Load: return memory_.load(address(*part), mask_);
      case Kind::Apply: {
        const auto dot = mask_.bits == nullptr ? as_byte_dot(part, nest_.lane) : std::nullopt;
        return dot ? byte_dot(*dot) : apply(*part);
      }
      case Kind::Guard: return guard(part->operands[0], part->operands[1], part->operands[2]);
      case Kind::Check: return check(*part);
      case Kind::Reduce:
        return arithmetic_.fold(combiner_of(part->reduce), part->dtype, value(part->operands[0]));
      case Kind::Product: break;
    }
    BRAZE_BUG("a product is left in a loop nest");
  }

  Value* byte_dot(const ByteDot& dot) {
    Value* const left = memory_.load_as(b_.getInt32Ty(), address(*dot.left));
    Value* const right = memory_.load_as(b_.vector_of(b_.getInt32Ty()), address(*dot.right));
    return emit_byte_dot(b_, b_.splat(value(dot.start)), b_.splat(left), right,
                         abilities_.dots_bytes);
  }

  Value* apply(const ExprNode& node) {
    const Expr& last = node.operands.back();
    if (node.op == ScalarOp::Cast) return arithmetic_.convert(value(last), last->dtype, node.dtype);
    if (is_comparison(node.op)) {
      const std::optional<Sym> left = as_bounded_index(node.operands[0]);
      const std::optional<Sym> right = as_bounded_index(last);
      if (left && right) return indices_.compare_with_zero(relation_of(node.op), *left - *right);
    }
    llvm::SmallVector<Value*, 3> operands;
    for (const Expr& operand : node.operands) operands.push_back(value(operand));
    return arithmetic_.apply(node.op, last->dtype, std::move(operands));
  }

  /// What is computed on one side of a guard is of no use outside it.
  Value* side(const Expr& part, const Mask& mask) {
    const std::size_t known = history_.size();
    const Mask outer = std::exchange(mask_, mask);
    Value* const result = value(part);
    mask_ = outer;
    forget_from(known);
    return result;
  }

  Value* among_active(Value* bits) {
    return mask_.bits == nullptr ? bits : b_.CreateAnd(mask_.bits, b_.splat(bits));
  }

  Value* guard(const Expr& condition, const Expr& then, const Expr& otherwise) {
    Value* const holds = value(condition);
    if (Builder::is_vector(holds)) {
      Value* const first = side(then, {among_active(holds), true});
      Value* const second = side(otherwise, {among_active(b_.CreateNot(holds)), true});
      return arithmetic_.apply(ScalarOp::Where, then->dtype, {holds, first, second});
    }
    const bool is_padding = then->kind == ExprNode::Kind::Load && then->operands.empty() &&
                            otherwise->kind == ExprNode::Kind::Constant;
    if (is_padding && mask_.bits == nullptr) {
      auto* const fill = llvm::cast<llvm::Constant>(value(otherwise));
      if (Value* const loaded = memory_.load_if(holds, address(*then), fill)) return loaded;
    }
    return b_.branch(
        holds, [&] { return side(then, mask_); }, [&] { return side(otherwise, mask_); });
  }

  Value* check(const ExprNode& node) {
    Value* const holds = value(node.operands[0]);
    Value* const checked = value(node.operands[1]);
    Value* const fails = among_active(b_.CreateNot(holds));
    const auto report_first = [&] {
      const auto first_of = [&](Value* values) {
        if (!Builder::is_vector(values)) return values;
        Value* const bits = b_.CreateBitCast(b_.splat(fails), b_.getIntNTy(b_.lanes()));
        return b_.CreateExtractElement(
            values, b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, b_.getTrue()));
      };
      report(node.slot, arithmetic_.convert(first_of(checked), node.dtype, DType::Int64),
             first_of(indices_.wide(node.index)));
    };
    b_.when(b_.any(fails), report_first,
            llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights());
    Value* const zero = llvm::Constant::getNullValue(checked->getType());
    return arithmetic_.apply(ScalarOp::Where, node.dtype, {holds, checked, zero});
  }

  void report(int fault, Value* checked, Value* limit) {
    const auto field = [&](std::size_t offset) {
      return b_.CreateConstGEP1_64(b_.getInt8Ty(), function_.getArg(kFault), offset);
    };
    constexpr auto kOrder = llvm::AtomicOrdering::Monotonic;
    Value* const exchange =
        b_.CreateAtomicCmpXchg(field(offsetof(runtime::Fault, check)), b_.getInt64(-1),
                               b_.getInt64(fault), llvm::MaybeAlign(), kOrder, kOrder);
    b_.when(b_.CreateExtractValue(exchange, 1), [&] {
      b_.CreateStore(checked, field(offsetof(runtime::Fault, value)));
      b_.CreateStore(limit, field(offsetof(runtime::Fault, limit)));
    });
  }

  const ir::LoopNest& nest_;
  llvm::Function& function_;
  Abilities abilities_;
  Builder b_;
  Arithmetic arithmetic_;
  Indices indices_;
  Memory memory_;
  std::vector<Argument> slots_;
  ir::Syms open_loops_;
  std::unordered_map<int, llvm::AllocaInst*> locals_;
  Mask mask_;
  /// What the current statement has computed, and in which order.
  std::unordered_map<Expr, Value*, Expr::Hash> values_;
  std::vector<Expr> history_;
};

}  // namespace

void emit(const ir::LoopNest& nest, const std::string& name, const Abilities& abilities,
          llvm::Module& module) {
  Type* const pointer = llvm::PointerType::getUnqual(module.getContext());
  Type* const integer = Type::getInt64Ty(module.getContext());
  llvm::Function& entry = define(module, name, {pointer, pointer, integer, integer, pointer},
                                 llvm::Function::ExternalLinkage);
  Emitter(nest, entry, abilities).emit_entry();
}

}  // namespace braze::codegen
