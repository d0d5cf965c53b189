#include "ir/expr.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "ir/scalar.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

using Kind = ExprNode::Kind;

struct ScalarOpInfo {
  std::string_view name;
  int arity;
};

constexpr ScalarOpInfo kScalarOps[] = {
#define BRAZE_INFO(enumerator, name, arity) {name, arity},
    BRAZE_SCALAR_OPS(BRAZE_INFO)
#undef BRAZE_INFO
};

constexpr std::string_view kReduceNames[] = {"sum", "prod", "max", "min", "argmax", "argmin"};

std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::array<std::uint64_t, 2> fingerprint_of(const ExprNode& node) {
  std::array<std::uint64_t, 2> state{1, 2};
  const auto absorb = [&](std::uint64_t word) {
    state[0] = scramble(state[0] + word + 0x9E3779B97F4A7C15);
    state[1] = scramble(state[1] ^ state[0]) + word;
  };
  absorb(static_cast<int>(node.kind) | static_cast<int>(node.dtype) << 8 |
         static_cast<int>(node.op) << 16 | static_cast<int>(node.reduce) << 24);
  absorb(node.slot);
  absorb(std::bit_cast<std::uint64_t>(node.real));
  absorb(node.integer);
  absorb(node.index.hash());
  for (const Axis& axis : node.axes) {
    absorb(axis.index.hash());
    absorb(axis.extent.hash());
  }
  for (const Expr& operand : node.operands) {
    for (const std::uint64_t word : operand->fingerprint) absorb(word);
  }
  return state;
}

bool is_constant(const Expr& value) { return value->kind == Kind::Constant; }

bool equals(const Expr& value, int number) {
  return is_constant(value) && value == expr::integer(value->dtype, number);
}

/// Large constants stay out of polynomials, whose intervals know nothing of wrapping.
std::optional<Sym> as_sym(const Expr& value) {
  if (value->kind == Kind::Index) return value->index;
  if (is_constant(value) && value->dtype == DType::Int64 && value->integer >= -kMaxSize &&
      value->integer <= kMaxSize) {
    return Sym(value->integer);
  }
  return std::nullopt;
}

Expr truth_if_known(bool is_true, bool is_false) {
  return is_true || is_false ? expr::integer(DType::Bool, is_true ? 1 : 0) : Expr();
}

Expr fold_indices(ScalarOp op, const std::vector<Expr>& operands) {
  const std::optional<Sym> first = as_sym(operands.front());
  const std::optional<Sym> last = as_sym(operands.back());
  if (!first || !last) return {};
  const Sym& a = *first;
  const Sym& b = *last;
  const auto unless_it_wraps = [&](const Sym& sum) {
    const bool wraps =
        a.range().is_bounded() && b.range().is_bounded() && !sum.range().is_bounded();
    return wraps ? Expr() : expr::index(sum);
  };
  switch (op) {
    case ScalarOp::Add: return unless_it_wraps(a + b);
    case ScalarOp::Sub: return unless_it_wraps(a - b);
    case ScalarOp::Neg: return expr::index(-a);
    case ScalarOp::Abs: return a.range().is_bounded() ? expr::index(max(max(a, -a), 0)) : Expr();
    case ScalarOp::Min: return expr::index(min(a, b));
    case ScalarOp::Max: return expr::index(max(a, b));
    case ScalarOp::Mul: return (a * b).range().is_bounded() ? expr::index(a * b) : Expr();
    case ScalarOp::Div:
    case ScalarOp::Rem:
      if (!known_le(0, a) || !known_le(1, b)) return {};
      return expr::index(op == ScalarOp::Div ? floor_div(a, b) : mod(a, b));
    case ScalarOp::Eq: return truth_if_known(a == b, known_lt(a, b) || known_lt(b, a));
    case ScalarOp::Ne: return truth_if_known(known_lt(a, b) || known_lt(b, a), a == b);
    case ScalarOp::Lt: return truth_if_known(known_lt(a, b), known_le(b, a));
    case ScalarOp::Le: return truth_if_known(known_le(a, b), known_lt(b, a));
    default: return {};
  }
}

/// PyTorch multiplies, or takes a root, for these exponents.
Expr fold_power(const Expr& base, const Expr& exponent) {
  const auto times = [&](const Expr& factor) { return expr::apply(ScalarOp::Mul, {factor, base}); };
  const auto inverse = [&](const Expr& value) {
    return expr::apply(ScalarOp::Div, {expr::real(base->dtype, 1), value});
  };
  if (!is_constant(exponent)) return {};
  const double power = convert(number_of(*exponent), exponent->dtype, DType::Float64).real;
  if (power == 1) return base;
  if (power == 2) return times(base);
  if (power == 3) return times(times(base));
  if (!is_floating(base->dtype)) return {};
  if (power == 0.5) return expr::apply(ScalarOp::Sqrt, {base});
  if (power == -0.5) return inverse(expr::apply(ScalarOp::Sqrt, {base}));
  if (power == -1) return inverse(base);
  if (power == -2) return inverse(times(base));
  return {};
}

