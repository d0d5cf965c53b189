#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "braze/tensor.h"
#include "ir/sym.h"

namespace braze::ir {

/// Operations on elements, with PyTorch's meaning. Operands share one dtype, which is the result's
/// too, except where noted. Halves only pass through Cast and Where. Nothing traps.
// clang-format off
#define BRAZE_SCALAR_OPS(X)                                                                       \
  X(Cast, "cast", 1)   /* to any dtype; to the same one, a copy */                                \
  X(Where, "where", 3) /* the first operand is a bool */                                          \
  /* Any dtype. On bools Add and Max are `or`, Mul and Min `and`. Min, Max, Relu keep NaN. */     \
  X(Add, "add", 2) X(Sub, "sub", 2) X(Mul, "mul", 2) X(Min, "min", 2) X(Max, "max", 2)            \
  X(Neg, "neg", 1) X(Abs, "abs", 1) X(Relu, "relu", 1) X(Pow, "pow", 2)                           \
  X(MulAdd, "mul_add", 3) /* a * b + c, rounded once or twice */                                  \
  X(Div, "div", 2)        /* integers: towards zero, and 0 for a divisor of 0 */                  \
  X(Rem, "rem", 2)        /* with the dividend's sign, as fmod; integers as Div */                \
  /* To bool. */                                                                                  \
  X(Eq, "eq", 2) X(Ne, "ne", 2) X(Lt, "lt", 2) X(Le, "le", 2)                                     \
  /* Bools and integers. A shift by a negative or too large count shifts all bits out. */         \
  X(And, "and", 2) X(Or, "or", 2) X(Xor, "xor", 2) X(Not, "not", 1)                               \
  X(ShiftLeft, "shift_left", 2) X(ShiftRight, "shift_right", 2)                                   \
  X(RandomBits, "random_bits", 2) /* int64: Philox4x32-10 of (key, counter) */                    \
  /* Floats. Round goes to even. */                                                               \
  X(Floor, "floor", 1) X(Ceil, "ceil", 1) X(Trunc, "trunc", 1) X(Round, "round", 1)               \
  X(Sqrt, "sqrt", 1) X(Exp, "exp", 1) X(Expm1, "expm1", 1) X(Log, "log", 1) X(Log1p, "log1p", 1)  \
  X(Log2, "log2", 1) X(Log10, "log10", 1) X(Tanh, "tanh", 1) X(Erf, "erf", 1) X(Erfc, "erfc", 1)  \
  X(Sin, "sin", 1) X(Cos, "cos", 1) X(Tan, "tan", 1) X(Asin, "asin", 1) X(Acos, "acos", 1)        \
  X(Atan, "atan", 1) X(Sinh, "sinh", 1) X(Cosh, "cosh", 1) X(Asinh, "asinh", 1)                   \
  X(Acosh, "acosh", 1) X(Atanh, "atanh", 1) X(Lgamma, "lgamma", 1) X(Atan2, "atan2", 2)           \
  X(CopySign, "copysign", 2)
// clang-format on

enum class ScalarOp : std::uint8_t {
#define BRAZE_ENUMERATOR(enumerator, name, arity) enumerator,
  BRAZE_SCALAR_OPS(BRAZE_ENUMERATOR)
#undef BRAZE_ENUMERATOR
};
std::string_view name_of(ScalarOp op);
std::optional<ScalarOp> scalar_op_named(std::string_view name);
int arity_of(ScalarOp op);
/// Roughly how many vector instructions it takes.
int cost_of(ScalarOp op);

/// Max and Min keep NaN. ArgMax and ArgMin give the first such row-major position, as an int64.
/// A float Sum may add in any fixed order, and may fuse the rounding of a product that it sums.
enum class ReduceOp : std::uint8_t { Sum, Prod, Max, Min, ArgMax, ArgMin };
std::string_view name_of(ReduceOp op);  ///< "sum", "prod", "max", "min", "argmax", "argmin".
std::optional<ReduceOp> reduce_op_named(std::string_view name);

/// One dimension of a loop nest. An axis of extent 1 has the index 0, and needs no loop.
struct Axis {
  Axis(int id, const Sym& extent) : index(Sym::index(id, extent)), extent(extent) {}
  bool operator==(const Axis&) const = default;

