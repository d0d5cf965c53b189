#include "passes/emit/plan_memory.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/effects.h"
#include "passes/emit/skipping.h"
#include "runtime/guard_pages.h"

namespace braze::passes {
namespace {

using ir::Block;
using ir::Node;
using ir::Var;

constexpr std::size_t kAlignment = 64;
/// A frame gets its arena even for code that never runs, so an absurd size stays out of it.
constexpr std::int64_t kMostKnownBytes = std::int64_t{1} << 30;
/// A buffer whose size varies gets room for the largest.
constexpr std::int64_t kMostVaryingBytes = std::int64_t{1} << 20;

std::set<const Block*> reachable_from(const Block* start, bool through_guards) {
  std::set<const Block*> seen{start};
  for (std::vector<const Block*> pending{start}; !pending.empty();) {
    const Block* block = pending.back();
    pending.pop_back();
    for (const Node& node : block->nodes) {
      if (node.op == ir::Op::Guard && !through_guards) continue;
      for (const ir::Edge& edge : node.targets) {
        if (seen.insert(edge.block).second) pending.push_back(edge.block);
      }
    }
  }
  return seen;
}

/// The room that the output of a launch needs in the arena, if it may lie there.
std::optional<std::size_t> room_for(const Var& buffer) {
  if (runtime::has_guard_pages()) return std::nullopt;
  const std::int64_t most =
      buffer.layout.numel().is_constant() ? kMostKnownBytes : kMostVaryingBytes;
  auto bytes = static_cast<std::int64_t>(size_of(buffer.dtype));
  for (const ir::Sym& size : buffer.layout.sizes) {
    const std::int64_t largest = size.range().high;
    if (largest < 0 || __builtin_mul_overflow(bytes, largest, &bytes) || bytes > most) {
      return std::nullopt;
    }
  }
  return std::max<std::size_t>((bytes + kAlignment - 1) / kAlignment, 1) * kAlignment;
}

/// Hands out the lowest stretch that is free, which is the likeliest to be in the cache.
class Arena {
 public:
  std::size_t take(std::size_t bytes) {
    std::size_t offset = 0;
    for (const auto& [begin, end] : taken_) {
      if (offset + bytes <= begin) break;
      offset = end;
    }
    taken_[offset] = offset + bytes;
    return offset;
  }

  void give_back(std::size_t offset) { taken_.erase(offset); }

 private:
  std::map<std::size_t, std::size_t> taken_;
};

class Planner {
 public:
  explicit Planner(const ir::Graph& graph)
      : graph_(graph), leaves_block_(graph.var_count()), fits_arena_(graph.var_count()) {
    for (int id = 0; id < graph.var_count(); ++id) {
      plan_.entries.push_back({.owner = graph.var(id)});
    }
  }

  MemoryPlan run() {
    const ir::Effects effects(graph_);
    for (const auto& block : graph_.blocks) {
      for (const Node& node : block->nodes) {
        if (node.op == ir::Op::Launch) find_owners(node, effects);
      }
    }
    const std::vector<const Block*> hot = hot_blocks(graph_);
    for (const Block* block : hot) find_last_uses(*block);
    for (const Block* block : hot) place_buffers(*block);
    return std::move(plan_);
  }

 private:
  MemoryPlan::Entry& entry_of(const Var* var) { return plan_.entries[var->id]; }

  void find_owners(const Node& node, const ir::Effects& effects) {
    for (int i = 0; i < std::ssize(node.outputs); ++i) {
      const Var* output = node.outputs[i];
      if (const auto reuse = node.launch.reuses.find(i); reuse != node.launch.reuses.end()) {
        entry_of(output).owner = entry_of(std::get<Var*>(node.inputs[reuse->second])).owner;
      }
      const Var* owner = entry_of(output).owner;
      if (has_lasting_results(node)) leaves_block_[owner->id] = true;
      const std::optional<std::size_t> room = room_for(*output);
      fits_arena_[owner->id] = (owner == output || fits_arena_[owner->id]) && room &&
                               !effects.escapes(output) && !effects.escapes(owner);
      entry_of(owner).arena_bytes = std::max(entry_of(owner).arena_bytes, room.value_or(0));
    }
  }

  void find_last_uses(const Block& block) {
    for (const Node& node : block.nodes) {
      const auto note_use = [&](const Var* var) {
        const Var* owner = entry_of(var).owner;
        if (owner->block != &block || &node == &block.nodes.back()) leaves_block_[owner->id] = true;
        entry_of(owner).last_use = leaves_block_[owner->id] ? nullptr : &node;
      };
      graph_.for_each_use(node, note_use);
      std::for_each(node.outputs.begin(), node.outputs.end(), note_use);
      if (node.op != ir::Op::Guard) continue;
      for (const Block* cold : reachable_from(node.targets.front().block, true)) {
        for (const Node& cold_node : cold->nodes) graph_.for_each_use(cold_node, note_use);
      }
    }
  }

  /// Nothing in the arena outlives its block, so each block has all of it.
  void place_buffers(const Block& block) {
    Arena arena;
    std::map<const Node*, std::vector<std::size_t>> freed_after;
    for (const Node& node : block.nodes) {
      for (const Var* output : node.outputs) {
        MemoryPlan::Entry& entry = entry_of(output);
        if (!fits_arena_[output->id] || !entry.last_use) continue;
        entry.arena_offset = arena.take(entry.arena_bytes);
        freed_after[entry.last_use].push_back(*entry.arena_offset);
        plan_.arena_bytes = std::max(plan_.arena_bytes, *entry.arena_offset + entry.arena_bytes);
      }
      for (const std::size_t offset : freed_after[&node]) arena.give_back(offset);
    }
  }

  const ir::Graph& graph_;
  MemoryPlan plan_;
  std::vector<bool> leaves_block_;
  std::vector<bool> fits_arena_;
};

}  // namespace

MemoryPlan plan_memory(const ir::Graph& graph) { return Planner(graph).run(); }

std::vector<const Block*> hot_blocks(const ir::Graph& graph) {
  const std::set<const Block*> reached = reachable_from(&graph.entry(), false);
  std::vector<const Block*> blocks;
  for (const auto& block : graph.blocks) {
    if (reached.contains(block.get())) blocks.push_back(block.get());
  }
  return blocks;
}

}  // namespace braze::passes
