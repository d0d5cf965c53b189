#include "passes/emit/skipping.h"

namespace braze::passes {
namespace {

constexpr const char* kEntries = "once_after";
constexpr const char* kBatch = "once_for_each";
constexpr const char* kLasting = "lasting";

constexpr std::int64_t kNoBatch = -1;

}  // namespace

void mark_as_skippable(ir::Node& launch, std::span<const ir::Block* const> entries,
                       const ir::Var* batch) {
  Tuple ids;
  for (const ir::Block* block : entries) ids.items.emplace_back(block->id);
  launch.attributes[kEntries] = std::move(ids);
  if (batch != nullptr) launch.attributes[kBatch] = batch->id;
}

void mark_results_as_lasting(ir::Node& launch) { launch.attributes[kLasting] = true; }
bool has_lasting_results(const ir::Node& launch) { return launch.attributes.contains(kLasting); }

Skipper::Skipper(const ir::Graph& graph, Registers& registers, Assembler& assembler)
    : graph_(graph), registers_(registers), assembler_(assembler) {
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (!node.attributes.contains(kEntries)) continue;
      const Index slot = last_batches_[&node] = assembler.new_slot();
      for (const Value& id : node.attribute(kEntries).as_tuple().items) {
        reset_in_.emplace(id.as_int(), slot);
      }
    }
  }
}

void Skipper::enter(const ir::Block& block) {
  const auto [first, last] = reset_in_.equal_range(block.id);
  for (auto reset = first; reset != last; ++reset) {
    assembler_.emit(Opcode::Move, reset->second, assembler_.integer(kNoBatch));
  }
}

void Skipper::unless_repeated(const ir::Node& launch, const std::function<void()>& emit_launch) {
  const auto last_batch = last_batches_.find(&launch);
  if (last_batch == last_batches_.end()) return emit_launch();
  const Index batch =
      launch.attributes.contains(kBatch)
          ? registers_.slot_of(graph_.var(static_cast<int>(launch.attribute(kBatch).as_int())))
          : assembler_.integer(0);
  const Index is_repeated = assembler_.new_slot();
  const Index after = assembler_.new_label();
  assembler_.emit(Opcode::Equal, is_repeated, last_batch->second, batch);
  assembler_.emit(Opcode::JumpIf, after, is_repeated);
  assembler_.emit(Opcode::Move, last_batch->second, batch);
  emit_launch();
  assembler_.place(after);
}

}  // namespace braze::passes
