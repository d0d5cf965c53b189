#include <algorithm>
#include <deque>

#include "ir/free_indices.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/launch.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

/// How many launches back a partner is sought.
constexpr std::size_t kMostCandidates = 8;
/// More would run out of registers, or of the streams that a CPU prefetches.
constexpr std::size_t kMostOutputs = 6;
constexpr std::size_t kMostInputs = 16;

/// What a launch does, in the graph's terms.
struct Outline {
  Axes axes;
  std::vector<Axes> reductions;
  /// The loads that move with the innermost loop: their buffers and offsets.
  std::vector<std::pair<const Var*, Sym>> streams;
};

/// Whether it is a plain map or reduction, whose every result takes all its loops.
bool is_plain(const Node& node) {
  if (node.op != Op::Launch || has_effect(node) || !node.launch.faults.empty()) return false;
  const Kernel& kernel = *node.launch.kernel;
  FreeIndices free;
  return !kernel.contraction && kernel.stages.empty() &&
         std::ranges::all_of(kernel.stores, [&](const Store& store) {
           return depth_of(free.of(store), kernel.axes) == kernel.axes.size();
         });
}

Outline outline_of(const Node& node) {
  Draft draft;
  const Kernel kernel = adopt(draft, node);
  Outline outline{kernel.axes};
  for_each_part(roots_of(kernel), [&](const Expr& part) {
    if (part->kind == Kind::Reduce && std::ranges::count(outline.reductions, part->axes) == 0) {
      outline.reductions.push_back(part->axes);
    }
  });
  const Axes& innermost = outline.reductions.empty() ? kernel.axes : outline.reductions.front();
  for_each_part(roots_of(kernel), [&](const Expr& part) {
    if (part->kind != Kind::Load || innermost.empty()) return;
    if (!part->index.uses(innermost.back().index)) return;
    outline.streams.emplace_back(buffer_of(draft.operands[part->slot]), part->index);
  });
  return outline;
}

/// Whether they run through the same loops, and either read the same there or have no loops at all.
bool are_in_step(const Outline& a, const Outline& b) {
  if (a.axes != b.axes || a.reductions != b.reductions) return false;
  if (a.axes.empty() && a.reductions.empty()) return true;
  return std::ranges::find_first_of(a.streams, b.streams) != a.streams.end();
}

/// "sum_div" and "sum_sqrt" give "sum_div_and_sum_sqrt".
std::string joined_name(const std::string& first, const std::string& second) {
  return first == second || first.find("_and_") != std::string::npos ? first
                                                                     : first + "_and_" + second;
}

Node merged(const Node& first, const Node& second) {
  Draft draft{.name = joined_name(first.launch.name, second.launch.name), .origin = first.origin};
  for (const Node* node : {&first, &second}) {
    const Kernel kernel = adopt(draft, *node);
    draft.kernel.axes = kernel.axes;
    std::ranges::copy(kernel.stores, std::back_inserter(draft.kernel.stores));
    std::ranges::copy(node->outputs, std::back_inserter(draft.outputs));
  }
  return make_launch(std::move(draft));
}

class Merger {
 public:
  Merger(const Graph& graph, Block& block, const Effects& effects,
         const std::unordered_map<const Node*, Period>& periods)
      : graph_(graph), block_(block), timeline_(block, effects), periods_(periods) {}

  void run() {
    std::unordered_set<const Node*> gone;
    for (Node& node : block_.nodes) {
      // What follows a guard may be safe only because of it.
      if (node.op == Op::Guard) candidates_.clear();
      if (!is_plain(node)) continue;
      Outline outline = outline_of(node);
      const auto partner = std::ranges::find_if(candidates_, [&](const Candidate& earlier) {
        return are_in_step(earlier.outline, outline) && may_join(node, *earlier.node);
      });
      if (partner == candidates_.end()) {
        candidates_.push_front({&node, std::move(outline)});
        candidates_.resize(std::min(candidates_.size(), kMostCandidates));
        continue;
      }
      Node& both = *partner->node;
      both = merged(both, node);
      for (Var* output : both.outputs) output->producer = &both;
      partner->outline = outline_of(both);
      gone.insert(&node);
    }
    erase_nodes(block_, [&](const Node& node) { return gone.contains(&node); });
  }

 private:
  struct Candidate {
    Node* node = nullptr;
    Outline outline;
  };

  [[nodiscard]] std::optional<Period> period_of(const Node& node) const {
    const auto found = periods_.find(&node);
    return found != periods_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Whether `node` would read the same in the place of `earlier`, and run as often.
  [[nodiscard]] bool may_join(const Node& node, const Node& earlier) const {
    if (node.outputs.size() + earlier.outputs.size() > kMostOutputs ||
        node.inputs.size() + earlier.inputs.size() > kMostInputs ||
        period_of(node) != period_of(earlier)) {
      return false;
    }
    const int position = timeline_.position(earlier);
    bool is_ready = true;
    graph_.for_each_use(node, [&](const Var* var) {
      const bool is_later = var->block == &block_ && var->producer != nullptr &&
                            timeline_.position(*var->producer) >= position;
      is_ready = is_ready && !is_later &&
                 (var->type != Type::Buffer ||
                  !timeline_.may_change(var, position, timeline_.position(node)));
    });
    return is_ready;
  }

  const Graph& graph_;
  Block& block_;
  const Timeline timeline_;
  const std::unordered_map<const Node*, Period>& periods_;
  std::deque<Candidate> candidates_;  ///< The latest first.
};

}  // namespace

void merge_launches(Graph& graph, const Effects& effects) {
  const std::vector<Loop> loops = find_loops(graph);
  const std::unordered_map<const Node*, Period> periods = find_periods(graph, loops, effects);
  for (const auto& block : graph.blocks) Merger(graph, *block, effects, periods).run();
}

}  // namespace braze::passes
