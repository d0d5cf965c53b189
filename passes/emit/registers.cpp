#include "passes/emit/registers.h"

#include <algorithm>

#include "passes/emit/written_buffers.h"
#include "runtime/fail.h"

namespace braze::passes {
namespace {

using ir::Operand;
using ir::Sym;
using ir::Type;
using ir::Var;

/// The buffer or the boxed variable that is the whole operand, if there is one.
const Var* counted_var(const Operand& operand) {
  const auto* var = std::get_if<Var*>(&operand);
  return var && !is_scalar((*var)->type) ? *var : nullptr;
}

std::optional<Shape> constants_of(const ir::Syms& numbers) {
  Shape constants;
  for (const Sym& number : numbers) {
    if (!number.is_constant()) return std::nullopt;
    constants.push_back(number.constant());
  }
  return constants;
}

}  // namespace

Type type_of(const Operand& operand) {
  if (const auto* var = std::get_if<Var*>(&operand)) return (*var)->type;
  if (std::holds_alternative<Sym>(operand)) return Type::Int;
  if (const auto* literal = std::get_if<Value>(&operand)) {
    if (literal->is(Value::Tag::Bool)) return Type::Bool;
    if (literal->is(Value::Tag::Int)) return Type::Int;
    if (literal->is(Value::Tag::Float)) return Type::Float;
  }
  return Type::Boxed;
}

Registers::Registers(const ir::Graph& graph, const MemoryPlan& plan, Assembler& assembler)
    : graph_(graph),
      plan_(plan),
      assembler_(assembler),
      is_written_(written_buffers(graph, plan)),
      slots_(graph.var_count()),
      values_(graph.var_count()) {
  for (Index i = 0; const Var* parameter : graph.entry().parameters) {
    assembler_.release_on_return(i);
    values_[parameter->id] = i++;
  }
}

Index Registers::slot_of(const Var* var) {
  const MemoryPlan::Entry& entry = plan_.of(var);
  std::optional<Index>& slot = slots_[entry.owner->id];
  if (slot) return *slot;
  if (entry.owner->constant) {
    slot = assembler_.constant_pointer(entry.owner->constant, is_written_[entry.owner->id]);
    return *slot;
  }
  if (entry.arena_offset) return *(slot = assembler_.arena_pointer(*entry.arena_offset));
  return *(slot = assembler_.new_slot());
}

Index Registers::value_of(const Var* var) {
  const MemoryPlan::Entry& entry = plan_.of(var);
  std::optional<Index>& value = values_[entry.owner->id];
  if (value) return *value;
  if (entry.owner->constant) {
    value = assembler_.constant(entry.owner->constant);
  } else if (entry.arena_offset) {
    value = assembler_.arena_storage(*entry.arena_offset, entry.arena_bytes);
  } else if (entry.last_use) {
    value = assembler_.new_values();
    released_after_.emplace(entry.last_use, *value);
  } else {
    value = new_temporary();
  }
  return *value;
}

Index Registers::new_temporary() {
  const Index value = assembler_.new_values();
  assembler_.release_on_return(value);
  return value;
}

Index Registers::evaluate(const Sym& number) {
  if (number.is_constant()) return assembler_.integer(number.constant());
  // The constant comes last, so that numbers which differ only in it share the rest.
  std::optional<Index> sum;
  for (const ir::Term& term : number.terms()) {
    Index product = evaluate(*term.factors.front());
    for (const ir::AtomPtr& factor : std::span(term.factors).subspan(1)) {
      product = assembler_.compute(Opcode::Mul, product, evaluate(*factor));
    }
    if (term.coefficient == 1) {
      sum = sum ? assembler_.compute(Opcode::Add, product, *sum) : product;
    } else {
      const Index coefficient = assembler_.integer(term.coefficient);
      sum = sum ? assembler_.compute(Opcode::MulAdd, product, coefficient, *sum)
                : assembler_.compute(Opcode::Mul, product, coefficient);
    }
  }
  if (number.constant() == 0) return *sum;
  return assembler_.compute(Opcode::Add, *sum, assembler_.integer(number.constant()));
}

Index Registers::evaluate(const ir::Atom& atom) {
  const auto binary = [&](Opcode opcode) {
    const Index left = evaluate(atom.left);
    return assembler_.compute(opcode, left, evaluate(atom.right));
  };
  switch (atom.kind) {
    case ir::Atom::Kind::Symbol: return slot_of(graph_.var(atom.id));
    case ir::Atom::Kind::FloorDiv: return binary(Opcode::FloorDiv);
    case ir::Atom::Kind::Mod: return binary(Opcode::Mod);
    case ir::Atom::Kind::Min: return binary(Opcode::Min);
    case ir::Atom::Kind::Max: return binary(Opcode::Max);
    case ir::Atom::Kind::Index: break;
  }
  BRAZE_BUG("the index i{} is used outside a kernel", atom.id);
}

Index Registers::convert(Scalar scalar, Type type) {
  BRAZE_ASSERT(is_scalar(type) && scalar.type <= type);
  if (type != Type::Float || scalar.type == Type::Float) return scalar.slot;
  return assembler_.compute(Opcode::ToFloat, scalar.slot);
}

Index Registers::unbox(Index value, Type type, bool is_written) {
  const Opcode by_type[] = {Opcode::UnboxBool, Opcode::UnboxInt, Opcode::UnboxFloat,
                            is_written ? Opcode::UnboxTarget : Opcode::UnboxBuffer};
  const Index slot = assembler_.new_slot();
  assembler_.emit(by_type[static_cast<int>(type)], slot, value);
  return slot;
}

Index Registers::unboxed(const Operand& operand, Type type) {
  const Type actual = type_of(operand);
  if (actual == Type::Buffer && type == Type::Buffer) return slot_of(std::get<Var*>(operand));
  // A mismatch becomes a TypeError, if the code is ever reached.
  if (!is_scalar(actual) || !is_scalar(type) || actual > type) return unbox(boxed(operand), type);
  if (const auto* var = std::get_if<Var*>(&operand)) return convert({slot_of(*var), actual}, type);
  const auto* number = std::get_if<Sym>(&operand);
  if (number && !number->is_constant()) return convert({evaluate(*number), Type::Int}, type);
  const Value literal = number ? Value(number->constant()) : std::get<Value>(operand);
  return type == Type::Float ? assembler_.real(literal.as_float())
                             : assembler_.integer(literal.as_int());
}

void Registers::box(Index target, Scalar scalar) {
  const Opcode number = scalar.type == Type::Int ? Opcode::BoxInt : Opcode::BoxFloat;
  assembler_.emit(scalar.type == Type::Bool ? Opcode::BoxBool : number, target, scalar.slot);
}

bool Registers::fill(Index target, const Operand& operand) {
  if (const auto* view = std::get_if<ir::View>(&operand)) return fill_with_view(target, *view);
  if (const Var* var = counted_var(operand)) {
    assembler_.emit(Opcode::Copy, target, value_of(var));
    return true;
  }
  if (const auto* literal = std::get_if<Value>(&operand)) {
    assembler_.preset(target, *literal);
  } else if (const auto* number = std::get_if<Sym>(&operand); number && number->is_constant()) {
    assembler_.preset(target, number->constant());
  } else {
    box(target, {unboxed(operand, type_of(operand)), type_of(operand)});
  }
  return false;
}

bool Registers::fill_with_view(Index target, const ir::View& view) {
  const std::optional<Shape> sizes = constants_of(view.sizes);
  const std::optional<Shape> strides = constants_of(view.strides);
  if (view.buffer->constant && sizes && strides && view.offset.is_constant()) {
    assembler_.preset(target, Tensor(view.buffer->constant, view.dtype(), *sizes, *strides,
                                     view.offset.constant()));
    return false;
  }
  runtime::Program::View slots{.dtype = view.dtype(), .offset = evaluate(view.offset)};
  for (const Sym& size : view.sizes) slots.sizes.push_back(evaluate(size));
  for (const Sym& stride : view.strides) slots.strides.push_back(evaluate(stride));
  assembler_.emit(Opcode::BoxTensor, target, value_of(view.buffer),
                  assembler_.add_view(std::move(slots)));
  return !view.buffer->constant && !plan_.of(view.buffer).arena_offset;
}

Index Registers::boxed(const Operand& operand) {
  if (const Var* var = counted_var(operand)) return value_of(var);
  const Index value = assembler_.new_values();
  if (fill(value, operand)) assembler_.release_on_return(value);
  return value;
}

Index Registers::boxed_in_a_row(std::span<const Operand> operands) {
  if (operands.size() == 1 && counted_var(operands.front())) return boxed(operands.front());
  const Index first = assembler_.new_values(operands.size());
  for (Index i = 0; i < operands.size(); ++i) {
    if (fill(first + i, operands[i])) lent_.push_back(first + i);
  }
  return first;
}

void Registers::define(const Var* output, Scalar content) {
  if (output->type == Type::Boxed) return box(value_of(output), content);
  // Sharing the slot is safe: whatever writes it again comes before this definition does again.
  slots_[output->id] = convert(content, output->type);
}

void Registers::define(const Var* output, const Operand& content) {
  if (is_scalar(output->type)) {
    return define(output, Scalar{unboxed(content, output->type), output->type});
  }
  define_by(output, Opcode::Copy, boxed_in_a_row({&content, 1}));
}

void Registers::define_by(const Var* output, Opcode opcode, Index b, Index c, Index d) {
  const Index value = is_scalar(output->type) ? assembler_.new_values() : value_of(output);
  assembler_.emit(opcode, value, b, c, d);
  if (output->type != Type::Boxed)
    slots_[output->id] = unbox(value, output->type, is_written_[output->id]);
}

void Registers::enter(const ir::Block& block) {
  // A value is released only if it has a register by then, and edges may be emitted later.
  for (const Var* parameter : block.parameters) {
    if (!is_scalar(parameter->type)) value_of(parameter);
  }
}

void Registers::pass_arguments(const ir::Edge& edge) {
  std::vector<Move> slots;
  std::vector<Move> values;
  for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
    const Var* parameter = edge.block->parameters[i];
    const Operand& argument = edge.arguments[i];
    if (parameter->type != Type::Boxed) {
      slots.push_back({slot_of(parameter), unboxed(argument, parameter->type)});
    }
    if (!is_scalar(parameter->type)) values.push_back({value_of(parameter), boxed(argument)});
  }
  move_at_once(Opcode::Move, std::move(slots));
  move_at_once(Opcode::Copy, std::move(values));
}

void Registers::move_at_once(Opcode opcode, std::vector<Move> moves) {
  std::erase_if(moves, [](Move move) { return move.target == move.source; });
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    const auto overwrites_it = [&](Move earlier) { return earlier.target == move->source; };
    if (std::none_of(moves.begin(), move, overwrites_it)) continue;
    const Index saved = opcode == Opcode::Move ? assembler_.new_slot() : new_temporary();
    assembler_.emit(opcode, saved, std::exchange(move->source, saved));
  }
  for (const Move move : moves) assembler_.emit(opcode, move.target, move.source);
}

void Registers::release_after(const ir::Node& node) {
  for (const Index value : std::exchange(lent_, {})) assembler_.emit(Opcode::Release, value);
  const auto [first, last] = released_after_.equal_range(&node);
  for (auto dead = first; dead != last; ++dead) assembler_.emit(Opcode::Release, dead->second);
}

}  // namespace braze::passes
