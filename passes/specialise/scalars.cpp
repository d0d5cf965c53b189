#include "passes/specialise/scalars.h"

#include <algorithm>
#include <cmath>

#include "passes/specialise/boxing.h"
#include "passes/specialise/exceptions.h"
#include "runtime/builtins.h"

namespace braze::specialise {
namespace {

constexpr int kMaxAtoms = 24;
/// Coefficients below this cannot wrap when a few are added or compared.
constexpr std::int64_t kMaxCoefficient = std::int64_t{1} << 60;

int count_atoms(const Sym& value) {
  int count = 0;
  for (const ir::Term& term : value.terms()) {
    for (const ir::AtomPtr& atom : term.factors) {
      count += 1 + count_atoms(atom->left) + count_atoms(atom->right);
    }
  }
  return count;
}

bool coefficients_within(const Sym& value, std::int64_t limit) {
  const auto fits = [&](std::int64_t n) { return -limit < n && n < limit; };
  return fits(value.constant()) && std::ranges::all_of(value.terms(), [&](const ir::Term& term) {
           return fits(term.coefficient);
         });
}

/// Products of sizes count elements, so they do not wrap, whatever their intervals say.
bool is_made_of_sizes(const Sym& value) {
  bool all = coefficients_within(value, std::int64_t{1} << 24);
  value.for_each_variable([&](const Sym& symbol) {
    all = all && symbol.range().low >= 0 && symbol.range().high == ir::kMaxSize;
  });
  return all;
}

/// Sums and products stay polynomials unless they may wrap, which a polynomial does not model.
std::optional<Sym> polynomial(Operation operation, const Sym& a, const Sym& b) {
  const std::int64_t limit = operation == Operation::Mul ? std::int64_t{1} << 31 : kMaxCoefficient;
  if (!coefficients_within(a, limit) || !coefficients_within(b, limit)) return std::nullopt;
  Sym result = operation == Operation::Add ? a + b : operation == Operation::Sub ? a - b : a * b;
  if (result.range().is_bounded() || result == a || result == b || is_made_of_sizes(result)) {
    return result;
  }
  return std::nullopt;
}

Abstract emit_scalar(Specialiser& s, Operation operation, const Abstracts& inputs, Tag result) {
  std::vector<ir::Operand> operands;
  operands.reserve(inputs.size());
  for (const Abstract& input : inputs) operands.push_back(operand_of(input));
  return emit_unboxed(s, name_of(operation), std::move(operands), Forms::of(result));
}

bool is_comparison(Operation operation) {
  return operation >= Operation::Eq && operation <= Operation::Ge;
}

std::optional<Abstract> int_binary(Specialiser& s, Operation operation, const Sym& a,
                                   const Sym& b) {
  if (is_comparison(operation)) return compare(s, operation, a, b);
  if (operation <= Operation::Mul) {
    if (const std::optional<Sym> result = polynomial(operation, a, b)) return bounded(s, *result);
    return emit_scalar(s, operation, {a, b}, Tag::Int);
  }
  if (operation == Operation::FloorDiv || operation == Operation::Mod) {
    s.fail_if(compare(s, Operation::Eq, b, 0),
              [] { fail("ZeroDivisionError", "integer division or modulo by zero"); });
    if (s.path.facts.proves(Condition::at_most(1, b)) && coefficients_within(a, kMaxCoefficient)) {
      return bounded(s, operation == Operation::Mod ? mod(a, b) : floor_div(a, b));
    }
    return emit_scalar(s, operation, {a, b}, Tag::Int);
  }
  if (operation == Operation::Pow) {
    const auto power = [&](Tag result) {
      return [&, result] { return compute(s, "pow", {a, b}, Forms::of(result)); };
    };
    return s.branch(compare(s, Operation::Lt, b, 0), power(Tag::Float), power(Tag::Int));
  }
  return std::nullopt;
}

/// `a & b` or `a | b`, of which at least one is open.
Abstract connect(Specialiser& s, Operation operation, const Abstract& a, const Abstract& b) {
  const bool neutral = operation == Operation::And;
  if (const auto known = a.known()) return known->as_bool() == neutral ? b : a;
  if (b.known()) return connect(s, operation, b, a);
  Flag result = *emit_scalar(s, operation, {a, b}, Tag::Bool).get_if<Flag>();
  std::vector<Condition> implied = a.get_if<Flag>()->facts_if(neutral);
  for (Condition& fact : b.get_if<Flag>()->facts_if(neutral)) implied.push_back(std::move(fact));
  result.implied =
      std::make_shared<const Flag::Implied>(Flag::Implied{neutral, std::move(implied)});
  return result;
}

bool is_root_of_negative(const Value& base, const Value& exponent) {
  return (base.is(Tag::Int) || base.is(Tag::Float)) && exponent.is(Tag::Float) &&
         base.as_float() < 0 && std::isfinite(base.as_float()) &&
         std::trunc(exponent.as_float()) != exponent.as_float() &&
         std::isfinite(exponent.as_float());
}

/// The type of a result depends only on the types of the operands, so one try tells it, or gives
/// the TypeError.
Tag result_tag(Specialiser& s, Operation operation, const Abstracts& operands) {
  List samples;
  for (const Abstract& operand : operands) {
    const Value samples_by_tag[] = {Value(), true, 1, 1.0, ""};
    samples.push_back(operand.is(Tag::DType) ? *operand.known()
                                             : samples_by_tag[static_cast<int>(*operand.tag())]);
  }
  return runtime::find_builtin(name_of(operation))->call(s.world.context, samples).tag();
}

}  // namespace

bool is_scalar(const Abstract& value) {
  const std::optional<Tag> tag = value.tag();
  return tag && *tag <= Tag::DType;
}

ir::Operand operand_of(const Abstract& scalar) {
  if (const auto* integer = scalar.get_if<Sym>()) return *integer;
  if (const auto* flag = scalar.get_if<Flag>()) return flag->var;
  if (const auto* real = scalar.get_if<Real>()) return real->var;
  if (const Boxed* boxed = scalar.boxed()) return boxed->operand;
  return scalar.known().value_or(Value());
}

Abstract scalar_in(ir::Var* var) {
  if (var->type == ir::Type::Int) return var->symbol;
  if (var->type == ir::Type::Float) return Real{var};
  // The symbol never reaches the graph. It lets the facts remember which way the flag went.
  return Flag{var, {Sym::symbol(var->id, {0, 1}), Condition::Relation::NonZero}};
}

Abstract negate(Specialiser& s, const Abstract& flag) {
  const Flag* open = flag.get_if<Flag>();
  if (open == nullptr) return Value(!flag.known()->as_bool());
  const ir::Node* source = open->var->producer;
  const bool is_negation = source != nullptr && source->op == ir::Op::Builtin &&
                           source->attribute("name").as_str() == "not";
  Flag opposite{is_negation ? std::get<ir::Var*>(source->inputs[0])
                            : s.emit("not", {open->var}, ir::Type::Bool),
                !open->condition};
  if (open->implied) {
    opposite.implied = std::make_shared<const Flag::Implied>(
        Flag::Implied{!open->implied->when, open->implied->conditions});
  }
  return opposite;
}

Abstract compare(Specialiser& s, Operation operation, const Sym& a, const Sym& b) {
  if (!coefficients_within(a, kMaxCoefficient) || !coefficients_within(b, kMaxCoefficient)) {
    return compute(s, name_of(operation), {a, b}, Forms::of(Tag::Bool));
  }
  Condition condition;
  switch (operation) {
    case Operation::Eq: condition = Condition::equal(a, b); break;
    case Operation::Ne: condition = !Condition::equal(a, b); break;
    case Operation::Lt: condition = !Condition::at_most(b, a); break;
    case Operation::Le: condition = Condition::at_most(a, b); break;
    case Operation::Gt: condition = !Condition::at_most(a, b); break;
    default: condition = Condition::at_most(b, a); break;
  }
  if (const std::optional<bool> decided = s.path.facts.decide(condition)) return Value(*decided);
  return Flag{s.emit(name_of(operation), {a, b}, ir::Type::Bool), condition};
}

Abstract select(Specialiser& s, const Abstract& condition, const Abstract& a, const Abstract& b) {
  if (const auto known = condition.known()) return known->as_bool() ? a : b;
  if (identical(a, b)) return a;
  if (!a.is_number() || a.tag() != b.tag()) {
    return s.branch(condition, [&] { return a; }, [&] { return b; });
  }
  Forms result = Forms::of(*a.tag());
  if (a.is(Tag::Int)) {
    const auto range_if = [&](bool value, const Sym& side) {
      Facts facts = s.path.facts;
      for (const Condition& fact : condition.get_if<Flag>()->facts_if(value)) facts.assume(fact);
      ir::Interval range = side.range();
      if (range.low < 0 && facts.proves(Condition::at_most(0, side))) range.low = 0;
      return range;
    };
    const ir::Interval left = range_if(true, *a.get_if<Sym>());
    const ir::Interval right = range_if(false, *b.get_if<Sym>());
    result.options[0].range = {std::min(left.low, right.low), std::max(left.high, right.high)};
  }
  return emit_unboxed(s, "select", {operand_of(condition), operand_of(a), operand_of(b)}, result);
}

Sym bounded(Specialiser& s, const Sym& value) {
  if (count_atoms(value) <= kMaxAtoms) return value;
  return s.emit("identity", {value}, ir::Type::Int, value.range())->symbol;
}

Sym widen_to_int(Specialiser& s, const Abstract& value) {
  if (const auto* integer = value.get_if<Sym>()) return *integer;
  return *select(s, value, Sym(1), Sym(0)).get_if<Sym>();
}

Abstract scalar_unary(Specialiser& s, Operation operation, const Abstract& a) {
  if (a.known()) return compute(s, name_of(operation), {a});
  if (a.is(Tag::Int) && operation == Operation::Neg) {
    return scalar_binary(s, Operation::Sub, Sym(0), a);
  }
  return emit_scalar(s, operation, {a}, result_tag(s, operation, {a}));
}

Abstract scalar_binary(Specialiser& s, Operation operation, const Abstract& a, const Abstract& b) {
  const Sym* left = a.get_if<Sym>();
  const Sym* right = b.get_if<Sym>();
  if (operation == Operation::MatMul) fail("TypeError", "unsupported operand types for @");
  if (left != nullptr && right != nullptr && left->is_constant() && right->is_constant()) {
    // By far the commonest case.
    if (operation == Operation::Add) return *left + *right;
    if (is_comparison(operation)) return compare(s, operation, *left, *right);
  }
  if (a.known() && b.known()) {
    const bool leaves_reals =
        operation == Operation::Pow && is_root_of_negative(*a.known(), *b.known());
    return compute(s, leaves_reals ? "complex.pow" : name_of(operation), {a, b});
  }
  if (a.is(Tag::Bool) && b.is(Tag::Bool)) {
    if (operation == Operation::And || operation == Operation::Or) {
      return connect(s, operation, a, b);
    }
    if (operation == Operation::Xor) return emit_scalar(s, operation, {a, b}, Tag::Bool);
  }
  if (a.is_number() && b.is_number() && !a.is(Tag::Float) && !b.is(Tag::Float)) {
    if (auto result = int_binary(s, operation, widen_to_int(s, a), widen_to_int(s, b))) {
      return *result;
    }
  }
  if ((operation == Operation::Eq || operation == Operation::Ne) && a.tag() != b.tag() &&
      !(a.is_number() && b.is_number())) {
    return Value(operation == Operation::Ne);
  }
  const bool formats = operation == Operation::Mod && a.is(Tag::Str);
  const Tag result = formats ? Tag::Str : result_tag(s, operation, {a, b});
  if (operation >= Operation::TrueDiv && operation <= Operation::Mod && !formats) {
    s.fail_if(scalar_binary(s, Operation::Eq, b, Sym(0)),
              [] { fail("ZeroDivisionError", "division by zero"); });
  } else if (operation == Operation::LShift || operation == Operation::RShift) {
    s.fail_if(scalar_binary(s, Operation::Lt, b, Sym(0)),
              [] { fail("ValueError", "negative shift count"); });
  } else if (operation == Operation::Pow || formats) {
    forbid_handlers(s);
  }
  return emit_scalar(s, operation, {a, b}, result);
}

Abstract scalar_truth(Specialiser& s, const Abstract& a) {
  if (const auto* integer = a.get_if<Sym>()) return compare(s, Operation::Ne, *integer, 0);
  if (const Flag* flag = a.get_if<Flag>()) {
    const std::optional<bool> decided = s.path.facts.decide(flag->condition);
    return decided ? Value(*decided) : a;
  }
  if (a.is(Tag::Bool)) return a;
  if (a.known()) return compute(s, "truth", {a});
  return emit_unboxed(s, "truth", {operand_of(a)}, Forms::of(Tag::Bool));
}

}  // namespace braze::specialise