Expr fold_identities(ScalarOp op, const std::vector<Expr>& operands) {
  const Expr& a = operands.front();
  const Expr& b = operands.back();
  const auto without = [&](int neutral) {
    if (equals(b, neutral)) return a;
    return equals(a, neutral) ? b : Expr();
  };
  switch (op) {
    // Adding a float zero would turn -0 into 0.
    case ScalarOp::Add: return is_floating(a->dtype) ? Expr() : without(0);
    case ScalarOp::Sub: return equals(b, 0) ? a : Expr();
    case ScalarOp::Mul: return without(1);
    case ScalarOp::Div: return equals(b, 1) ? a : Expr();
    case ScalarOp::Pow: return fold_power(a, b);
    case ScalarOp::And:
      if (equals(a, 0) || equals(b, 0)) return expr::integer(a->dtype, 0);
      return without(-1);
    case ScalarOp::Or:
      if (equals(a, -1) || equals(b, -1)) return expr::integer(a->dtype, -1);
      return without(0);
    default: return {};
  }
}

/// Where and Guard.
Expr choice(ExprNode node) {
  const std::vector<Expr>& operands = node.operands;
  BRAZE_ASSERT(operands[0]->dtype == DType::Bool && operands[1]->dtype == operands[2]->dtype);
  if (is_constant(operands[0])) return operands[operands[0]->integer != 0 ? 1 : 2];
  node.dtype = operands[1]->dtype;
  return Expr(std::move(node));
}

}  // namespace

std::string_view name_of(ScalarOp op) { return kScalarOps[static_cast<int>(op)].name; }

std::optional<ScalarOp> scalar_op_named(std::string_view name) {
  const auto* found = std::ranges::find(kScalarOps, name, &ScalarOpInfo::name);
  if (found == std::end(kScalarOps)) return std::nullopt;
  return static_cast<ScalarOp>(found - kScalarOps);
}

int arity_of(ScalarOp op) { return kScalarOps[static_cast<int>(op)].arity; }

int cost_of(ScalarOp op) {
  switch (op) {
    case ScalarOp::Div:
    case ScalarOp::Sqrt: return 6;
    case ScalarOp::Exp: return 14;
    case ScalarOp::Expm1:
    case ScalarOp::Tanh:
    case ScalarOp::Erf: return 20;
    case ScalarOp::Log:
    case ScalarOp::Log1p:
    case ScalarOp::Log2:
    case ScalarOp::Sin:
    case ScalarOp::Cos: return 26;
    case ScalarOp::CopySign: return 1;
    case ScalarOp::Log10:
    case ScalarOp::Rem:
    case ScalarOp::Pow: return 80;
    case ScalarOp::Erfc:
    case ScalarOp::Lgamma:
    case ScalarOp::RandomBits: return 100;
    default: return op > ScalarOp::Erfc ? 50 : 1;
  }
}

std::string_view name_of(ReduceOp op) { return kReduceNames[static_cast<int>(op)]; }

std::optional<ReduceOp> reduce_op_named(std::string_view name) {
  const auto* found = std::ranges::find(kReduceNames, name);
  if (found == std::end(kReduceNames)) return std::nullopt;
  return static_cast<ReduceOp>(found - kReduceNames);
}

Expr::Expr(ExprNode node) {
  node.fingerprint = fingerprint_of(node);
  node_ = std::make_shared<const ExprNode>(std::move(node));
}

bool operator==(const Expr& a, const Expr& b) {
  return a.node_ == b.node_ || (a && b && a->fingerprint == b->fingerprint);
}

std::size_t Expr::Hash::operator()(const Expr& expr) const {
  return expr ? expr->fingerprint[0] : 0;
}

