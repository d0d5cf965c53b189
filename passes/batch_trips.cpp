// A node such as `x[t] @ w` becomes `x[first : first + count] @ w`, of which each trip reads its
// own slice. That stays in the loop, where `skip_repeated_launches` lets it run once a batch. So
// the checks before it have passed when it runs, and a long loop needs no more memory than a short
// one.
#include <algorithm>

#include "ir/primitives.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/estimates.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// What a batch makes should still be in the second-level cache when its trips read it.
constexpr double kMostBatchBytes = 256 << 10;
/// A product of this many rows is as efficient as any.
constexpr double kMostTrips = 64;
/// Larger results fill the vectors and hide the latencies without help.
constexpr double kMostElementsOfATrip = 4096;
constexpr std::int64_t kFewestTrips = 4;

/// An Int that is `start` in the first trip, and one more in each that follows.
struct Counter {
  Sym index;
  std::int64_t start = 0;
  /// Below this, no test of the index ends the loop.
  Sym stop;
};

/// `bound`, if `condition` tells whether `index < bound` (or, if `is_negated`, the opposite).
std::optional<Sym> bound_tested_by(const Operand& condition, const Sym& index, bool is_negated) {
  const auto* var = std::get_if<Var*>(&condition);
  const Node* test = var != nullptr ? (*var)->producer : nullptr;
  if (test == nullptr || test->op != Op::Builtin) return std::nullopt;
  if (test->attribute("name").as_str() != (is_negated ? "ge" : "lt")) return std::nullopt;
  const auto* left = std::get_if<Sym>(&test->inputs.front());
  const auto* right = std::get_if<Sym>(&test->inputs.back());
  if (left == nullptr || right == nullptr || left->coefficient_of(index) != 1) return std::nullopt;
  const Sym shift = *left - index;
  const bool may_wrap = shift != 0 && !(shift.range().is_bounded() && right->range().is_bounded());
  return may_wrap ? std::nullopt : std::optional(*right - shift);
}

std::optional<Counter> counter_of(const Loop& loop, std::size_t parameter) {
  const Var* var = loop.header->parameters[parameter];
  if (var->type != Type::Int || loop.entries.size() != 1) return std::nullopt;
  const Edge& entry = loop.entries.front()->nodes.back().targets.front();
  if (entry.block != loop.header) return std::nullopt;
  const auto* start = std::get_if<Sym>(&entry.arguments[parameter]);
  if (start == nullptr || !start->is_constant() || start->constant() < 0) return std::nullopt;
  for (const Block* block : loop.blocks) {
    for (const Edge& edge : block->nodes.back().targets) {
      if (edge.block != loop.header) continue;
      const auto* next = std::get_if<Sym>(&edge.arguments[parameter]);
      if (next == nullptr || *next != var->symbol + 1) return std::nullopt;
    }
  }
  const Node& branch = loop.header->nodes.back();
  const std::optional<Sym> stop = bound_tested_by(branch.inputs.front(), var->symbol, false);
  if (!stop) return std::nullopt;
  // The specialiser may have dropped checks that cannot fail within the range.
  const std::int64_t highest = std::min(var->symbol.range().high, kMaxSize);
  return Counter{var->symbol, start->constant(), min(*stop, highest + 1)};
}

double elements_of(const Node& node) { return count_of(node.output()->layout.sizes); }

/// With a new first dimension.
template <class T>
T stacked(T layout, const Sym& count, const Sym& stride) {
  layout.sizes.insert(layout.sizes.begin(), count);
  layout.strides.insert(layout.strides.begin(), stride);
  return layout;
}

class Batcher {
 public:
  Batcher(Graph& graph, const Loop& loop, Block& body, Counter counter, const Effects& effects)
      : graph_(graph),
        loop_(loop),
        body_(body),
        counter_(std::move(counter)),
        effects_(effects),
        steadiness_(graph, loop, effects) {}

  void run() {
    const auto is_unsteady_guard = [&](const Node& node) {
      return node.op == Op::Guard && !steadiness_.is_invariant(node.inputs.front());
    };
    if (!steadiness_.is_invariant(counter_.stop)) return;
    if (std::ranges::any_of(loop_.header->nodes, is_unsteady_guard)) return;
    // What follows a guard is safe in later trips only if they are known to pass it too.
    for (const Node& node : body_.nodes) {
      if (is_unsteady_guard(node) && !stop_before_failing(node)) break;
      if (can_batch(node)) candidates_.insert(node.output());
    }
    choose();
    const std::int64_t trips = trips_per_batch();
    if (!chosen_.empty() && trips >= kFewestTrips) rewrite(trips);
  }

