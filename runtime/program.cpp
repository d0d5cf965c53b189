#include "runtime/program.h"

#include <fmt/core.h>

#include <array>

#include "runtime/arithmetic.h"

namespace braze::runtime {
namespace {

struct OpcodeInfo {
  std::string_view name;
  std::string_view operands;
};

constexpr OpcodeInfo kOpcodes[] = {
#define BRAZE_INFO(enumerator, name, operands) {name, operands},
    BRAZE_OPCODES(BRAZE_INFO)
#undef BRAZE_INFO
};

std::string register_text(char file, Index index) { return file + std::to_string(index); }

/// Shows a register that no instruction writes as what it holds, where that is short.
class Disassembler {
 public:
  explicit Disassembler(const Program& program) : program_(program) {
    name_constants();
    for (const Program::ArenaBinding& pointer : program.arena_pointers) {
      slots_[pointer.index] = fmt::format("arena+{}", pointer.offset);
    }
    for (const Program::ArenaBinding& storage : program.arena_storages) {
      values_[storage.index] = fmt::format("arena+{}", storage.offset);
    }
    for (const Program::ConstantBinding& pointer : program.constant_pointers) {
      slots_[pointer.slot] = register_text('c', pointer.slot);
    }
    for (Index i = 0; i < program.parameter_count; ++i) values_[i] = register_text('v', i);
    for (const auto& [opcode, a, b, c, d] : program.code) {
      const char file = kOpcodes[static_cast<int>(opcode)].operands.front();
      if (opcode == Opcode::Return || opcode == Opcode::Raise) continue;
      if (file == 's' || file == 'v') (file == 's' ? slots_ : values_)[a] = register_text(file, a);
      if (opcode == Opcode::Allocate) slots_[b] = register_text('s', b);
    }
  }

  [[nodiscard]] std::string text_of(const Instruction& instruction) const {
    const auto [opcode, a, b, c, d] = instruction;
    const auto [name, kinds] = kOpcodes[static_cast<int>(opcode)];
    if (opcode == Opcode::Launch || opcode == Opcode::LaunchParts || opcode == Opcode::LaunchGrid) {
      const Program::Kernel& kernel = program_.kernels[a];
      return fmt::format("{} {}({}){}", name, kernel.name,
                         range_text(slots_, b, kernel.argument_count),
                         opcode == Opcode::Launch ? "" : ", " + slots_[c]);
    }
    if (opcode == Opcode::Call || opcode == Opcode::Dispatch) {
      return fmt::format("{} {}, {}({})", name, values_[a], operand_text(kinds[1], b),
                         range_text(values_, c, d));
    }
    std::string text(name);
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      text += (i == 0 ? " " : ", ") + operand_text(kinds[i], std::array{a, b, c, d}[i]);
    }
    return text;
  }

 private:
  void name_constants() {
    for (const Slot slot : program_.slots) {
      // Slots have no types. The bits of any usual float make a large int.
      const bool is_short = magnitude_of(slot.integer) >> 32 == 0;
      slots_.push_back(is_short ? std::to_string(slot.integer) : register_text('c', slots_.size()));
    }
    for (const Value& value : program_.values) {
      const bool is_short = value.tag() <= Value::Tag::DType;
      values_.push_back(is_short ? repr(value) : fmt::format("<{}>", type_name(value)));
    }
  }

  static std::string range_text(const std::vector<std::string>& file, Index first, Index count) {
    std::string text;
    for (Index i = 0; i < count; ++i) text += (i > 0 ? ", " : "") + file[first + i];
    return text;
  }

  [[nodiscard]] std::string slots_text(const std::vector<Index>& indices) const {
    std::string text;
    for (const Index index : indices) text += (text.empty() ? "" : ", ") + slots_[index];
    return text;
  }

  [[nodiscard]] std::string view_text(const Program::View& view) const {
    return fmt::format("{}[{}] by [{}] at {}", short_name_of(view.dtype), slots_text(view.sizes),
                       slots_text(view.strides), slots_[view.offset]);
  }

  [[nodiscard]] std::string operand_text(char kind, Index index) const {
    switch (kind) {
      case 's': return slots_[index];
      case 'v': return values_[index];
      case 'l': return register_text('@', index);
      case 'd': return std::string(short_name_of(static_cast<DType>(index)));
      case 'i': return std::string(program_.imports[index]->name);
      case 'w': return view_text(program_.views[index]);
      default: return std::to_string(index);
    }
  }

  const Program& program_;
  std::vector<std::string> slots_;
  std::vector<std::string> values_;
};

}  // namespace

Error error_of(const Program& program, const Program::Check& check, std::int64_t value,
               std::int64_t limit) {
  return {Error::Kind::Program, check.type, fmt::format(fmt::runtime(check.message), value, limit),
          program.traces[check.trace]};
}

std::string to_text(const Program& program) {
  std::string text =
      fmt::format("parameters {}, slots {}, values {}, arena bytes {}\n", program.parameter_count,
                  program.slots.size(), program.values.size(), program.arena_bytes);
  const Disassembler disassembler(program);
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    text += fmt::format("{:4}  {}\n", i, disassembler.text_of(program.code[i]));
  }
  return text;
}

}  // namespace braze::runtime
