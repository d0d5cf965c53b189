#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "ir/locator.h"
#include "ir/source.h"
#include "runtime/program.h"

namespace braze::passes {

using runtime::Index;
using runtime::Opcode;

/// Builds a program: its registers, its tables and its instructions.
class Assembler {
 public:
  explicit Assembler(Index parameter_count);

  Index new_slot();
  Index integer(std::int64_t value);
  Index real(double value);
  /// The program keeps the storage alive, as it outlives the graph.
  Index constant_pointer(std::shared_ptr<Storage> storage, bool is_written);
  Index arena_pointer(std::size_t offset);
  /// Consecutive slots that hold what `sources` do. Only those that vary cost an instruction.
  Index gather(std::span<const Index> sources);

  /// The first of `count` consecutive values.
  Index new_values(Index count = 1);
  Index constant(Value value);
  Index arena_storage(std::size_t offset, std::size_t bytes);
  /// Makes a new value a constant.
  void preset(Index index, Value value) { program_.values[index] = std::move(value); }
  /// Has the frame empty this value when the call returns.
  void release_on_return(Index index) { program_.temporaries.push_back(index); }

  Index add_import(const runtime::Builtin* builtin);
  Index add_view(runtime::Program::View view);
  Index add_kernel(runtime::Program::Kernel kernel);
  Index add_trace(const ir::Origin& origin);

  /// Where the instructions that follow come from.
  void set_origin(ir::Origin origin) { origin_ = std::move(origin); }
  void emit(Opcode opcode, Index a, Index b = 0, Index c = 0, Index d = 0);
  /// The slot that holds the result of an instruction which depends on its operands alone. Equal
  /// ones between two labels share it.
  Index compute(Opcode opcode, Index b, Index c = 0, Index d = 0);

  /// Jumps name labels, which may be placed later.
  Index new_label();
  void place(Index label);

  runtime::Program finish(std::size_t arena_bytes) &&;

 private:
  Index constant_slot(runtime::Slot content);

  runtime::Program program_;
  ir::Origin origin_;
  std::vector<bool> is_constant_;
  std::map<std::int64_t, Index> constant_slots_;
  std::map<Index, std::size_t> arena_offsets_;
  std::map<Index, Index> pointed_constants_;  ///< From a slot to a value.
  std::map<std::array<Index, 4>, Index> computed_;
  std::map<ir::Origin, Index> traces_;
  ir::Locator locator_;
  std::vector<Index> label_positions_;
};

}  // namespace braze::passes
