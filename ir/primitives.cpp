// Each primitive in turn: its operands, how the builder checks and types it, and what it means.
#include "ir/primitives.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/products.h"
#include "ir/scalar.h"
#include "ir/views.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

using expr::apply;
using expr::index;

Operand as_scalar(const Operand& value) {
  if (const auto* var = std::get_if<Var*>(&value); var && (*var)->type == Type::Int) {
    return (*var)->symbol;
  }
  const auto* literal = std::get_if<Value>(&value);
  return literal && literal->is(Value::Tag::Int) ? Sym(literal->as_int()) : value;
}

Expr scalar_element(const Operand& value, DType dtype, Reader& reader) {
  if (const auto* sym = std::get_if<Sym>(&value)) return expr::cast(dtype, index(*sym));
  if (const auto* var = std::get_if<Var*>(&value)) return expr::cast(dtype, reader.scalar(*var));
  const auto& literal = std::get<Value>(value);
  return literal.is(Value::Tag::Float) ? expr::real(dtype, literal.as_float())
                                       : expr::integer(dtype, literal.as_int());
}

Expr always() { return expr::integer(DType::Bool, 1); }
Expr both(const Expr& a, const Expr& b) { return apply(ScalarOp::And, {a, b}); }
Expr less(const Sym& a, const Sym& b) { return apply(ScalarOp::Lt, {index(a), index(b)}); }

/// A Guard that reads nothing for a side that is never taken.
Expr either(const Expr& condition, const std::function<Expr()>& then,
            const std::function<Expr()>& otherwise) {
  if (condition->kind == ExprNode::Kind::Constant) return condition->integer ? then() : otherwise();
  const Expr first = then();
  return expr::guard(condition, first, otherwise());
}

}  // namespace

// full(value) and iota().

View Builder::full(DType dtype, const Syms& sizes, const Operand& value) {
  return make(Op::Full, {as_scalar(value)}, dtype, Layout::contiguous(sizes));
}

View Builder::iota(const Sym& size) {
  return make(Op::Iota, {}, DType::Int64, Layout::contiguous({size}));
}

// map[op](operands...) applies a scalar operation at each index.

View Builder::map(ScalarOp op, std::span<const View> operands) {
  BRAZE_ASSERT(std::ssize(operands) == arity_of(op));
  const DType dtype = operands.back().dtype();
  for (const View& operand : operands.subspan(op == ScalarOp::Where ? 1 : 0)) {
    BRAZE_ASSERT(operand.dtype() == dtype && operand.rank() == operands.front().rank());
  }
  return make(Op::Map, {operands.begin(), operands.end()}, is_comparison(op) ? DType::Bool : dtype,
              elementwise_layout(operands), {{"op", std::string(name_of(op))}});
}

View Builder::copy(const View& x, DType dtype, const std::optional<Layout>& layout) {
  return make(Op::Map, {x}, dtype, layout ? *layout : elementwise_layout({&x, 1}),
              {{"op", std::string(name_of(ScalarOp::Cast))}});
}

namespace {

bool divides_integers(const Node& node) {
  return (is_map(node, ScalarOp::Div) || is_map(node, ScalarOp::Rem)) &&
         !is_floating(node.output()->dtype);
}

Expr checked_divisor(const Expr& divisor, Reader& reader) {
  const Expr wide = expr::cast(DType::Int64, divisor);
  const int fault = reader.fault("RuntimeError", "ZeroDivisionError");
  return expr::cast(divisor->dtype,
                    expr::check(apply(ScalarOp::Ne, {wide, index(0)}), wide, 0, fault));
}

Expr map_element(const Node& node, const Syms& at, Reader& reader) {
  std::vector<Expr> operands;
  operands.reserve(node.inputs.size());
  for (const Operand& input : node.inputs) {
    operands.push_back(reader.read(std::get<View>(input), at));
  }
  const ScalarOp op = scalar_op_of(node);
  if (op == ScalarOp::Cast) return expr::cast(node.output()->dtype, operands.front());
  if (divides_integers(node)) operands.back() = checked_divisor(operands.back(), reader);
  return apply(op, std::move(operands));
}

}  // namespace