  Sym index;
  Sym extent;
};
using Axes = std::vector<Axis>;

struct ExprNode;

/// A tensor expression: one element, as a function of indices. An immutable DAG. Equality is
/// structural, by a 128-bit fingerprint, so that equal parts are computed once.
class Expr {
 public:
  Expr() = default;
  explicit Expr(ExprNode node);

  const ExprNode* operator->() const { return node_.get(); }
  const ExprNode& operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }
  friend bool operator==(const Expr& a, const Expr& b);

  struct Hash {
    std::size_t operator()(const Expr& expr) const;
  };

 private:
  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  enum class Kind : std::uint8_t {
    Constant,  ///< `real` for a float dtype, else `integer`.
    Index,     ///< `index`, as an int64.
    Scalar,    ///< The kernel's scalar parameter `slot`.
    Load,      ///< Element `index` of buffer `slot`, plus the int64 operands[0] if there is one.
    Apply,     ///< `op` on the operands.
    Guard,     ///< operands[1] if operands[0], else operands[2]. The other side's loads and checks
               ///< do not happen. Neither side holds a Reduce.
    Reduce,    ///< `reduce` of operands[0] over `axes`, outermost first.
    Check,     ///< operands[1] if operands[0]. Else 0, after reporting the fault `slot` with that
               ///< value and with `index` as its limit.
    Product,   ///< The element of the kernel's contraction at the current point.
    Local,     ///< Only in loop nests: the local variable `slot`.
  };

  Kind kind = Kind::Constant;
  DType dtype = DType::Float32;
  ScalarOp op = ScalarOp::Cast;
  ReduceOp reduce = ReduceOp::Sum;
  int slot = 0;
  double real = 0;
  std::int64_t integer = 0;
  Sym index;
  Axes axes;
  std::vector<Expr> operands;
  std::array<std::uint64_t, 2> fingerprint{};  ///< Set by Expr's constructor.
};

/// Constructors that fold what is constant, never changing a result. Int64 arithmetic on indices
/// becomes a `Sym`, and their comparisons fold where they can be proved, so an `arange` that is
/// used as an index costs no gather and no check.
namespace expr {
Expr real(DType dtype, double value);           ///< Converted to `dtype`.
Expr integer(DType dtype, std::int64_t value);  ///< Converted to `dtype`.
Expr index(const Sym& value);
Expr scalar(DType dtype, int slot);
Expr load(DType dtype, int slot, const Sym& offset, const Expr& gathered = {});
Expr cast(DType dtype, const Expr& value);
Expr apply(ScalarOp op, std::vector<Expr> operands);
Expr guard(const Expr& condition, const Expr& then, const Expr& otherwise);
Expr reduce(ReduceOp op, Axes axes, const Expr& body);
Expr check(const Expr& holds, const Expr& value, const Sym& limit, int fault);
Expr product(DType dtype);
/// `node`, through the constructor of its kind.
Expr rebuild(ExprNode node);
}  // namespace expr

/// Visits each distinct part of `roots` once, operands first.
void for_each_part(std::span<const Expr> roots, const std::function<void(const Expr&)>& visit);
/// Visits each distinct part of `roots` that lies on no side of a Guard, from the top down, and its
/// operands only if `visit` returns true.
void for_each_certain_part(std::span<const Expr> roots,
                           const std::function<bool(const Expr&)>& visit);
/// Rebuilds each distinct part once, operands first, after `edit` has had its say.
std::vector<Expr> rewrite(std::span<const Expr> roots, const std::function<void(ExprNode&)>& edit);

}  // namespace braze::ir
