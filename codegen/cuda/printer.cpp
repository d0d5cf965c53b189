// The printer's blocks, names and values. Indices and memory have files of their own.
#include "codegen/cuda/printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "codegen/cuda/scalars.h"
#include "runtime/fail.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;
using ExprSet = std::unordered_set<Expr, Expr::Hash>;

bool is_identifier(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

std::string type_of(const KernelParameter& parameter) {
  if (parameter.kind == KernelParameter::Kind::Buffer) {
    return std::string(element_type(parameter.dtype)) + "*";
  }
  const bool is_scalar = parameter.kind == KernelParameter::Kind::Scalar;
  return is_scalar && is_floating(parameter.dtype) ? "double" : "i64";
}

}  // namespace

Printer::Printer(const Kernel& kernel) : parameters_(kernel.parameters) {
  for_each_part(roots_of(kernel),
                [&](const Expr& part) { has_checks_ |= part->kind == Kind::Check; });
  for (int slot = 0; slot < std::ssize(parameters_); ++slot) {
    if (parameters_[slot].kind != KernelParameter::Kind::Size) continue;
    const Sym& symbol = parameters_[slot].symbol;
    const bool is_narrow = index_type(symbol) == "int";
    scopes_.back().atoms[symbol] = fmt::format(fmt::runtime(is_narrow ? "int(p{})" : "p{}"), slot);
  }
}

void Printer::line(std::string_view text) {
  lines_.push_back(std::string(2 * scopes_.size(), ' ').append(text));
}

void Printer::open(std::string_view heading) {
  line(heading.empty() ? "{" : fmt::format("{} {{", heading));
  scopes_.push_back(scopes_.back());
}

void Printer::otherwise() {
  scopes_.pop_back();
  open("} else");
}

void Printer::close(std::string_view ending) {
  scopes_.pop_back();
  line(std::string("}").append(ending));
}

std::string Printer::fresh(std::string_view stem) {
  return fmt::format("{}{}", stem, next_name_++);
}

std::string Printer::let(std::string_view type, std::string_view text, std::string_view stem) {
  std::string name = fresh(stem);
  line(fmt::format("const {} {} = {};", type, name, text));
  return name;
}

void Printer::append(const Printer& other) {
  for (const std::string& text : other.lines_) line(std::string_view(text).substr(2));
}

void Printer::define(const Expr& part, std::string text) {
  scopes_.back().values.insert_or_assign(part, std::move(text));
}

bool Printer::knows(const Expr& part) const {
  return part->kind == Kind::Constant || scopes_.back().values.contains(part);
}

std::string Printer::value(const Expr& part) {
  if (part->kind == Kind::Constant) return literal(part->dtype, number_of(*part));
  if (!knows(part)) compute({&part, 1});
  return scopes_.back().values.at(part);
}

/// What is yet to be computed for `roots` whichever way their guards go, operands first. A part
/// that a side of a guard shares comes before the guard, or chains of guards would double at each
/// link.
std::vector<Expr> Printer::certain_parts(std::span<const Expr> roots) const {
  ExprSet certain;
  for_each_certain_part(
      roots, [&](const Expr& part) { return !knows(part) && certain.insert(part).second; });
  std::vector<Expr> ordered;
  ExprSet seen;
  const auto walk = [&](const auto& self, const Expr& part) -> void {
    if (knows(part) || !seen.insert(part).second) return;
    for (const Expr& operand : part->operands) self(self, operand);
    if (certain.contains(part)) ordered.push_back(part);
  };
  for (const Expr& root : roots) walk(walk, root);
  return ordered;
}

