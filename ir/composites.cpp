// Each composite in turn: its operands, how the builder types it, and its formula.
#include "ir/composites.h"

#include "ir/primitives.h"
#include "ir/views.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

constexpr const char* kReductionNames[] = {"none", "mean", "sum"};

/// Shorthands for the formulas below.
class Formula {
 public:
  explicit Formula(Builder& builder) : builder_(builder) {}

  View operator()(ScalarOp op, std::initializer_list<View> operands) const {
    return builder_.map(op, operands);
  }
  [[nodiscard]] View as(DType dtype, const View& x) const {
    return x.dtype() == dtype ? x : builder_.copy(x, dtype);
  }
  /// `value` with the dtype and sizes of `like`.
  [[nodiscard]] View number(const View& like, const Operand& value) const {
    return broadcast(builder_.full(like.dtype(), {}, value), like.sizes);
  }

 private:
  Builder& builder_;
};

}  // namespace

// batch_norm[epsilon](x, mean, variance, weight, bias).

View Builder::batch_norm(const View& x, const View& mean, const View& variance, const View& weight,
                         const View& bias, double epsilon) {
  BRAZE_ASSERT(x.rank() >= 2 && is_floating(x.dtype()));
  return make(Op::BatchNorm, {x, mean, variance, weight, bias}, x.dtype(),
              elementwise_layout({&x, 1}), {{"epsilon", epsilon}});
}

Affine affine_of(const Node& batch_norm, Builder& builder) {
  const Formula f(builder);
  const auto operand = [&](int i) {
    return f.as(widened(batch_norm.output()->dtype), batch_norm.view(i));
  };
  const View mean = operand(1);
  const View variance = operand(2);
  const View weight = operand(3);
  const View bias = operand(4);
  const View epsilon = f.number(variance, batch_norm.attribute("epsilon"));
  const View deviation = f(ScalarOp::Sqrt, {f(ScalarOp::Add, {variance, epsilon})});
  const View scale = f(ScalarOp::Div, {weight, deviation});
  return {scale, f(ScalarOp::Sub, {bias, f(ScalarOp::Mul, {mean, scale})})};
}

namespace {

View expand_batch_norm(const Node& node, Builder& builder) {
  const Formula f(builder);
  const auto [scale, shift] = affine_of(node, builder);
  const View x = f.as(scale.dtype(), node.view(0));
  return f.as(node.output()->dtype,
              f(ScalarOp::MulAdd, {x, spread(scale, x.sizes, 1), spread(shift, x.sizes, 1)}));
}

}  // namespace

// log_softmax[dim](x).

View Builder::log_softmax(const View& x, int dim) {
  BRAZE_ASSERT(dim >= 0 && dim < x.rank() && is_floating(x.dtype()));
  return make(Op::LogSoftmax, {x}, x.dtype(), Layout::contiguous(x.sizes), {{"dim", dim}});
}

namespace {

/// A log-probability is `x - max - log_sum`, both of which lack the softmax's dimension.
struct Normaliser {
  View max;
  View log_sum;
  View centred;  ///< `x - max`.
};

Normaliser normaliser_of(const View& logits, int dim, Builder& builder) {
  const Formula f(builder);
  const View x = f.as(widened(logits.dtype()), logits);
  const auto across = [&](ReduceOp op, const View& values) {
    return builder.reduce(op, moved_dim(values, dim, x.rank() - 1), 1);
  };
  const View max = across(ReduceOp::Max, x);
  const View centred = f(ScalarOp::Sub, {x, repeated(max, dim, x.sizes[dim])});
  const View sum = across(ReduceOp::Sum, f(ScalarOp::Exp, {centred}));
  return {max, f(ScalarOp::Log, {sum}), centred};
}

View expand_log_softmax(const Node& node, Builder& builder) {
  const Formula f(builder);
  const View& x = node.view(0);
  const int dim = static_cast<int>(node.attribute("dim").as_int());
  const Normaliser normaliser = normaliser_of(x, dim, builder);
  return f.as(x.dtype(), f(ScalarOp::Sub,
                           {normaliser.centred, repeated(normaliser.log_sum, dim, x.sizes[dim])}));
}

}  // namespace