 private:
  bool stop_before_failing(const Node& guard) {
    const std::optional<Sym> bound = bound_tested_by(guard.inputs.front(), counter_.index, true);
    if (!bound || !steadiness_.is_invariant(*bound) || !candidates_.empty()) return false;
    counter_.stop = min(counter_.stop, *bound);
    return true;
  }

  [[nodiscard]] bool are_invariant(const Syms& values) const {
    return std::ranges::all_of(values, [&](const Sym& x) { return steadiness_.is_invariant(x); });
  }

  /// By how much `view` moves from trip to trip: in its buffer, or in a batch of such buffers.
  [[nodiscard]] std::optional<Sym> step_of(const View& view) const {
    const std::optional<Sym> step = view.offset.coefficient_of(counter_.index);
    if (!step || !are_invariant(view.sizes) || !are_invariant(view.strides) ||
        !are_invariant({*step, view.offset.substitute(counter_.index, 0)})) {
      return std::nullopt;
    }
    if (candidates_.contains(view.buffer)) return *step + view.buffer->layout.numel();
    return steadiness_.is_invariant(view.buffer) ? step : std::nullopt;
  }

  [[nodiscard]] bool can_batch(const Node& node) const {
    const bool has_batched_form =
        node.op == Op::Map || node.op == Op::Reduce || node.op == Op::MatMul || node.op == Op::Cat;
    if (!has_batched_form || may_fault(node) || steadiness_.of(node.output())) return false;
    const Var* buffer = node.output();
    return !effects_.escapes(buffer) && !effects_.is_mutable(buffer) &&
           buffer->layout.numel() != 0 && std::ranges::all_of(node.inputs, [&](const Operand& x) {
             return step_of(std::get<View>(x)).has_value();
           });
  }

  /// Whether it is a product with an operand that the trips can share.
  [[nodiscard]] bool shares_a_factor(const Node& node) const {
    return node.op == Op::MatMul && (step_of(node.view(1)) == 0 || is_matrix_times_vector(node));
  }

  [[nodiscard]] bool is_matrix_times_vector(const Node& node) const {
    return node.op == Op::MatMul && node.view(0).rank() == 2 && node.view(1).sizes[1] == 1 &&
           step_of(node.view(0)) == 0;
  }

  [[nodiscard]] bool gains(const Node& node) const {
    if (shares_a_factor(node)) return true;
    const bool is_slow =
        is_reduction(node.op) ||
        (node.op == Op::Map && cost_of(scalar_op_of(node)) >= cost_of(ScalarOp::Exp));
    const auto is_large = [&](const Operand& input) {
      return count_of(std::get<View>(input).sizes) > kMostElementsOfATrip;
    };
    const auto continues = [&](const Operand& input) {
      const Var* buffer = buffer_of(input);
      return chosen_.contains(buffer) && count_of(buffer->layout.sizes) >= elements_of(node);
    };
    if (std::ranges::any_of(node.inputs, continues)) return true;
    return is_slow && std::ranges::none_of(node.inputs, is_large) && !is_expansion(node);
  }

  /// Whether a batch would have to store much more than it reads.
  [[nodiscard]] bool is_expansion(const Node& node) const {
    return std::ranges::any_of(node.inputs, [&](const Operand& input) {
      const View& view = std::get<View>(input);
      if (step_of(view) == 0 || is_reduction(node.op)) return false;
      return overlaps_itself(view) || expansions_.contains(view.buffer);
    });
  }

  void choose() {
    for (const Node& node : body_.nodes) {
      if (node.outputs.empty() || !candidates_.contains(node.output())) continue;
      if (is_expansion(node)) expansions_.insert(node.output());
      if (gains(node)) chosen_.insert(node.output());
    }
    for (auto node = body_.nodes.rbegin(); node != body_.nodes.rend(); ++node) {
      if (!is_chosen(*node)) continue;
      for (const Operand& input : node->inputs) {
        if (candidates_.contains(buffer_of(input))) chosen_.insert(buffer_of(input));
      }
    }
  }

  [[nodiscard]] bool is_chosen(const Node& node) const {
    return !node.outputs.empty() && chosen_.contains(node.output());
  }

