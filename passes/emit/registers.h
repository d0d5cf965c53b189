#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "passes/emit/assembler.h"
#include "passes/emit/plan_memory.h"

namespace braze::passes {

/// A view, and a literal that is no number, count as Boxed.
ir::Type type_of(const ir::Operand& operand);
inline bool is_scalar(ir::Type type) { return type <= ir::Type::Float; }

/// A slot and what it holds.
struct Scalar {
  Index slot;
  ir::Type type;
};

/// Knows the registers of a graph's variables, and emits what brings an operand into one.
/// A scalar has a slot, a boxed variable a value, and a buffer both: its pointer and its storage.
class Registers {
 public:
  Registers(const ir::Graph& graph, const MemoryPlan& plan, Assembler& assembler);

  Index slot_of(const ir::Var* var);
  Index value_of(const ir::Var* var);

  Index evaluate(const ir::Sym& number);
  /// A slot that holds `operand` as a scalar of `type`, or as a pointer for a Buffer.
  Index unboxed(const ir::Operand& operand, ir::Type type);
  /// A value that holds `operand`.
  Index boxed(const ir::Operand& operand);
  /// The first of consecutive values that hold `operands`, until `release_after` is next called.
  Index boxed_in_a_row(std::span<const ir::Operand> operands);

  // Each gives a node's output its content.
  void define(const ir::Var* output, Scalar content);
  void define(const ir::Var* output, const ir::Operand& content);
  /// By an instruction that makes a value, with these further operands.
  void define_by(const ir::Var* output, Opcode opcode, Index b, Index c = 0, Index d = 0);

  /// Comes before the block's nodes.
  void enter(const ir::Block& block);
  /// Sets the parameters of the edge's block, all at once.
  void pass_arguments(const ir::Edge& edge);
  /// Lets go of what `node` was the last to need.
  void release_after(const ir::Node& node);

 private:
  struct Move {
    Index target;
    Index source;
  };

  Index evaluate(const ir::Atom& atom);
  Index convert(Scalar scalar, ir::Type type);
  /// A buffer counts as written, unless that is known not to be so.
  Index unbox(Index value, ir::Type type, bool is_written = true);
  Index new_temporary();
  void box(Index target, Scalar scalar);
  /// Fills a new value, and says whether that will need releasing.
  bool fill(Index target, const ir::Operand& operand);
  bool fill_with_view(Index target, const ir::View& view);
  void move_at_once(Opcode opcode, std::vector<Move> moves);

  const ir::Graph& graph_;
  const MemoryPlan& plan_;
  Assembler& assembler_;
  const std::vector<bool> is_written_;
  std::vector<std::optional<Index>> slots_;
  std::vector<std::optional<Index>> values_;
  std::multimap<const ir::Node*, Index> released_after_;
  std::vector<Index> lent_;  ///< The arguments of the call being emitted.
};

}  // namespace braze::passes
