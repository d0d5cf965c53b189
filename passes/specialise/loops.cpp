#include "passes/specialise/loops.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/containers.h"
#include "passes/specialise/interpreter.h"
#include "passes/specialise/join.h"
#include "passes/specialise/look_ahead.h"
#include "passes/specialise/operations.h"

namespace braze::specialise {
namespace {

/// Beyond either, a loop that leaves code behind is better kept.
constexpr std::int64_t kCheapTrips = 16;
constexpr std::int64_t kCheapNodes = 2000;
/// Limits even for a loop that loses types when it is kept.
constexpr std::int64_t kMostTrips = 256;
constexpr std::int64_t kMostNodes = 40'000;
/// For loops that only compute what is known, and leave nothing behind.
constexpr std::int64_t kMostFreeTrips = 10'000;
constexpr std::int64_t kMostSteps = 20'000'000;
/// Each round widens something, and few things can widen more than a few times.
constexpr int kMostRounds = 200;

/// Whether joining the two gives a parameter of the same type. The value may be the widened one
/// itself, left over from the last time that the loop ran.
bool would_widen(const Abstract& widened, const Abstract& value) {
  const TensorObject* wide = widened.tensor();
  if (wide == nullptr) {
    return widened.is_number() && widened.tag() == value.tag() && !identical(widened, value);
  }
  const TensorObject* tensor = value.tensor();
  return tensor != nullptr && tensor->storage != wide->storage && tensor->layout == wide->layout &&
         tensor->dtype() == wide->dtype() && tensor->signs == wide->signs;
}

class Loop {
 public:
  Loop(Specialiser& s, const source::Node& node)
      : s_(s),
        frame_(s.frame()),
        node_(node),
        site_(s.next_site()),
        outer_(std::exchange(frame_.loop, &exits_)) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { frame_.loop = outer_; }

  void run() {
    walks_iterator_ = !node_.inputs.empty() && is_cursor(s_, sequence());
    // A generator that is resumed finishes its trip. And the state of an iterator is settled only
    // after its first item.
    if (frame_.resumption.point != 0 || walks_iterator_) {
      run_trip();
      s_.resume(exits_.continues, &node_.live_inside);
    }
    if (!s_.constructing() && s_.path.block != nullptr) s_.guarded([&] { make_plan(); });
    unroll();
    if (s_.path.block != nullptr) keep();
    frame_.node = &node_;
    s_.resume(exits_.breaks, &node_.live_after);
  }

 private:
  [[nodiscard]] const Abstract& sequence() const { return frame_.temps[node_.inputs[0]]; }
  std::optional<Value> known_length() { return apply(s_, Operation::Len, {sequence()}).known(); }

  void make_plan() {
    if (const auto found = s_.decisions->loops.find(site_); found != s_.decisions->loops.end()) {
      plan_ = found->second;
    }
    if (node_.inputs.empty()) return;
    // Asking an iterator would move it on, and so unsettle it again.
    if (walks_iterator_) return;
    const std::optional<Value> count = known_length();
    if (!count) {
      plan_ = LoopPlan::Residual;
      return;
    }
    trips_ = count->as_int();
    walks_objects_ = holds_objects(sequence());
    if (*trips_ > kMostFreeTrips && !walks_objects_) plan_ = LoopPlan::Residual;
  }

  /// Whether the items of a sequence, or of those that it is a view of, are better seen one by one.
  bool holds_objects(const Abstract& walked) {
    const Abstracts* items = static_items(s_, walked);
    if (items == nullptr || is_range(s_, walked)) return false;
    if (is_view(s_, walked)) {
      return std::ranges::any_of(*items, [&](const Abstract& part) { return holds_objects(part); });
    }
    return *trips_ <= kMostTrips || !std::ranges::all_of(*items, is_scalar);
  }

  void run_trip() {
    execute(s_, node_.blocks[0]);
    if (s_.path.block != nullptr) s_.suspend(exits_.continues);
    frame_.node = &node_;
  }

  [[nodiscard]] bool is_kept() const {
    return plan_ == LoopPlan::Rolled || plan_ == LoopPlan::Residual;
  }

  void replan(LoopPlan plan) {
    plan_ = s_.decisions->loops[site_] =
        plan == LoopPlan::Rolled && trips_ > kMostTrips ? LoopPlan::Residual : plan;
    if (!look_ahead(s_)) throw Restart{};
  }

  /// Until the loop ends, or is to be kept.
  void unroll() {
    const std::int64_t nodes_before = s_.nodes;
    for (std::int64_t trip = 1; s_.path.block != nullptr && !is_kept(); ++trip) {
      const std::size_t exits_before = exits_.breaks.size() + frame_.returns.size();
      run_trip();
      s_.resume(exits_.continues, &node_.live_inside);
      if (s_.path.block == nullptr || s_.constructing()) continue;
      const bool may_have_left = exits_.breaks.size() + frame_.returns.size() > exits_before;
      reconsider(trip, s_.nodes - nodes_before, may_have_left);
    }
  }