// reduce[op](x)[i...] combines x[i..., j...] over all j.

View Builder::reduce(ReduceOp op, const View& x, int count) {
  BRAZE_ASSERT(count >= 0 && count <= x.rank() && !is_half(x.dtype()));
  return make(Op::Reduce, {x}, finds_position(op) ? DType::Int64 : x.dtype(),
              Layout::contiguous({x.sizes.begin(), x.sizes.end() - count}),
              {{"op", std::string(name_of(op))}});
}

namespace {

Expr reduce_element(const Node& node, Syms at, Reader& reader) {
  const View& x = node.view(0);
  const ReduceOp op = reduce_op_of(node);
  // Walk memory in order, unless the result is a row-major position.
  std::vector<int> dims = x.order();
  std::erase_if(dims, [&](int dim) { return dim < std::ssize(at) || x.sizes[dim] == 1; });
  if (finds_position(op)) std::ranges::sort(dims);
  Syms extents;
  for (const int dim : dims) extents.push_back(x.sizes[dim]);
  if (extents.empty()) extents.emplace_back(1);
  const Axes axes = reader.reduction_axes(extents);
  at.resize(x.rank());
  for (std::size_t i = 0; i < dims.size(); ++i) at[dims[i]] = axes[i].index;
  return expr::reduce(op, axes, reader.read(x, at));
}

}  // namespace

// cat[dim](parts...) finds the part that holds an element by bisection.

View Builder::cat(std::span<const View> parts, int dim) {
  BRAZE_ASSERT(!parts.empty());
  Syms sizes = parts.front().sizes;
  for (const View& part : parts.subspan(1)) {
    BRAZE_ASSERT(part.rank() == std::ssize(sizes) && part.dtype() == parts.front().dtype());
    sizes[dim] += part.sizes[dim];
  }
  return make(Op::Cat, {parts.begin(), parts.end()}, parts.front().dtype(),
              Layout::contiguous(sizes), {{"dim", dim}});
}

namespace {

struct Part {
  const View* view;
  Sym start;
};

Expr read_part(std::span<const Part> parts, std::size_t dim, const Syms& at, Reader& reader) {
  if (parts.size() == 1) {
    Syms inner = at;
    inner[dim] = at[dim] - parts.front().start;
    return reader.read(*parts.front().view, inner);
  }
  const std::size_t middle = parts.size() / 2;
  return either(
      less(at[dim], parts[middle].start),
      [&] { return read_part(parts.first(middle), dim, at, reader); },
      [&] { return read_part(parts.subspan(middle), dim, at, reader); });
}

Expr cat_element(const Node& node, const Syms& at, Reader& reader) {
  const std::size_t dim = node.attribute("dim").as_int();
  std::vector<Part> parts;
  Sym start;
  for (const Operand& input : node.inputs) {
    const View& part = std::get<View>(input);
    if (part.sizes[dim] != 0) parts.push_back({&part, start});
    start += part.sizes[dim];
  }
  if (parts.empty()) return expr::integer(node.output()->dtype, 0);
  return read_part(parts, dim, at, reader);
}

}  // namespace

// pad(x, value, before...)[i...] is x[i - before...], or `value` outside x.

View Builder::pad(const View& x, const Syms& before, const Syms& after, const Operand& value) {
  BRAZE_ASSERT(std::ssize(before) == x.rank() && std::ssize(after) == x.rank());
  std::vector<Operand> inputs{x, as_scalar(value)};
  inputs.insert(inputs.end(), before.begin(), before.end());
  Syms sizes = x.sizes;
  for (int dim = 0; dim < x.rank(); ++dim) sizes[dim] += before[dim] + after[dim];
  return make(Op::Pad, std::move(inputs), x.dtype(), Layout::contiguous(sizes));
}

