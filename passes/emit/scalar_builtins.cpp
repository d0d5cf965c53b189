#include "passes/emit/scalar_builtins.h"

#include <algorithm>

namespace braze::passes {
namespace {

using ir::Operand;
using ir::Type;

struct Comparison {
  std::string_view name;
  Opcode on_ints;
  Opcode on_floats;
  bool swaps = false;
};

constexpr Comparison kComparisons[] = {
    {"eq", Opcode::Equal, Opcode::EqualFloat},
    {"ne", Opcode::NotEqual, Opcode::NotEqualFloat},
    {"lt", Opcode::Less, Opcode::LessFloat},
    {"le", Opcode::LessEqual, Opcode::LessEqualFloat},
    {"gt", Opcode::Less, Opcode::LessFloat, true},
    {"ge", Opcode::LessEqual, Opcode::LessEqualFloat, true},
};

ir::Interval range_of(const Operand& operand) {
  const auto* number = std::get_if<ir::Sym>(&operand);
  return number ? number->range() : ir::Interval{};
}

/// Python compares an int with a float without rounding it.
bool is_exact_as_float(const Operand& operand) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 53;
  const ir::Interval range = range_of(operand);
  return type_of(operand) != Type::Int || (range.low >= -kLimit && range.high <= kLimit);
}

class ScalarEmitter {
 public:
  ScalarEmitter(Registers& registers, Assembler& assembler)
      : registers_(registers), assembler_(assembler) {}

  std::optional<Scalar> unary(std::string_view name, const Operand& x) {
    if (name == "not") return binary("eq", x, ir::Sym(0));
    if (name == "truth") return binary("ne", x, ir::Sym(0));
    if (name == "float") return Scalar{registers_.unboxed(x, Type::Float), Type::Float};
    if (type_of(x) == Type::Float) return std::nullopt;
    if (name == "int") return Scalar{registers_.unboxed(x, Type::Int), Type::Int};
    if (name == "neg") return binary("mul", x, ir::Sym(-1));
    return std::nullopt;
  }

  std::optional<Scalar> binary(std::string_view name, const Operand& a, const Operand& b) {
    const Type widest = std::max(type_of(a), type_of(b));
    const Type type = std::max(widest, Type::Int);
    const bool floats = type == Type::Float;
    for (const Comparison& comparison : kComparisons) {
      if (comparison.name != name) continue;
      if (floats && !(is_exact_as_float(a) && is_exact_as_float(b))) return std::nullopt;
      const Opcode opcode = floats ? comparison.on_floats : comparison.on_ints;
      return Scalar{comparison.swaps ? apply(opcode, type, b, a) : apply(opcode, type, a, b),
                    Type::Bool};
    }
    const auto result = [&](Opcode opcode, Type of) {
      return Scalar{apply(opcode, type, a, b), of};
    };
    if (name == "add") return result(floats ? Opcode::AddFloat : Opcode::Add, type);
    if (name == "mul") return result(floats ? Opcode::MulFloat : Opcode::Mul, type);
    if (name == "sub") return floats ? result(Opcode::SubFloat, type) : subtract_ints(a, b);
    if (floats) return std::nullopt;
    if (name == "and") return result(Opcode::And, widest);
    if (name == "or") return result(Opcode::Or, widest);
    if (name == "xor") return result(Opcode::Xor, widest);
    if (name == "floordiv" && range_of(b).low > 0) return result(Opcode::FloorDiv, type);
    if (name == "mod" && range_of(b).low > 0) return result(Opcode::Mod, type);
    return std::nullopt;
  }

  std::optional<Scalar> select(const Operand& condition, const Operand& a, const Operand& b) {
    const Type type = type_of(a);
    if (type != type_of(b) || type_of(condition) == Type::Float) return std::nullopt;
    const Index test = registers_.unboxed(condition, Type::Int);
    const Index first = registers_.unboxed(a, type);
    return Scalar{assembler_.compute(Opcode::Select, test, first, registers_.unboxed(b, type)),
                  type};
  }

 private:
  Index apply(Opcode opcode, Type type, const Operand& a, const Operand& b) {
    const Index left = registers_.unboxed(a, type);
    return assembler_.compute(opcode, left, registers_.unboxed(b, type));
  }

  Scalar subtract_ints(const Operand& a, const Operand& b) {
    const Index left = registers_.unboxed(a, Type::Int);
    const Index right = registers_.unboxed(b, Type::Int);
    return {assembler_.compute(Opcode::MulAdd, right, assembler_.integer(-1), left), Type::Int};
  }

  Registers& registers_;
  Assembler& assembler_;
};

}  // namespace

std::optional<Scalar> emit_scalar_builtin(const ir::Node& node, Registers& registers,
                                          Assembler& assembler) {
  const std::vector<Operand>& inputs = node.inputs;
  const auto is_scalar_operand = [](const Operand& input) { return is_scalar(type_of(input)); };
  if (!std::all_of(inputs.begin(), inputs.end(), is_scalar_operand)) return std::nullopt;
  const std::string& name = node.attribute("name").as_str();
  ScalarEmitter emitter(registers, assembler);
  if (inputs.size() == 1) return emitter.unary(name, inputs[0]);
  if (inputs.size() == 2) return emitter.binary(name, inputs[0], inputs[1]);
  if (inputs.size() == 3 && name == "select") {
    return emitter.select(inputs[0], inputs[1], inputs[2]);
  }
  return std::nullopt;
}

}  // namespace braze::passes
