// The prelude's way to the primitives.
#include <algorithm>

#include "ir/views.h"
#include "passes/specialise/attributes.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/intrinsics.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/tensor_call.h"
#include "runtime/builtins.h"

namespace braze::specialise {
namespace {

using ir::View;

/// Gives sizes that are equal one spelling, a constant if there is one.
void unify(Sym& a, Sym& b) { a = b = b.is_constant() ? b : a; }

Abstract named_dtype(const Call& c) { return Value(dtype_named(c.known(0).as_str()).value()); }
Abstract item(const Call& c) { return item_of(c.s, c.tensor(0)); }
Abstract iota(const Call& c) {
  const Sym size = c.extent(c.values[0]);
  return c.fresh(c.s.builder().iota(size));
}

std::span<const Abstract> operands_from(const Call& c, std::size_t first) {
  const auto operands = std::span(c.values).subspan(first);
  for (const Abstract& operand : operands) {
    if (operand.tensor() == nullptr && !operand.is_number() && !operand.is(Tag::Complex)) {
      refuse_stand_in(c.s, operand);
      fail("TypeError", "expected a Tensor or a number, but got '{}'", type_name(c.s, operand));
    }
  }
  return operands;
}

Abstract promoted(const Call& c) { return Value(result_type(operands_from(c, 0))); }

Abstract map(const Call& c) {
  const ir::ScalarOp op = ir::scalar_op_named(c.known(0).as_str()).value();
  BRAZE_ASSERT(arity_of(op) + 1 == std::ssize(c.values));
  return pointwise(c.s, op, operands_from(c, 1));
}

Abstract from_parts(const Call& c) {
  const std::vector<View> parts = c.broadcast(c.views(c.values));
  const DType dtype = parts[0].dtype();
  BRAZE_ASSERT(parts[1].dtype() == dtype && is_floating(dtype) && !is_half(dtype));
  return complex_of(c.s, parts[0], parts[1]);
}

Abstract full(const Call& c) {
  const Syms sizes = c.sizes(1);
  return c.fresh(c.s.builder().full(c.known(0).as_dtype(), sizes, c.number(c.values[2])));
}

Abstract constant(const Call& c) {
  const Abstract flat = tuple_of(sequence_argument(c.s, c.values[2]));
  const ir::Layout layout = ir::Layout::contiguous(c.sizes(1));
  const Abstract made = compute(c.s, "tensor.from_list", {flat, c.values[0]}, Forms::anything());
  if (made.tensor() != nullptr) return alias_of(c.s, *made.tensor(), layout);
  return tensor_in(c.s, operand_of(made), c.known(0).as_dtype(), layout);
}

Abstract copy(const Call& c) {
  const View x = c.view(0);
  if (c.values.size() < 3 || c.values[2].is(Tag::None)) {
    return c.fresh(c.s.builder().copy(x, c.known(1).as_dtype()));
  }
  const Shape order = c.shape(2);
  const ir::Layout layout =
      ir::Layout::dense(x.sizes, std::vector<int>(order.begin(), order.end()));
  return c.fresh(c.s.builder().copy(x, c.known(1).as_dtype(), layout));
}

Abstract laid_out_as(const Call& c) {
  const View x = c.view(0);
  std::vector<View> operands = c.views(1);
  for (View& operand : operands) operand.sizes = x.sizes;
  const ir::Layout layout = ir::elementwise_layout(operands);
  if (layout.strides == x.strides) return c.values[0];
  return c.fresh(c.s.builder().copy(x, x.dtype(), layout));
}

Abstract reduce(const Call& c) {
  const View x = c.view(1);
  const DType computed = is_half(x.dtype()) ? DType::Float32 : x.dtype();
  const ir::ReduceOp op = ir::reduce_op_named(c.known(0).as_str()).value();
  const int count = c.small(2);
  const View result = c.s.builder().reduce(op, convert(c.s, x, computed), count);
  return c.fresh(op >= ir::ReduceOp::ArgMax ? result : convert(c.s, result, x.dtype()));
}

Abstract cat(const Call& c) {
  std::vector<View> parts = c.views(0);
  const int along = c.small(1);
  for (int dim = 0; dim < parts[0].rank(); ++dim) {
    if (dim == along) continue;
    for (View& part : parts) unify(parts[0].sizes[dim], part.sizes[dim]);
    for (View& part : parts) part.sizes[dim] = parts[0].sizes[dim];
  }
  return c.fresh(c.s.builder().cat(parts, along));
}

Abstract pad(const Call& c) {
  const Syms before = c.extents(1);
  const Syms after = c.extents(2);
  return c.fresh(c.s.builder().pad(c.view(0), before, after, c.number(c.values[3])));
}

/// The broadcast indices of a gather or a scatter.
std::vector<View> indices_of(const Call& c, bool wrap) {
  const Abstracts indices = sequence_argument(c.s, c.values[1]);
  for (std::size_t dim = 0; dim < indices.size(); ++dim) {
    check_indices_ahead(c.s, indices[dim], c.tensor(0).layout.sizes[dim], wrap);
  }
  return c.broadcast(c.views(indices));
}

Abstract gather(const Call& c) {
  const std::vector<View> indices = indices_of(c, c.known(2).as_bool());
  return c.fresh(c.s.builder().gather(c.view(0), indices, c.known(2).as_bool()));
}

Abstract scatter(const Call& c) {
  prepare_write(c.s, c.tensor(0));
  const std::vector<View> indices = indices_of(c, c.known(3).as_bool());
  const View target = view_of(c.s, c.tensor(0));
  Syms sizes = indices[0].sizes;
  sizes.insert(sizes.end(), target.sizes.begin() + std::ssize(indices), target.sizes.end());
  const View source = fit_to(c.s, c.tensor(0), c.tensor(2), sizes);
  c.s.builder().scatter(target, indices, source, c.known(3).as_bool(), c.known(4).as_bool());
  return none();
}

Abstract matmul(const Call& c) {
  View a = c.view(0);
  View b = c.view(1);
  for (int dim = 0; dim < a.rank() - 2; ++dim) unify(a.sizes[dim], b.sizes[dim]);
  unify(a.sizes.back(), b.sizes[b.rank() - 2]);
  return c.fresh(c.s.builder().matmul(a, b));
}

Abstract convolution(const Call& c) {
  const ir::ConvolutionOptions options{c.shape(2), c.shape(3), c.shape(4), c.known(5).as_int()};
  View x = c.view(0);
  const View weight = c.view(1);
  for (const Sym& size : weight.sizes) static_argument(c.s, size);
  x.sizes[1] = weight.sizes[1] * options.groups;
  return c.fresh(c.s.builder().convolution(x, weight, options));
}

Abstract batch_norm(const Call& c) {
  std::vector<View> views = c.views({c.values.begin(), c.values.begin() + 5});
  unify(views[0].sizes[1], views[1].sizes[0]);
  for (std::size_t i = 2; i < views.size(); ++i) views[i].sizes[0] = views[1].sizes[0];
  const double epsilon = c.known(5).as_float();
  return c.fresh(
      c.s.builder().batch_norm(views[0], views[1], views[2], views[3], views[4], epsilon));
}

Abstract log_softmax(const Call& c) {
  return c.fresh(c.s.builder().log_softmax(c.view(0), c.small(1)));
}

Abstract nll_loss(const Call& c) {
  const View x = c.view(0);
  View target = c.view(1);
  for (int dim = 0; dim < target.rank(); ++dim) target.sizes[dim] = x.sizes[dim == 0 ? 0 : dim + 1];
  std::optional<View> weight;
  if (!c.values[2].is(Tag::None)) {
    weight = c.view(2);
    weight->sizes[0] = x.sizes[x.rank() == 1 ? 0 : 1];
  }
  const std::string name = c.known(3).as_str();
  const auto reduction = name == "mean"  ? ir::Reduction::Mean
                         : name == "sum" ? ir::Reduction::Sum
                                         : ir::Reduction::None;
  const Sym ignored = to_int(c.s, c.values[4]);
  check_indices_ahead(c.s, c.values[1], x.sizes[x.rank() == 1 ? 0 : 1], false, ignored);
  return c.fresh(c.s.builder().nll_loss(x, target, weight, reduction, ignored));
}

Abstract write(const Call& c) {
  store(c.s, c.tensor(0), c.tensor(1));
  return none();
}

Abstract random_key(const Call& c) {
  // As a tensor, not as a literal, so that all the draws of a constructor share their kernels.
  const Abstract key = compute(c.s, "random.key", {});
  if (key.known()) return compute(c.s, "tensor.from_list", {key, Value(DType::Int64)});
  return c.fresh(c.s.builder().full(DType::Int64, {}, operand_of(key)));
}

/// The contiguous result of a routine, of which the sizes that are None depend on the data.
Abstract routine_result(Specialiser& s, const ir::Operand& result, DType dtype,
                        const Abstracts& sizes) {
  Syms known;
  for (const Abstract& size : sizes) {
    known.push_back(size.is(Tag::None) ? s.emit("tensor.size", {result, Sym(std::ssize(known))},
                                                ir::Type::Int, {0, ir::kMaxSize})
                                             ->symbol
                                       : to_int(s, size));
  }
  return tensor_in(s, result, dtype, ir::Layout::contiguous(std::move(known)));
}

/// So that no routine has to know about them.
Abstract without_signs(Specialiser& s, const Abstract& value) {
  const TensorObject* tensor = value.tensor();
  if (tensor == nullptr || tensor->signs == Signs{}) return value;
  return call(s, get_attribute(s, alias_of(s, *tensor, tensor->layout), "clone"), {});
}

Abstract routine(const Call& c) {
  Abstracts arguments(c.values.begin() + 3, c.values.end());
  for (Abstract& argument : arguments) argument = without_signs(c.s, argument);
  if (c.s.constructing()) return compute(c.s, c.known(0).as_str(), arguments);
  std::vector<ir::Operand> operands;
  operands.reserve(arguments.size());
  for (const Abstract& argument : arguments) {
    operands.push_back(argument.tensor() != nullptr ? boxed_view(c.s, *argument.tensor())
                                                    : snapshot(c.s, argument).operand);
  }
  ir::Var* result = c.s.emit(c.known(0).as_str(), std::move(operands), ir::Type::Boxed);
  return routine_result(c.s, result, c.known(1).as_dtype(), sequence_argument(c.s, c.values[2]));
}

Abstract join_list(const Call& c) {
  const Abstract& list = c.values[1];
  if (list.form() == nullptr || !list.is(Tag::List)) {
    fail("TypeError", "expected a list of tensors, but got '{}'", type_name(c.s, list));
  }
  const Forms parts = forms_in(list.form()->container, &Container::items);
  if (parts == Forms()) fail("RuntimeError", "expected a non-empty list of tensors");
  if (parts.options.size() != 1 || parts.options[0].tag != Tag::Tensor) {
    c.s.demand(list, "the type of a list's items");
  }
  forbid_handlers(c.s);
  Abstracts sizes;
  for (const ir::Interval& size : parts.options[0].sizes) {
    sizes.push_back(size.low == size.high ? Sym(size.low) : none());
  }
  const std::string name = c.known(0).as_str();
  const int rank = static_cast<int>(sizes.size()) + (name == "tensor.stack" ? 1 : 0);
  const int dim = c.small(2) < 0 ? c.small(2) + rank : c.small(2);
  if (dim < 0 || dim >= rank) {
    fail("IndexError", "dimension {} is out of range for {} dimensions", c.small(2), rank);
  }
  if (rank > std::ssize(sizes)) sizes.emplace(sizes.begin() + dim);
  sizes[dim] = none();
  ir::Var* result = c.s.emit(name, {operand_of(list), Sym(dim)}, ir::Type::Boxed);
  return routine_result(c.s, result, parts.options[0].dtype, sizes);
}

Abstract adopt(const Call& c) {
  TensorStorage& storage = *c.tensor(0).storage;
  const TensorObject& loaded = c.tensor(1);
  const Sym count =
      storage.constant
          ? Sym(static_cast<std::int64_t>(storage.constant->bytes() / size_of(storage.dtype)))
          : storage.buffer->layout.numel();
  const bool fits = loaded.storage->constant && loaded.storage->dtype == storage.dtype &&
                    loaded.layout == c.tensor(0).layout && loaded.signs == c.tensor(0).signs &&
                    loaded.layout.offset == 0 && loaded.layout.is_dense() &&
                    count == loaded.layout.numel();
  if (!fits) return write(c);
  storage.constant = loaded.storage->constant;
  storage.buffer = nullptr;
  return none();
}

bool is_complex_value(const Abstract& value) {
  if (const TensorObject* tensor = value.tensor()) return tensor->is_complex;
  const Value* known = value.get_if<Value>();
  return value.is(Tag::Complex) ||
         (known != nullptr && known->is(Tag::DType) && is_complex(known->as_dtype()));
}

bool involves_complex(Specialiser& s, const Abstracts& values) {
  return std::ranges::any_of(values, [&](const Abstract& value) {
    const Abstracts* items = static_items(s, value);
    return items != nullptr ? std::ranges::any_of(*items, is_complex_value)
                            : is_complex_value(value);
  });
}

/// A name as a template's argument.
template <std::size_t kLength>
struct Name {
  constexpr Name(const char (&literal)[kLength]) { std::copy_n(literal, kLength, text); }
  char text[kLength]{};
};

/// A primitive of real numbers. For complex ones, the prelude has a formula of the same name.
template <Abstract (*Function)(const Call&), Name kName>
constexpr Intrinsic define_real(int fewest, int most = 0) {
  Intrinsic intrinsic = define<Function>(kName.text, fewest, most);
  intrinsic.call = [](Specialiser& s, const Abstracts& values) {
    if (!involves_complex(s, values)) return Function({s, values});
    Object* formulas = import_module(s, "torch._support.complex_primitives");
    return call(s, module_attribute(s, formulas, kName.text), {values});
  };
  return intrinsic;
}

constexpr Intrinsic kIntrinsics[] = {
    define<from_parts>("from_parts", 2),
    define<named_dtype>("dtype_named", 1),
    define<promoted>("result_type", 1, kAny),
    define_real<map, "pointwise">(2, 4),
    define_real<full, "full">(3),
    define<iota>("iota", 1),
    define<constant>("constant", 3),
    define_real<copy, "copy">(2, 3),
    define<laid_out_as>("laid_out_as", 2),
    define_real<reduce, "reduce">(3),
    define_real<cat, "cat">(2),
    define_real<pad, "pad">(4),
    define_real<gather, "gather">(3),
    define_real<matmul, "matmul">(2),
    define_real<convolution, "convolution">(6),
    define<batch_norm>("batch_norm", 6),
    define<log_softmax>("log_softmax", 2),
    define<nll_loss>("nll_loss", 5),
    define_real<write, "store">(2),
    define_real<scatter, "scatter">(5),
    define_real<item, "item">(1),
    define<random_key>("random_key", 0),
    define<routine>("routine", 3, kAny),
    define<join_list>("join_list", 3),
    define_real<adopt, "adopt">(2),
};

}  // namespace

std::span<const Intrinsic> tensor_intrinsics() { return kIntrinsics; }

}  // namespace braze::specialise