namespace {

Expr pad_element(const Node& node, Syms at, Reader& reader) {
  const View& x = node.view(0);
  Expr inside = always();
  for (int dim = 0; dim < x.rank(); ++dim) {
    const Sym& before = std::get<Sym>(node.inputs[2 + dim]);
    const Sym end = before + x.sizes[dim];
    if (before != 0) inside = both(inside, less(before - 1, at[dim]));
    if (end != node.output()->layout.sizes[dim]) inside = both(inside, less(at[dim], end));
    at[dim] = at[dim] - before;
  }
  return either(
      inside, [&] { return reader.read(x, at); },
      [&] { return scalar_element(node.inputs[1], x.dtype(), reader); });
}

/// An element whose leading indices are data.
struct Address {
  Sym offset;
  Expr gathered;
  Expr valid = always();  ///< If not, a fault has been reported and the index taken as 0.
};

void add_index(Address& address, const Expr& position, const Sym& stride) {
  if (position->kind == ExprNode::Kind::Index) {
    address.offset += position->index * stride;
  } else if (position->kind == ExprNode::Kind::Constant) {
    address.offset += position->integer * stride;
  } else {
    // Not multiplied by a stride of 0, which would fold the check away.
    const Expr term = stride == 0 ? apply(ScalarOp::Min, {position, index(0)})
                                  : apply(ScalarOp::Mul, {position, index(stride)});
    address.gathered = address.gathered ? apply(ScalarOp::Add, {address.gathered, term}) : term;
  }
}

/// The place in inputs[0] that the indices from inputs[first] on name for the element `at`.
Address locate(const Node& node, std::size_t first, const Syms& at, Reader& reader) {
  const View& x = node.view(0);
  const int count = static_cast<int>(node.inputs.size() - first);
  const auto rest = at.end() - (x.rank() - count);
  const bool wrap = node.attribute("wrap").as_bool();
  const auto message = node.attributes.find("message");
  const int fault = reader.fault("IndexError", message != node.attributes.end()
                                                   ? message->second.as_str()
                                                   : "index {0} is out of bounds for size {1}");
  Address address{x.offset};
  for (int dim = 0; dim < count; ++dim) {
    const Sym& size = x.sizes[dim];
    const Expr given = reader.read(node.view(first + dim), {at.begin(), rest});
    const Expr valid = both(apply(ScalarOp::Le, {index(wrap ? -size : 0), given}),
                            apply(ScalarOp::Lt, {given, index(size)}));
    Expr position = expr::check(valid, given, size, fault);
    if (wrap) {
      position = apply(ScalarOp::Where, {apply(ScalarOp::Lt, {position, index(0)}),
                                         apply(ScalarOp::Add, {position, index(size)}), position});
    }
    add_index(address, position, x.strides[dim]);
    address.valid = both(address.valid, valid);
  }
  for (int dim = count; dim < x.rank(); ++dim) address.offset += rest[dim - count] * x.strides[dim];
  // Where an indexed dimension is empty, so may the buffer be: fall back on its start, as every
  // storage has room for one element.
  for (int dim = 0; dim < count && address.gathered; ++dim) address.offset *= min(x.sizes[dim], 1);
  return address;
}

void check_indices(const View& x, std::span<const View> indices) {
  BRAZE_ASSERT(!indices.empty() && std::ssize(indices) <= x.rank());
  for (const View& view : indices) {
    BRAZE_ASSERT(view.dtype() == DType::Int64 && view.rank() == indices.front().rank());
  }
}

}  // namespace

// gather[wrap, message?](x, indices...).

