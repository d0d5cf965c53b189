#include "ir/expr_text.h"

#include <fmt/core.h>

namespace braze::ir {
namespace {

void append_item(std::string& list, const std::string& item) {
  list += list.empty() ? item : ", " + item;
}

}  // namespace

std::string to_text(const Axes& axes) {
  std::string list;
  for (const Axis& axis : axes) {
    append_item(list, to_text(axis.index) + " < " + to_text(axis.extent));
  }
  return list;
}

std::string to_text(std::span<const KernelParameter> parameters) {
  std::string list;
  for (std::size_t slot = 0; slot < parameters.size(); ++slot) {
    const KernelParameter& parameter = parameters[slot];
    const std::string_view dtype = short_name_of(parameter.dtype);
    if (parameter.kind == KernelParameter::Kind::Buffer) {
      append_item(list, fmt::format("b{}: {}*", slot, dtype));
    } else if (parameter.kind == KernelParameter::Kind::Scalar) {
      append_item(list, fmt::format("p{}: {}", slot, dtype));
    } else {
      // Code relies on the range, so it is part of a kernel's identity.
      const Interval range = parameter.symbol.range();
      const auto end = [](std::int64_t value, std::int64_t open) {
        return value == open ? "" : std::to_string(value);
      };
      append_item(list, fmt::format("{}: {}..{}", to_text(parameter.symbol),
                                    end(range.low, Interval::kLowest),
                                    end(range.high, Interval::kHighest)));
    }
  }
  return list;
}

std::string ExprPrinter::name(const Expr& value) {
  if (value->operands.empty() && value->kind != ExprNode::Kind::Load) return describe(*value);
  if (!numbers_.contains(value)) {
    const std::string description = describe(*value);
    line(fmt::format("%{} = {}", numbers_.size(), description));
    numbers_.emplace(value, static_cast<int>(numbers_.size()));
  }
  return fmt::format("%{}", numbers_.at(value));
}

std::string ExprPrinter::element(int slot, const Sym& offset, const Expr& gathered) {
  return fmt::format("b{}[{}{}]", slot, to_text(offset), gathered ? " + " + name(gathered) : "");
}

void ExprPrinter::line(const std::string& content) {
  text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(content).push_back('\n');
}

std::string ExprPrinter::describe(const ExprNode& node) {
  using Kind = ExprNode::Kind;
  std::string operands;
  for (const Expr& operand : node.operands) append_item(operands, name(operand));
  const std::string_view dtype = short_name_of(node.dtype);
  switch (node.kind) {
    case Kind::Constant:
      return is_floating(node.dtype) ? fmt::format("{}:{}", node.real, dtype)
                                     : fmt::format("{}:{}", node.integer, dtype);
    case Kind::Index: return to_text(node.index);
    case Kind::Scalar: return fmt::format("p{}:{}", node.slot, dtype);
    case Kind::Load:
      return element(node.slot, node.index, node.operands.empty() ? Expr() : node.operands[0]);
    case Kind::Apply:
      return fmt::format("{}({})", node.op == ScalarOp::Cast ? dtype : name_of(node.op), operands);
    case Kind::Guard: return fmt::format("guard({})", operands);
    case Kind::Reduce:
      return fmt::format("{}[{}]({})", name_of(node.reduce), to_text(node.axes), operands);
    case Kind::Check:
      return fmt::format("check({}) fault {} limit {}", operands, node.slot, to_text(node.index));
    case Kind::Product: return "product";
    case Kind::Local: return fmt::format("v{}", node.slot);
  }
  return {};
}

}  // namespace braze::ir