  /// Whether it is known now if the iterator has another item.
  bool is_on_course() {
    bool is_known = true;
    s_.guarded([&] { is_known = known_length().has_value(); });
    return is_known;
  }

  void reconsider(std::int64_t trip, std::int64_t nodes, bool may_have_left) {
    if (walks_objects_ && trip <= std::max(*trips_, kMostTrips)) return;
    if (may_have_left && !trips_ && !(walks_iterator_ && is_on_course())) {
      return replan(LoopPlan::Residual);
    }
    if (trip > kMostFreeTrips || (s_.steps > kMostSteps && trip > kCheapTrips)) {
      return replan(LoopPlan::Residual);
    }
    if (nodes == 0) return;
    if (plan_ == LoopPlan::Unrolled) {
      if (trip > kMostTrips || nodes > kMostNodes) replan(LoopPlan::Residual);
    } else if (std::max(trip, trips_.value_or(0)) > kCheapTrips ||
               (nodes > kCheapNodes && trip < trips_.value_or(trip + 1))) {
      replan(LoopPlan::Rolled);
    }
  }

  /// That nothing changes from trip to trip, but for what did when this loop was last seen. An
  /// outer loop sees it once a round, so without that the work would grow exponentially with the
  /// depth.
  Path first_guess(Path& entry) {
    Path guess = entry;
    guess.block = s_.add_block(entry.block);
    bool differs = false;
    for (const auto& [slot, widened] : s_.loop_changes[site_]) {
      if (!would_widen(widened, entry.locals[slot])) continue;
      guess.locals[slot] = widened;
      differs = true;
    }
    if (!differs) return guess;
    Path wider = close_loop(s_, entry, guess, {}, node_.live_inside).value();
    s_.graph.blocks.erase(s_.graph.blocks.end() - 2);
    return wider;
  }

  void remember_changes(const Path& entry, const Path& header) {
    std::map<std::size_t, Abstract>& changes = s_.loop_changes[site_];
    for (std::size_t slot = 0; slot < header.locals.size(); ++slot) {
      const Abstract& value = header.locals[slot];
      const bool is_same_view = value.tensor() != nullptr &&
                                entry.locals[slot].tensor() != nullptr &&
                                value.tensor()->storage == entry.locals[slot].tensor()->storage;
      if (!identical(value, entry.locals[slot]) && !is_same_view) changes[slot] = value;
    }
  }

  void keep() {
    if (plan_ == LoopPlan::Rolled) s_.rolled_loops.push_back(site_);
    Path entry = std::move(s_.path);
    entry.remembered.clear();
    auto& blocks = s_.graph.blocks;
    const auto first_block = std::ssize(blocks);
    const std::int64_t suspended = s_.suspended;
    std::vector<std::pair<std::vector<Path>*, std::size_t>> waiting{
        {&frame_.returns, frame_.returns.size()}, {&exits_.breaks, exits_.breaks.size()}};
    for (Handler* handler : s_.handlers) {
      waiting.emplace_back(&handler->raises, handler->raises.size());
    }

    Path header = first_guess(entry);
    for (int round = 0;; ++round) {
      if (round == kMostRounds) {
        s_.give_up({Error::Kind::Unsupported, "", "the types in this loop never settle"});
      }
      s_.path = header;
      run_trip();
      s_.suspended -= std::ssize(exits_.continues);
      std::optional<Path> wider =
          close_loop(s_, entry, header, std::exchange(exits_.continues, {}), node_.live_inside);
      if (!wider) break;
      header = std::move(*wider);
      // Forget that trip. The last block is the wider header.
      blocks.erase(blocks.begin() + first_block, blocks.end() - 1);
      for (const auto& [paths, count] : waiting) paths->resize(count);
      s_.suspended = suspended;
    }
    remember_changes(entry, header);
    if (plan_ == LoopPlan::Rolled) s_.rolled_loops.pop_back();
  }

  Specialiser& s_;
  Frame& frame_;
  const source::Node& node_;
  Site site_;
  LoopExits exits_;
  LoopExits* outer_;
  LoopPlan plan_ = LoopPlan::Undecided;
  std::optional<std::int64_t> trips_;  ///< Unless it is a `while`.
  bool walks_objects_ = false;
  bool walks_iterator_ = false;
};

}  // namespace

void run_loop(Specialiser& s, const source::Node& loop) { Loop(s, loop).run(); }

}  // namespace braze::specialise