View Builder::gather(const View& x, std::span<const View> indices, bool wrap) {
  check_indices(x, indices);
  std::vector<Operand> inputs{x};
  inputs.insert(inputs.end(), indices.begin(), indices.end());
  Syms sizes = indices.front().sizes;
  sizes.insert(sizes.end(), x.sizes.begin() + std::ssize(indices), x.sizes.end());
  return make(Op::Gather, std::move(inputs), x.dtype(), Layout::contiguous(sizes),
              {{"wrap", wrap}});
}

namespace {

Expr gather_element(const Node& node, const Syms& at, Reader& reader) {
  const Address address = locate(node, 1, at, reader);
  return reader.load(node.view(0).buffer, address.offset, address.gathered);
}

}  // namespace

// store(target, source) and scatter[wrap, accumulate](target, source, indices...).

void Builder::store(const View& target, const View& source) {
  BRAZE_ASSERT(target.dtype() == source.dtype() && target.rank() == source.rank());
  add(Op::Store, {target, source});
}

void Builder::scatter(const View& target, std::span<const View> indices, const View& source,
                      bool wrap, bool accumulate) {
  check_indices(target, indices);
  BRAZE_ASSERT(target.dtype() == source.dtype() &&
               source.rank() == indices.front().rank() + target.rank() - std::ssize(indices));
  std::vector<Operand> inputs{target, source};
  inputs.insert(inputs.end(), indices.begin(), indices.end());
  add(Op::Scatter, std::move(inputs), {}, {{"wrap", wrap}, {"accumulate", accumulate}});
}

Store write_of(const Node& node, const Syms& at, Reader& reader) {
  const View& target = node.view(0);
  Expr value = reader.read(node.view(1), at);
  if (node.op == Op::Store) return {.offset = target.offset_of(at), .value = value};
  const Address address = locate(node, 2, at, reader);
  const Expr old = reader.load(target.buffer, address.offset, address.gathered);
  if (node.attribute("accumulate").as_bool()) {
    const DType wide = widened(target.dtype());
    value = expr::cast(target.dtype(),
                       apply(ScalarOp::Add, {expr::cast(wide, old), expr::cast(wide, value)}));
  }
  return {.offset = address.offset,
          .gathered = address.gathered,
          .value = apply(ScalarOp::Where, {address.valid, value, old})};
}

Expr element_of(const Node& node, const Syms& at, Reader& reader) {
  switch (node.op) {
    case Op::Full: return scalar_element(node.inputs.front(), node.output()->dtype, reader);
    case Op::Iota: return index(at.front());
    case Op::Map: return map_element(node, at, reader);
    case Op::Reduce: return reduce_element(node, at, reader);
    case Op::Cat: return cat_element(node, at, reader);
    case Op::Pad: return pad_element(node, at, reader);
    case Op::Gather: return gather_element(node, at, reader);
    case Op::MatMul:
    case Op::Convolution: return product_element(node, at, reader);
    default: BRAZE_BUG("{} is no primitive", name_of(node.op));
  }
}

bool is_primitive(Op op) { return op >= Op::Full && op <= Op::Convolution; }
bool is_write(Op op) { return op == Op::Store || op == Op::Scatter; }
bool is_reduction(Op op) { return op == Op::Reduce || is_product(op); }

bool guards_operands(const Node& node) {
  return node.op == Op::Cat || node.op == Op::Pad || has_padding(node);
}

bool may_fault(const Node& node) { return node.op == Op::Gather || divides_integers(node); }

bool is_map(const Node& node, ScalarOp op) {
  return node.op == Op::Map && node.attribute("op").as_str() == name_of(op);
}

ScalarOp scalar_op_of(const Node& map) {
  return scalar_op_named(map.attribute("op").as_str()).value();
}

ReduceOp reduce_op_of(const Node& reduce) {
  return reduce_op_named(reduce.attribute("op").as_str()).value();
}

std::string label_of(const Node& node) {
  for (const char* name : {"part_of", "op"}) {
    if (node.attributes.contains(name)) return node.attribute(name).as_str();
  }
  return std::string(name_of(node.op));
}

}  // namespace braze::ir
