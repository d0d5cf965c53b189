#include "codegen/cuda/accumulators.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/scalars.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;

constexpr std::int64_t kLongestPlainSum = 512;

bool is_float_sum(const Expr& reduction) {
  return reduction->reduce == ReduceOp::Sum && is_floating(reduction->dtype);
}

}  // namespace

Accumulators::Accumulators(Printer& printer, std::vector<Expr> reductions, int sharers)
    : printer_(printer) {
  for (Expr& reduction : reductions) {
    const DType dtype = reduction->operands[0]->dtype;
    const Sym count = count_of(reduction->axes);
    Running running{reduction, std::string(value_type(dtype)), printer.fresh("total")};
    std::string start = literal(dtype, identity_of(reduction->reduce, dtype));
    if (finds_position(reduction->reduce)) {
      running.type = fmt::format("Found<{}, {}>", running.type, index_type(count));
      start = fmt::format("{{{}, 0}}", start);
    }
    printer.line(fmt::format("{} {} = {};", running.type, running.name, start));
    if (is_float_sum(reduction) && count.range().high > kLongestPlainSum * sharers) {
      running.blocks = printer.fresh("blocks");
      printer.line(fmt::format("{} {} = 0;", running.type, running.blocks));
    }
    running_.push_back(std::move(running));
  }
}

Stores Accumulators::terms() const {
  Stores terms;
  for (const Running& running : running_) {
    Sym position;
    for (const Axis& axis : running.reduction->axes) position = position * axis.extent + axis.index;
    terms.push_back({.slot = static_cast<int>(terms.size()),
                     .offset = finds_position(running.reduction->reduce) ? position : 0,
                     .value = running.reduction->operands[0]});
  }
  return terms;
}

std::string Accumulators::joined(const Running& running, const std::string& a,
                                 const std::string& b) {
  const ReduceOp op = running.reduction->reduce;
  if (finds_position(op))
    return fmt::format("first_extreme<{}>({}, {})", op == ReduceOp::ArgMax, a, b);
  return operation_text(combiner_of(op), running.reduction->dtype, std::array{a, b});
}

void Accumulators::add(const Stores& terms) {
  printer_.compute(roots_of(terms));
  for (const Store& term : terms) {
    const Running& running = running_[term.slot];
    const Expr& value = term.value;
    std::string next;
    if (finds_position(running.reduction->reduce)) {
      next = joined(
          running, running.name,
          fmt::format("{}{{{}, {}({})}}", running.type, printer_.value(value),
                      index_type(count_of(running.reduction->axes)), printer_.index(term.offset)));
    } else if (is_float_sum(running.reduction) && value->kind == ExprNode::Kind::Apply &&
               value->op == ScalarOp::Mul) {
      next = operation_text(ScalarOp::MulAdd, value->dtype,
                            std::array{printer_.value(value->operands[0]),
                                       printer_.value(value->operands[1]), running.name});
    } else {
      next = joined(running, running.name, printer_.value(value));
    }
    printer_.line(fmt::format("{} = {};", running.name, next));
  }
}

bool Accumulators::has_blocks() const {
  return std::ranges::any_of(running_, [](const Running& one) { return !one.blocks.empty(); });
}

void Accumulators::end_block() {
  for (const Running& running : running_) {
    if (running.blocks.empty()) continue;
    printer_.line(fmt::format("{0} += {1}, {1} = 0;", running.blocks, running.name));
  }
}

void Accumulators::finish(
    const std::function<std::string(const std::string&, const std::string&)>& share) {
  for (const Running& running : running_) {
    std::string total = running.name;
    if (!running.blocks.empty()) printer_.line(fmt::format("{} += {};", total, running.blocks));
    total = share(total, fmt::format("[]({0} a, {0} b) -> {0} {{ return {1}; }}", running.type,
                                     joined(running, "a", "b")));
    if (finds_position(running.reduction->reduce)) total += ".position";
    printer_.define(running.reduction, printer_.let(value_type(running.reduction->dtype), total));
  }
}

}  // namespace braze::codegen::cuda