// nll_loss[reduction](x, target, weight or None, ignore_index), and cross_entropy, which also has
// the attribute "roundings" and takes logits as x.

View Builder::nll_loss(const View& x, const View& target, const std::optional<View>& weight,
                       Reduction reduction, const Sym& ignore_index) {
  BRAZE_ASSERT(target.rank() == x.rank() - 1 && target.dtype() == DType::Int64);
  return make(Op::NllLoss, {x, target, weight ? Operand(*weight) : Value(), ignore_index},
              x.dtype(), Layout::contiguous(reduction == Reduction::None ? target.sizes : Syms()),
              {{"reduction", kReductionNames[static_cast<int>(reduction)]}});
}

void make_cross_entropy(Node& loss, const View& logits, const std::vector<DType>& roundings) {
  Tuple names;
  for (const DType dtype : roundings) names.items.emplace_back(std::string(name_of(dtype)));
  loss.op = Op::CrossEntropy;
  loss.inputs[0] = logits;
  loss.attributes["roundings"] = std::move(names);
}

namespace {

/// x[classes[i...], i...], or x[classes[i...]] for a vector.
View pick(const View& x, const View& classes, Builder& builder) {
  std::vector<View> indices{classes};
  for (int dim = 0; dim + 1 < x.rank(); ++dim) {
    indices.push_back(spread(builder.iota(classes.sizes[dim]), classes.sizes, dim));
  }
  const View picked = builder.gather(x, indices, false);
  picked.buffer->producer->attributes["message"] = "Target {0} is out of bounds.";
  return picked;
}

View log_probability(const Node& node, const View& classes, Builder& builder) {
  const Formula f(builder);
  const View& x = node.view(0);
  const int class_dim = x.rank() == 1 ? 0 : 1;
  if (node.op == Op::NllLoss) return pick(moved_dim(x, class_dim, 0), classes, builder);
  const Normaliser normaliser = normaliser_of(x, class_dim, builder);
  View result = f.as(widened(x.dtype()), pick(moved_dim(x, class_dim, 0), classes, builder));
  result = f(ScalarOp::Sub, {f(ScalarOp::Sub, {result, normaliser.max}), normaliser.log_sum});
  for (const Value& name : node.attribute("roundings").as_tuple().items) {
    result = f.as(dtype_named(name.as_str()).value(), result);
  }
  return result;
}

View expand_loss(const Node& node, Builder& builder) {
  const Formula f(builder);
  const DType wide = widened(node.output()->dtype);
  const View& target = node.view(1);
  const View ignored = f(ScalarOp::Eq, {target, f.number(target, node.inputs[3])});
  // Chosen, not multiplied: an ignored row counts as 0 whatever it holds.
  const auto unless_ignored = [&](const View& x) {
    return f(ScalarOp::Where, {ignored, f.number(x, Sym(0)), x});
  };
  const View classes = unless_ignored(target);
  View losses = f(ScalarOp::Neg, {f.as(wide, log_probability(node, classes, builder))});
  const auto* class_weights = std::get_if<View>(&node.inputs[2]);
  const View weights =
      class_weights ? f.as(wide, pick(*class_weights, classes, builder)) : f.number(losses, Sym(1));
  if (class_weights) losses = f(ScalarOp::Mul, {losses, weights});
  View result = unless_ignored(losses);
  const std::string& reduction = node.attribute("reduction").as_str();
  if (reduction != "none") result = builder.reduce(ReduceOp::Sum, result, target.rank());
  if (reduction == "mean") {
    result = f(ScalarOp::Div,
               {result, builder.reduce(ReduceOp::Sum, unless_ignored(weights), target.rank())});
  }
  return f.as(node.output()->dtype, result);
}

}  // namespace

bool is_composite(Op op) { return op >= Op::BatchNorm && op <= Op::CrossEntropy; }

View expand(const Node& node, Builder& builder) {
  switch (node.op) {
    case Op::BatchNorm: return expand_batch_norm(node, builder);
    case Op::LogSoftmax: return expand_log_softmax(node, builder);
    case Op::NllLoss:
    case Op::CrossEntropy: return expand_loss(node, builder);
    default: BRAZE_BUG("{} is no composite", name_of(node.op));
  }
}

}  // namespace braze::ir