  [[nodiscard]] std::int64_t trips_per_batch() const {
    double most = kMostTrips;
    for (const Var* buffer : chosen_) {
      const auto elements = static_cast<double>(buffer->layout.numel().range().high);
      const auto bytes = static_cast<double>(size_of(buffer->dtype));
      most = std::min(most, kMostBatchBytes / (elements * bytes));
    }
    const auto limit = static_cast<std::int64_t>(most);
    const Sym total = counter_.stop - counter_.start;
    if (!total.is_constant()) return limit;
    // Equal batches have sizes that are known now.
    for (std::int64_t trips = limit; trips >= kFewestTrips && 4 * trips >= limit; --trips) {
      if (total.constant() % trips == 0) return trips;
    }
    return std::min(limit, total.constant());
  }

  /// An Int that stands for `value`, and that heuristics take to be large within `range`.
  Var* name(const Sym& value, Interval range) {
    Var* var = graph_.add_var(Type::Int, range);
    const auto first = std::ranges::find_if(body_.nodes, [&](auto& x) { return is_chosen(x); });
    Builder(graph_, body_, first, first->origin)
        .add(Op::Builtin, {value}, {var}, {{"name", std::string("identity")}});
    return var;
  }

  void rewrite(std::int64_t trips) {
    const Sym done = counter_.index - counter_.start;
    const Sym total = counter_.stop - counter_.start;
    const Var* batch = name(floor_div(done, trips), {0, kMaxSize / trips});
    batch->producer->attributes[kNumbersBatches] = loop_.header->id;
    const Sym before = batch->symbol * trips;
    const Sym count =
        mod(total, trips) == 0 ? trips : name(min(total - before, trips), {1, trips})->symbol;

    std::vector<Node*> nodes;
    for (Node& node : body_.nodes) {
      if (is_chosen(node)) nodes.push_back(&node);
    }
    for (const auto& block : graph_.blocks) {
      for (Node& node : block->nodes) {
        if (!is_chosen(node)) read_own_slices(node, mod(done, trips));
      }
    }
    // Backwards, as a step depends on the layout that the operand had for one trip.
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      widen(**node, before + counter_.start, count);
    }
  }

  void read_own_slices(Node& node, const Sym& position) const {
    for (Operand& input : node.inputs) {
      auto* view = std::get_if<View>(&input);
      if (view == nullptr || !chosen_.contains(view->buffer)) continue;
      view->offset += position * view->buffer->layout.numel();
    }
  }

  void widen(Node& node, const Sym& first, const Sym& count) const {
    const bool swaps = is_matrix_times_vector(node);
    for (Operand& input : node.inputs) {
      View& view = std::get<View>(input);
      view = stacked(view, count, step_of(view).value());
      view.offset = view.offset.substitute(counter_.index, first);
    }
    Layout& result = node.output()->layout;
    result = stacked(result, count, result.numel());
    if (node.op == Op::Cat) node.attributes["dim"] = node.attribute("dim").as_int() + 1;
    if (!swaps) return;
    // The vectors become the rows of a product with the transposed matrix.
    node.inputs = {moved_dim(node.view(1), 1, 2), moved_dim(node.view(0), 1, 2)};
    result = Layout::contiguous({count, 1, result.sizes[1]});
  }

  Graph& graph_;
  const Loop& loop_;
  Block& body_;
  Counter counter_;
  const Effects& effects_;
  const Steadiness steadiness_;
  std::unordered_set<const Var*> candidates_;
  std::unordered_set<const Var*> expansions_;
  std::unordered_set<const Var*> chosen_;
};

/// The block that each trip starts with once the header's test has passed, if there is one.
Block* body_of(const Loop& loop) {
  const Node& branch = loop.header->nodes.back();
  if (branch.op != Op::Branch || loop.blocks.size() < 2) return nullptr;
  Block* body = branch.targets[0].block;
  return body == loop.blocks[1] && !loop.contains(branch.targets[1].block) ? body : nullptr;
}

}  // namespace

void batch_trips(Graph& graph, const Effects& effects) {
  const std::vector<Loop> loops = find_loops(graph);
  for (const Loop& loop : loops) {
    Block* body = body_of(loop);
    if (body == nullptr || std::ranges::count(loops, body, &Loop::header) != 0) continue;
    for (std::size_t i = 0; i < loop.header->parameters.size(); ++i) {
      if (std::optional<Counter> counter = counter_of(loop, i)) {
        Batcher(graph, loop, *body, *std::move(counter), effects).run();
      }
    }
  }
}

}  // namespace braze::passes