void Printer::compute(std::span<const Expr> roots) {
  const std::vector<Expr> parts = certain_parts(roots);
  // Loads go out together and early, so that their latencies overlap.
  const auto load_what_is_ready = [&] {
    std::vector<Expr> ready;
    std::ranges::copy_if(parts, std::back_inserter(ready), [&](const Expr& part) {
      return part->kind == Kind::Load && !knows(part) &&
             (part->operands.empty() || knows(part->operands[0]));
    });
    load(ready);
  };
  load_what_is_ready();
  for (const Expr& part : parts) {
    if (knows(part)) continue;
    if (part->kind == Kind::Load) {
      load_what_is_ready();
    } else if (part->kind == Kind::Guard) {
      std::vector<Expr> alike;
      std::ranges::copy_if(parts, std::back_inserter(alike), [&](const Expr& other) {
        return other->kind == Kind::Guard && other->operands[0] == part->operands[0] &&
               !knows(other);
      });
      choose(alike);
    } else {
      define(part, part->kind == Kind::Check ? check(part)
                                             : let(value_type(part->dtype), evaluate(part)));
    }
  }
}

std::string Printer::evaluate(const Expr& part) {
  if (part->kind == Kind::Index) return index(part->index);
  if (part->kind == Kind::Scalar) {
    const DType passed = is_floating(part->dtype) ? DType::Float64 : DType::Int64;
    return cast_text(passed, part->dtype, fmt::format("p{}", part->slot));
  }
  if (part->kind != Kind::Apply) BRAZE_BUG("a product or a reduction has been given no value");
  std::vector<std::string> operands;
  for (const Expr& operand : part->operands) operands.push_back(value(operand));
  const DType dtype = part->operands.back()->dtype;
  if (part->op == ScalarOp::Cast) return cast_text(dtype, part->dtype, operands[0]);
  return operation_text(part->op, dtype, operands);
}

std::string Printer::check(const Expr& part) {
  const std::string holds = value(part->operands[0]);
  const std::string checked = value(part->operands[1]);
  line(fmt::format("if (!{}) report_fault(fault, first_check + {}, {}, {});", holds, part->slot,
                   cast_text(part->dtype, DType::Int64, checked), index(part->index)));
  return let(value_type(part->dtype),
             fmt::format("{} ? {} : {}", holds, checked, value(expr::integer(part->dtype, 0))));
}

/// One branch for guards that have one condition.
void Printer::choose(std::span<const Expr> guards) {
  std::array<std::vector<Expr>, 2> sides;
  for (const Expr& guard : guards) {
    for (int side = 0; side < 2; ++side) sides[side].push_back(guard->operands[1 + side]);
  }
  const std::vector<Expr> of_first = certain_parts(sides[0]);
  const ExprSet in_first(of_first.begin(), of_first.end());
  std::vector<Expr> in_both = certain_parts(sides[1]);
  std::erase_if(in_both, [&](const Expr& part) { return !in_first.contains(part); });
  compute(in_both);

  std::vector<std::string> names;
  for (const Expr& guard : guards) {
    line(fmt::format("{} {};", value_type(guard->dtype), names.emplace_back(fresh("v"))));
  }
  const auto assign = [&](const std::vector<Expr>& side) {
    compute(side);
    for (std::size_t i = 0; i < side.size(); ++i) {
      line(fmt::format("{} = {};", names[i], value(side[i])));
    }
  };
  open(fmt::format("if ({})", value(guards[0]->operands[0])));
  assign(sides[0]);
  otherwise();
  assign(sides[1]);
  close();
  for (std::size_t i = 0; i < guards.size(); ++i) define(guards[i], names[i]);
}

KernelSource Printer::finish(const std::string& name, int threads, const Sym& blocks,
                             int resident_blocks) const {
  BRAZE_ASSERT(is_identifier(name) && scopes_.size() == 1);
  std::vector<std::string> parameters;
  for (const KernelParameter& parameter : parameters_) {
    parameters.push_back(fmt::format("{} p{}", type_of(parameter), parameters.size()));
  }
  if (has_checks_) parameters.emplace_back("i64* fault, i64 first_check");
  std::string bounds = std::to_string(threads);
  if (resident_blocks > 0) bounds += fmt::format(", {}", resident_blocks);
  return {
      .text = fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}({}) {{\n{}\n}}\n",
                          bounds, name, fmt::join(parameters, ", "), fmt::join(lines_, "\n")),
      .threads = threads,
      .blocks = blocks,
      .has_checks = has_checks_};
}

}  // namespace braze::codegen::cuda
