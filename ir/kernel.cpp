#include "ir/kernel.h"

#include <algorithm>
#include <unordered_set>

#include "ir/expr_text.h"
#include "ir/free_indices.h"
#include "ir/products.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

using Kind = ExprNode::Kind;

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel) : kernel_(kernel) {}

  void run() {
    for (const Axis& axis : kernel_.axes) verify_symbols(axis.extent);
    for_each_part(roots_of(kernel_), [&](const Expr& part) { verify_part(part); });
    for (const Store& store : kernel_.stores) {
      verify_parameter(store.slot, KernelParameter::Kind::Buffer, store.value->dtype);
      verify_symbols(store.offset);
      verify_bound(free_.of(store), kernel_.axes);
      require(!store.gathered || store.gathered->dtype == DType::Int64, "an offset is no int64");
    }
    if (kernel_.contraction) verify_contraction(*kernel_.contraction);
    if (kernel_.attention) verify_attention(*kernel_.attention);
    for (const Kernel& stage : kernel_.stages) {
      require(stage.parameters.size() == kernel_.parameters.size() + kernel_.stages.size() - 1,
              "a stage has other parameters");
      Verifier(stage).run();
    }
  }

 private:
  void require(bool holds, std::string_view complaint) const {
    if (!holds) BRAZE_BUG("{} in\n{}", complaint, to_text(kernel_));
  }

  void verify_parameter(int slot, KernelParameter::Kind kind, DType dtype) const {
    require(slot >= 0 && slot < std::ssize(kernel_.parameters), "a slot is out of range");
    const KernelParameter& parameter = kernel_.parameters[slot];
    require(parameter.kind == kind && parameter.dtype == dtype, "a slot has another type");
  }

  void verify_symbols(const Sym& value) const {
    value.for_each_variable([&](const Sym& variable) {
      const auto gives_it = [&](const KernelParameter& parameter) {
        return parameter.kind == KernelParameter::Kind::Size && parameter.symbol == variable;
      };
      require(is_index(variable) || std::ranges::any_of(kernel_.parameters, gives_it),
              "a symbol is no parameter");
    });
  }

  void verify_bound(const Syms& indices, const Axes& axes) const {
    for (const Sym& index : indices) {
      require(std::ranges::find(axes, index, &Axis::index) != axes.end(), "an index is unbound");
    }
  }

  void verify_part(const Expr& part) {
    verify_symbols(part->index);
    for (const Axis& axis : part->axes) verify_symbols(axis.extent);
    const auto reduces = [&](const Expr& operand) { return reducing_.contains(operand); };
    if (part->kind == Kind::Reduce || std::ranges::any_of(part->operands, reduces)) {
      reducing_.insert(part);
    }
    switch (part->kind) {
      case Kind::Load:
        verify_parameter(part->slot, KernelParameter::Kind::Buffer, part->dtype);
        break;
      case Kind::Scalar:
        verify_parameter(part->slot, KernelParameter::Kind::Scalar, part->dtype);
        break;
      case Kind::Guard:
        require(!reduces(part->operands[1]) && !reduces(part->operands[2]), "a guard reduces");
        break;
      case Kind::Reduce:
        require(!kernel_.contraction, "a contraction holds a reduction");
        require(!is_half(part->operands[0]->dtype), "halves are reduced");
        break;
      case Kind::Product: require(kernel_.contraction.has_value(), "a product is undefined"); break;
      case Kind::Local: require(false, "a local is outside a loop nest"); break;
      default: break;
    }
  }

  void verify_contraction(const Contraction& contraction) {
    const DType dtype = contraction.left->dtype;
    const bool is_wide = dtype == DType::Int32 || (is_floating(dtype) && !is_half(dtype));
    require(is_wide && contraction.right->dtype == dtype,
            "the factors are not both float32, float64 or int32");
    verify_factor(contraction.left, {contraction.batch, contraction.rows, contraction.depth},
                  kernel_.attention.has_value());
    verify_factor(contraction.right, {contraction.batch, {contraction.column}, contraction.depth});
    for (const Axis& axis : contraction.depth) verify_symbols(axis.extent);
  }

  void verify_attention(const Attention& attention) {
    require(kernel_.contraction.has_value(), "attention lacks its contraction");
    const Contraction& contraction = *kernel_.contraction;
    const DType dtype = contraction.left->dtype;
    require(attention.query->dtype == dtype && attention.key->dtype == dtype,
            "the query or the key has another dtype than the scores");
    verify_factor(attention.query, {contraction.batch, contraction.rows, attention.features});
    verify_factor(attention.key, {contraction.batch, contraction.depth, attention.features});
    for (const Axis& axis : attention.features) verify_symbols(axis.extent);
  }

  void verify_factor(const Expr& factor, std::initializer_list<Axes> groups,
                     bool is_score = false) {
    Axes axes;
    for (const Axes& group : groups) axes.insert(axes.end(), group.begin(), group.end());
    verify_bound(free_.of(factor), axes);
    for_each_part({&factor, 1}, [&](const Expr& part) {
      require(is_score || part->kind != Kind::Product, "a factor holds a product");
    });
  }

  const Kernel& kernel_;
  FreeIndices free_;
  std::unordered_set<Expr, Expr::Hash> reducing_;
};

Sym points_of(const Axes& axes, std::size_t depth) {
  Sym points = 1;
  for (std::size_t i = 0; i < depth; ++i) points *= axes[i].extent;
  return points;
}