namespace expr {

Expr real(DType dtype, double value) {
  return constant_of(dtype, convert({.real = value}, DType::Float64, dtype));
}

Expr integer(DType dtype, std::int64_t value) {
  return constant_of(dtype, convert({.integer = value}, DType::Int64, dtype));
}

Expr index(const Sym& value) {
  if (value.is_constant()) return integer(DType::Int64, value.constant());
  return Expr({.kind = Kind::Index, .dtype = DType::Int64, .index = value});
}

Expr scalar(DType dtype, int slot) {
  return Expr({.kind = Kind::Scalar, .dtype = dtype, .slot = slot});
}

Expr load(DType dtype, int slot, const Sym& offset, const Expr& gathered) {
  ExprNode node{.kind = Kind::Load, .dtype = dtype, .slot = slot, .index = offset};
  if (gathered) {
    BRAZE_ASSERT(gathered->dtype == DType::Int64);
    if (const std::optional<Sym> known = as_sym(gathered)) {
      node.index += *known;
    } else {
      node.operands = {gathered};
    }
  }
  return Expr(std::move(node));
}

Expr cast(DType dtype, const Expr& value) {
  if (value->dtype == dtype) return value;
  if (is_constant(value)) {
    return constant_of(dtype, convert(number_of(*value), value->dtype, dtype));
  }
  if (value->kind == Kind::Apply && value->op == ScalarOp::Cast) {
    const Expr& source = value->operands[0];
    const bool was_widened =
        is_floating(dtype) == is_floating(value->dtype) && size_of(value->dtype) > size_of(dtype);
    if (source->dtype == dtype && was_widened) return source;
  }
  return Expr({.kind = Kind::Apply, .dtype = dtype, .op = ScalarOp::Cast, .operands = {value}});
}

Expr apply(ScalarOp op, std::vector<Expr> operands) {
  BRAZE_ASSERT(std::ssize(operands) == arity_of(op));
  if (op == ScalarOp::Cast) return operands[0];
  if (op == ScalarOp::Where) {
    return choice({.kind = Kind::Apply, .op = op, .operands = std::move(operands)});
  }
  const DType dtype = operands[0]->dtype;
  for (const Expr& operand : operands) {
    if (operand->dtype != dtype || is_half(dtype)) {
      BRAZE_BUG("{} of {} and {}", name_of(op), name_of(dtype), name_of(operand->dtype));
    }
  }
  const DType result = is_comparison(op) ? DType::Bool : dtype;
  if (std::ranges::all_of(operands, is_constant)) {
    std::array<Number, 3> numbers{};
    for (std::size_t i = 0; i < operands.size(); ++i) numbers[i] = number_of(*operands[i]);
    return constant_of(result, compute(op, dtype, numbers[0], numbers[1], numbers[2]));
  }
  if (Expr folded = fold_indices(op, operands)) return folded;
  if (Expr folded = fold_identities(op, operands)) return folded;
  return Expr({.kind = Kind::Apply, .dtype = result, .op = op, .operands = std::move(operands)});
}

Expr guard(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return choice({.kind = Kind::Guard, .operands = {condition, then, otherwise}});
}

Expr reduce(ReduceOp op, Axes axes, const Expr& body) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  if (axes.empty()) return finds_position(op) ? integer(DType::Int64, 0) : body;
  return Expr({.kind = Kind::Reduce,
               .dtype = finds_position(op) ? DType::Int64 : body->dtype,
               .reduce = op,
               .axes = std::move(axes),
               .operands = {body}});
}

Expr check(const Expr& holds, const Expr& value, const Sym& limit, int fault) {
  BRAZE_ASSERT(holds->dtype == DType::Bool);
  if (equals(holds, 1)) return value;
  return Expr({.kind = Kind::Check,
               .dtype = value->dtype,
               .slot = fault,
               .index = limit,
               .operands = {holds, value}});
}

Expr product(DType dtype) { return Expr({.kind = Kind::Product, .dtype = dtype}); }

Expr rebuild(ExprNode node) {
  std::vector<Expr>& operands = node.operands;
  switch (node.kind) {
    case Kind::Index: return index(node.index);
    case Kind::Load:
      return load(node.dtype, node.slot, node.index, operands.empty() ? Expr() : operands[0]);
    case Kind::Apply:
      if (node.op == ScalarOp::Cast) return cast(node.dtype, operands[0]);
      return expr::apply(node.op, std::move(operands));
    case Kind::Guard: return guard(operands[0], operands[1], operands[2]);
    case Kind::Reduce: return reduce(node.reduce, std::move(node.axes), operands[0]);
    case Kind::Check: return check(operands[0], operands[1], node.index, node.slot);
    default: return Expr(std::move(node));
  }
}

}  // namespace expr

void for_each_part(std::span<const Expr> roots, const std::function<void(const Expr&)>& visit) {
  std::unordered_set<Expr, Expr::Hash> seen;
  const auto walk = [&](const auto& self, const Expr& part) -> void {
    if (!part || !seen.insert(part).second) return;
    for (const Expr& operand : part->operands) self(self, operand);
    visit(part);
  };
  for (const Expr& root : roots) walk(walk, root);
}

void for_each_certain_part(std::span<const Expr> roots,
                           const std::function<bool(const Expr&)>& visit) {
  std::unordered_set<Expr, Expr::Hash> seen;
  const auto walk = [&](const auto& self, const Expr& part) -> void {
    if (!seen.insert(part).second || !visit(part)) return;
    const std::size_t certain = part->kind == Kind::Guard ? 1 : part->operands.size();
    for (const Expr& operand : std::span(part->operands).first(certain)) self(self, operand);
  };
  for (const Expr& root : roots) walk(walk, root);
}

std::vector<Expr> rewrite(std::span<const Expr> roots, const std::function<void(ExprNode&)>& edit) {
  std::unordered_map<Expr, Expr, Expr::Hash> rebuilt;
  for_each_part(roots, [&](const Expr& part) {
    ExprNode node = *part;
    for (Expr& operand : node.operands) operand = rebuilt.at(operand);
    edit(node);
    rebuilt.emplace(part, expr::rebuild(std::move(node)));
  });
  std::vector<Expr> results;
  for (const Expr& root : roots) results.push_back(root ? rebuilt.at(root) : Expr());
  return results;
}

}  // namespace braze::ir
