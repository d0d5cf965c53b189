// Index arithmetic, in 32 bits wherever ranges prove that enough.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codegen/cuda/printer.h"
#include "codegen/cuda/scalars.h"
#include "runtime/fail.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;

/// A bound on the size of every partial sum and product.
double magnitude_of(const Sym& value) {
  const auto size = [](std::int64_t number) { return std::abs(static_cast<double>(number)); };
  double sum = size(value.constant());
  for (const Term& term : value.terms()) {
    double product = size(term.coefficient);
    for (const AtomPtr& factor : term.factors) {
      product *= std::max({1.0, size(factor->range.low), size(factor->range.high)});
    }
    sum += product;
  }
  return sum;
}

bool is_narrow(const Sym& value) { return magnitude_of(value) < 0x1p31; }

/// `+ 3 * a * b`, in the arithmetic of `type`, or of `int` if that is empty.
std::string signed_product(std::int64_t coefficient, std::vector<std::string> factors,
                           std::string_view type) {
  const auto bits = static_cast<std::uint64_t>(coefficient);
  const std::uint64_t size = coefficient < 0 ? -bits : bits;
  if (size != 1 || factors.empty()) {
    const char* suffix = type.empty() ? "" : type == "i64" ? "ll" : "ull";
    factors.insert(factors.begin(), std::to_string(size) + suffix);
  } else if (!type.empty()) {
    factors[0] = fmt::format("{}({})", type, factors[0]);
  }
  return fmt::format(" {} {}", coefficient < 0 ? '-' : '+', fmt::join(factors, " * "));
}

std::optional<Sym> as_bounded_index(const Expr& value) {
  const bool is_constant = value->kind == ExprNode::Kind::Constant && value->dtype == DType::Int64;
  if (!is_constant && value->kind != ExprNode::Kind::Index) return std::nullopt;
  const Sym index = is_constant ? Sym(value->integer) : value->index;
  return magnitude_of(index) < 0x1p60 ? std::optional(index) : std::nullopt;
}

/// Turns `4 * i + 1 < 64` into `i < 16`, so that the lanes of a vector share their guards.
Expr in_lowest_terms(const Expr& part) {
  if (part->kind != ExprNode::Kind::Apply || part->op != ScalarOp::Lt) return part;
  const std::optional<Sym> left = as_bounded_index(part->operands[0]);
  const std::optional<Sym> right = as_bounded_index(part->operands[1]);
  if (!left || !right) return part;
  const Sym excess = *left - *right;
  std::int64_t factor = 0;
  for (const Term& term : excess.terms()) factor = std::gcd(factor, term.coefficient);
  if (factor <= 1) return part;
  return expr::apply(ScalarOp::Lt, {expr::index(floor_div(excess, factor)), expr::index(0)});
}

}  // namespace

std::string_view index_type(const Sym& value) { return is_narrow(value) ? "int" : "i64"; }

std::vector<Expr> substitute(std::span<const Expr> values, const Sym& index,
                             const Sym& replacement) {
  std::unordered_map<Expr, Expr, Expr::Hash> done;
  const auto replace = [&](const auto& self, const Expr& part) -> Expr {
    if (!part || std::ranges::find(part->axes, index, &Axis::index) != part->axes.end())
      return part;
    if (const auto found = done.find(part); found != done.end()) return found->second;
    ExprNode node = *part;
    node.index = node.index.substitute(index, replacement);
    for (Expr& operand : node.operands) operand = self(self, operand);
    const bool is_same = node.index == part->index && node.operands == part->operands;
    return done[part] = is_same ? part : in_lowest_terms(expr::rebuild(std::move(node)));
  };
  std::vector<Expr> results;
  for (const Expr& value : values) results.push_back(replace(replace, value));
  return results;
}

Store substitute(const Store& store, const Sym& index, const Sym& replacement) {
  const std::vector<Expr> parts =
      substitute(std::array{store.gathered, store.value}, index, replacement);
  return {store.slot, store.offset.substitute(index, replacement), parts[0], parts[1]};
}

void Printer::bind(const Sym& index, std::string_view text) {
  if (index.is_constant()) return;
  Scope& scope = scopes_.back();
  if (scope.atoms.contains(index)) {
    std::erase_if(scope.values, [&](const auto& entry) { return free_.uses(entry.first, index); });
    std::erase_if(scope.atoms, [&](const auto& entry) { return entry.first.uses(index); });
  }
  scope.atoms[index] = let(index_type(index), text, "x");
}

Sym Printer::new_index(const Sym& extent) { return Sym::index(next_index_++, extent); }

Sym Printer::new_index(const Sym& extent, std::string_view text) {
  const Sym index = new_index(extent);
  bind(index, text);
  return index;
}

std::string Printer::index(const Sym& value) {
  if (value.is_constant() && !is_narrow(value)) return literal(DType::Int64, {value.constant()});
  if (value.as_atom() != nullptr) return atom(value.terms()[0].factors[0]);
  // What might overflow must wrap, as only unsigned arithmetic does.
  const bool wraps = magnitude_of(value) >= 0x1p62;
  const std::string_view type = wraps ? "u64" : is_narrow(value) ? "" : "i64";
  std::string text;
  for (const Term& term : value.terms()) {
    std::vector<std::string> factors;
    for (const AtomPtr& factor : term.factors) factors.push_back(atom(factor));
    text += signed_product(term.coefficient, std::move(factors), type);
  }
  if (value.constant() != 0 || text.empty()) text += signed_product(value.constant(), {}, type);
  text.replace(0, 3, text[1] == '-' ? "0 - " : "");
  return wraps ? "i64(" + text + ")" : text;
}

std::string Printer::operand(const Sym& value) {
  const bool is_plain = value.is_constant() || value.as_atom() != nullptr;
  return is_plain ? index(value) : let(index_type(value), index(value), "x");
}

std::string Printer::atom(const AtomPtr& atom) {
  const Sym key(atom);
  const auto found = scopes_.back().atoms.find(key);
  if (found != scopes_.back().atoms.end()) return found->second;
  std::string text;
  if (atom->kind == Atom::Kind::FloorDiv || atom->kind == Atom::Kind::Mod) {
    text = division(*atom);
  } else if (atom->kind == Atom::Kind::Min || atom->kind == Atom::Kind::Max) {
    const std::string left = operand(atom->left);
    const std::string right = operand(atom->right);
    text = fmt::format("{0} {2} {1} ? {0} : {1}", left, right,
                       atom->kind == Atom::Kind::Min ? '<' : '>');
  } else {
    BRAZE_BUG("{} has been given no value", to_text(key));
  }
  return scopes_.back().atoms[key] = let(index_type(key), text, "x");
}

std::string Printer::division(const Atom& atom) {
  const bool is_quotient = atom.kind == Atom::Kind::FloorDiv;
  const bool are_narrow = is_narrow(atom.left) && is_narrow(atom.right);
  const std::string left = index(atom.left);
  if (atom.left.range().low < 0 || atom.right.range().low < 0) {
    return fmt::format("floor_{}<{}>({}, {})", is_quotient ? "quotient" : "remainder",
                       are_narrow ? "int" : "i64", left, index(atom.right));
  }
  const std::string right = index(max(atom.right, 1));
  return fmt::format("{0}({1}) {3} {0}({2})", are_narrow ? "u32" : "u64", left, right,
                     is_quotient ? '/' : '%');
}

}  // namespace braze::codegen::cuda