/// How often a part with these free indices is computed.
Sym repeats_of(const Syms& indices, const Axes& axes) {
  Sym repeats = points_of(axes, depth_of(indices, axes));
  for (const Sym& index : indices) {
    const bool is_reduced = std::ranges::find(axes, index, &Axis::index) == axes.end();
    if (is_reduced) repeats *= index.as_atom()->left;
  }
  return repeats;
}

Expr sum_of_products(const Axes& axes, const Expr& left, const Expr& right) {
  return expr::reduce(ReduceOp::Sum, axes, expr::apply(ScalarOp::Mul, {left, right}));
}

Expr with_product(const Expr& value, const Expr& product) {
  return rewrite({&value, 1}, [&](ExprNode& node) {
    if (node.kind == Kind::Product) node = *product;
  })[0];
}

Expr weight_of(const Contraction& contraction, const Attention& attention) {
  const DType dtype = contraction.left->dtype;
  const Expr score = with_product(
      contraction.left, sum_of_products(attention.features, attention.query, attention.key));
  const auto over_keys = [&](ReduceOp op, const Expr& body, double least) {
    const Expr result = expr::reduce(op, contraction.depth, body);
    if (!attention.zeroes_hidden_rows) return result;
    return expr::apply(ScalarOp::Max, {result, expr::real(dtype, least)});
  };
  const Expr highest = over_keys(ReduceOp::Max, score, lowest_of(dtype));
  const Expr power = expr::apply(ScalarOp::Exp, {expr::apply(ScalarOp::Sub, {score, highest})});
  return expr::apply(ScalarOp::Div, {power, over_keys(ReduceOp::Sum, power, 1)});
}

}  // namespace

std::vector<Expr> roots_of(const Kernel& kernel) {
  std::vector<Expr> roots;
  if (kernel.contraction) roots = {kernel.contraction->left, kernel.contraction->right};
  if (kernel.attention) roots.insert(roots.end(), {kernel.attention->query, kernel.attention->key});
  for (const Store& store : kernel.stores) {
    if (store.gathered) roots.push_back(store.gathered);
    roots.push_back(store.value);
  }
  return roots;
}

Kernel spelled_out(Kernel kernel) {
  if (!kernel.contraction) return kernel;
  const Contraction& product = *kernel.contraction;
  const Expr left = kernel.attention ? weight_of(product, *kernel.attention) : product.left;
  const Expr sum = sum_of_products(product.depth, left, product.right);
  for (Store& store : kernel.stores) {
    store.value = with_product(store.value, sum);
    store.gathered = with_product(store.gathered, sum);
  }
  kernel.contraction.reset();
  kernel.attention.reset();
  return kernel;
}

std::string to_text(const Kernel& kernel) {
  if (!kernel.stages.empty()) {
    std::string text = fmt::format("stages({})\n", to_text(kernel.parameters));
    for (const Kernel& stage : kernel.stages) text += to_text(stage);
    return text;
  }
  std::string text = fmt::format("kernel({}) for [{}]{}\n", to_text(kernel.parameters),
                                 to_text(kernel.axes), kernel.ordered ? " in order" : "");
  ExprPrinter printer(text);
  if (const std::optional<Attention>& attention = kernel.attention) {
    const std::string query = printer.name(attention->query);
    const std::string key = printer.name(attention->key);
    printer.line(
        fmt::format("product = contract[{}]({}, {})", to_text(attention->features), query, key));
  }
  if (const std::optional<Contraction>& product = kernel.contraction) {
    std::string left = printer.name(product->left);
    if (kernel.attention) {
      left = fmt::format("softmax({}{})", left,
                         kernel.attention->zeroes_hidden_rows ? ", 0 if all hidden" : "");
    }
    const std::string right = printer.name(product->right);
    printer.line(fmt::format("product = contract[{}]({}, {}) rows [{}] panel {}{}",
                             to_text(product->depth), left, right, to_text(product->rows),
                             product->panel, product->winograd ? " winograd" : ""));
  }
  for (const Store& store : kernel.stores) {
    const std::string value = printer.name(store.value);
    printer.line(printer.element(store.slot, store.offset, store.gathered) + " = " + value);
  }
  return text;
}

void verify(const Kernel& kernel) { Verifier(kernel).run(); }

Sym work_of(const Kernel& kernel) {
  const Sym points = points_of(kernel.axes, kernel.axes.size());
  Sym work = points * static_cast<int>(kernel.stores.size());
  if (kernel.contraction) {
    work += points * points_of(kernel.contraction->depth, kernel.contraction->depth.size());
  }
  if (kernel.attention) {
    const Axes& features = kernel.attention->features;
    work += points_of(kernel.axes, kernel.axes.size() - 1) *
            points_of(kernel.contraction->depth, kernel.contraction->depth.size()) *
            points_of(features, features.size());
  }
  for (const Kernel& stage : kernel.stages) work += work_of(stage);
  FreeIndices free;
  for_each_part(roots_of(kernel), [&](const Expr& part) {
    if (part->operands.empty() && part->kind != Kind::Load) return;
    const int cost = part->kind == Kind::Apply ? cost_of(part->op) : 1;
    work +=
        repeats_of(free.of(part), kernel.axes) * points_of(part->axes, part->axes.size()) * cost;
  });
  return work;
}

}  // namespace braze::ir
