#include "passes/emit/assembler.h"

#include <algorithm>
#include <bit>

namespace braze::passes {
namespace {

template <class T>
Index append(std::vector<T>& table, T entry) {
  table.push_back(std::move(entry));
  return table.size() - 1;
}

bool may_raise(Opcode opcode) {
  switch (opcode) {
    case Opcode::UnboxBool:
    case Opcode::UnboxInt:
    case Opcode::UnboxFloat:
    case Opcode::UnboxBuffer:
    case Opcode::UnboxTarget:
    case Opcode::MulSize:
    case Opcode::Allocate:
    case Opcode::Call:
    case Opcode::Dispatch:
    case Opcode::Raise: return true;
    default: return false;
  }
}

bool is_jump(Opcode opcode) {
  return opcode == Opcode::Jump || opcode == Opcode::JumpIf || opcode == Opcode::JumpUnless;
}

}  // namespace

Assembler::Assembler(Index parameter_count) {
  program_.parameter_count = parameter_count;
  new_values(parameter_count);
  add_trace(nullptr);
}

Index Assembler::new_slot() {
  is_constant_.push_back(false);
  return append(program_.slots, {});
}

Index Assembler::constant_slot(runtime::Slot content) {
  const auto [found, is_new] = constant_slots_.try_emplace(std::bit_cast<std::int64_t>(content));
  if (is_new) {
    is_constant_.push_back(true);
    found->second = append(program_.slots, content);
  }
  return found->second;
}

Index Assembler::integer(std::int64_t value) { return constant_slot({.integer = value}); }
Index Assembler::real(double value) { return constant_slot({.real = value}); }

Index Assembler::constant_pointer(std::shared_ptr<Storage> storage, bool is_written) {
  const Index slot = new_slot();
  const Index value = pointed_constants_[slot] = constant(std::move(storage));
  if (is_written) program_.written_constants.push_back(value);
  return slot;
}

Index Assembler::arena_pointer(std::size_t offset) {
  const Index slot = new_slot();
  arena_offsets_[slot] = offset;
  return slot;
}

Index Assembler::gather(std::span<const Index> sources) {
  const Index first = program_.slots.size();
  for (const Index source : sources) {
    const Index slot = new_slot();
    if (is_constant_[source]) {
      program_.slots[slot] = program_.slots[source];
    } else if (arena_offsets_.contains(source)) {
      arena_offsets_[slot] = arena_offsets_[source];
    } else if (pointed_constants_.contains(source)) {
      pointed_constants_[slot] = pointed_constants_[source];
    } else {
      emit(Opcode::Move, slot, source);
    }
  }
  return first;
}

Index Assembler::new_values(Index count) {
  program_.values.resize(program_.values.size() + count);
  return program_.values.size() - count;
}

Index Assembler::constant(Value value) { return append(program_.values, std::move(value)); }

Index Assembler::arena_storage(std::size_t offset, std::size_t bytes) {
  program_.arena_storages.push_back({new_values(), offset, bytes});
  return program_.arena_storages.back().index;
}

Index Assembler::add_import(const runtime::Builtin* builtin) {
  auto& imports = program_.imports;
  const auto found = std::find(imports.begin(), imports.end(), builtin);
  return found != imports.end() ? found - imports.begin() : append(imports, builtin);
}

Index Assembler::add_view(runtime::Program::View view) {
  return append(program_.views, std::move(view));
}
Index Assembler::add_kernel(runtime::Program::Kernel kernel) {
  return append(program_.kernels, std::move(kernel));
}

Index Assembler::add_trace(const ir::Origin& origin) {
  const auto [found, is_new] = traces_.try_emplace(origin);
  if (is_new) found->second = append(program_.traces, locator_.places_of(origin));
  return found->second;
}

void Assembler::emit(Opcode opcode, Index a, Index b, Index c, Index d) {
  program_.code.push_back({opcode, a, b, c, d});
  program_.trace_of.push_back(may_raise(opcode) ? add_trace(origin_) : 0);
}

Index Assembler::compute(Opcode opcode, Index b, Index c, Index d) {
  const auto [found, is_new] = computed_.try_emplace({static_cast<Index>(opcode), b, c, d});
  if (is_new) emit(opcode, found->second = new_slot(), b, c, d);
  return found->second;
}

Index Assembler::new_label() { return append(label_positions_, Index{0}); }

void Assembler::place(Index label) {
  label_positions_[label] = program_.code.size();
  computed_.clear();
}

runtime::Program Assembler::finish(std::size_t arena_bytes) && {
  for (runtime::Instruction& instruction : program_.code) {
    if (is_jump(instruction.opcode)) instruction.a = label_positions_[instruction.a];
  }
  for (const auto& [slot, offset] : arena_offsets_) {
    program_.arena_pointers.push_back({slot, offset});
  }
  for (const auto& [slot, value] : pointed_constants_) {
    program_.constant_pointers.push_back({slot, value});
  }
  program_.arena_bytes = arena_bytes;
  return std::move(program_);
}

}  // namespace braze::passes
