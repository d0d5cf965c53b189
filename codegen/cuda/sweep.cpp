// Each index is replaced by substitution, so the passes over a row name their elements alike. When
// they are unrolled, the printer's common subexpressions are then the row, held in registers.
#include "codegen/cuda/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/accumulators.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;

/// A long sum starts afresh after this many trips.
constexpr int kTripsPerBlock = 64;

/// The threads that share a loop.
struct Team {
  int size = 1;
  Sym lane = 0;
};

/// Stores to make at the points of some axes, or terms to add up.
struct Task {
  Axes axes;
  Stores stores;
  Accumulators* sums = nullptr;  ///< If the stores are its terms.
  std::string condition;         ///< Under which they are made. May be empty.
};

std::string both(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : a + " && " + b;
}

class Sweeper {
 public:
  Sweeper(Printer& printer, const Schedule& schedule) : printer_(printer), schedule_(schedule) {}

  void run(const Team& team, const Task& task) {
    reduce_what_is_ready(team, task.stores);
    Task here{{}, {}, task.sums, task.condition};
    Task inner{task.axes, {}, task.sums, task.condition};
    for (const Store& store : task.stores) {
      (depth_of(store, task) == 0 ? here : inner).stores.push_back(store);
    }
    if (!inner.stores.empty()) descend(team, inner);
    if (here.stores.empty()) return;
    if (team.size > 1) {
      // The others may still have to read what the first thread overwrites.
      if (!inner.stores.empty())
        printer_.line(spans_warps() ? "__syncthreads();" : "__syncwarp();");
      here.condition = both(here.condition, printer_.index(team.lane) + " == 0");
    }
    deliver(here);
  }

 private:
  [[nodiscard]] int lane_distance() const { return schedule_.is_across ? schedule_.teams() : 1; }
  [[nodiscard]] bool spans_warps() const { return schedule_.team * lane_distance() > kWarpSize; }

  /// A term counts at every point, whichever indices it mentions.
  std::size_t depth_of(const Store& store, const Task& task) {
    return task.sums != nullptr ? task.axes.size() : ir::depth_of(free_.of(store), task.axes);
  }

  void deliver(const Task& task) {
    // Terms are computed by all, to be known to later passes. What is stored is not, as it may be
    // read from an element that another thread is writing.
    if (task.sums != nullptr) printer_.compute(roots_of(task.stores));
    if (!task.condition.empty()) printer_.open(fmt::format("if ({})", task.condition));
    if (task.sums != nullptr) {
      task.sums->add(task.stores);
    } else {
      printer_.store(task.stores);
    }
    if (!task.condition.empty()) printer_.close();
  }

  /// Whether `part` belongs to the loops that are open.
  bool is_ready(const Expr& part) {
    return std::ranges::all_of(free_.of(part),
                               [&](const Sym& index) { return printer_.is_bound(index); });
  }

  /// NVRTC cannot move a load out of a loop that stores.
  void hoist(const Stores& stores) {
    std::vector<Expr> ready;
    for_each_certain_part(roots_of(stores), [&](const Expr& part) {
      if (is_ready(part)) ready.push_back(part);
      return !is_ready(part) && part->kind != ExprNode::Kind::Reduce;
    });
    printer_.compute(ready);
  }

  /// The reductions in `stores` that have no value yet.
  std::vector<Expr> reductions_in(const Stores& stores) const {
    std::vector<Expr> reductions;
    for_each_certain_part(roots_of(stores), [&](const Expr& part) {
      if (printer_.knows(part)) return false;
      if (part->kind == ExprNode::Kind::Reduce) reductions.push_back(part);
      return true;
    });
    return reductions;
  }

  std::vector<Expr> ready_reductions_in(const Stores& stores) {
    std::vector<Expr> ready = reductions_in(stores);
    std::erase_if(ready, [&](const Expr& reduction) { return !is_ready(reduction); });
    return ready;
  }

  /// Reductions over the same axes share a loop, unless one needs another.
  void reduce_what_is_ready(const Team& team, const Stores& stores) {
    while (true) {
      std::vector<Expr> group = ready_reductions_in(stores);
      std::erase_if(group, [&](const Expr& reduction) {
        return !ready_reductions_in({{.value = reduction->operands[0]}}).empty();
      });
      if (group.empty()) return;
      const Expr first = group.front();
      std::erase_if(group, [&](const Expr& reduction) { return reduction->axes != first->axes; });
      Accumulators sums(printer_, std::move(group), team.size);
      descend(team, {in_memory_order(first), sums.terms(), &sums});
      sums.finish([&](const std::string& own, const std::string& join) {
        if (team.size == 1) return own;
        return fmt::format("team_total<{}, {}, {}>({}, {})", team.size, lane_distance(),
                           schedule_.threads, own, join);
      });
    }
  }

  /// Loops over as many axes as lie outside every store and reduction. Either the team shares
  /// these, or it goes through them together and shares what is within.
  void descend(const Team& team, const Task& task) {
    std::size_t depth = task.axes.size();
    std::int64_t within = 1;
    for (const Store& store : task.stores) depth = std::min(depth, depth_of(store, task));
    const std::vector<Expr> nested = reductions_in(task.stores);
    for (const Expr& reduction : nested) {
      const std::size_t own = ir::depth_of(free_.of(reduction), task.axes);
      if (own != 0) depth = std::min(depth, own);
      within = std::max(within, likely(count_of(reduction->axes)));
    }
    const auto middle = task.axes.begin() + static_cast<std::ptrdiff_t>(depth);
    const Axes outer(task.axes.begin(), middle);
    Task body = task;
    body.axes = {middle, task.axes.end()};
    if (count_of(outer) == 0) return;

    const Space space(outer, task.stores);
    if (!nested.empty() || !body.axes.empty()) {
      within = std::max(within, likely(count_of(body.axes)));
      const bool go_together = within > likely(count_of(outer));
      return loop(go_together ? Team{} : team, go_together ? team : Team{}, space, 1, body);
    }
    const int width = space.fitting_width(schedule_.width, printer_);
    const Sym trips = ceil_div(space.vectors(width), team.size);
    if (space.vectors(width).is_constant() &&
        trips.constant() * width <= std::max(schedule_.most_unrolled, width)) {
      unroll(team, space, width, body);
    } else {
      loop(team, {}, space, width, body);
    }
  }

  void unroll(const Team& team, const Space& space, int width, const Task& body) {
    const std::int64_t count = space.vectors(width).constant();
    Task whole{{}, {}, body.sums, body.condition};
    std::int64_t first = 0;
    for (; first + team.size <= count; first += team.size) {
      const Stores copies = space.at(body.stores, team.lane + first, width);
      whole.stores.insert(whole.stores.end(), copies.begin(), copies.end());
    }
    Task last{{}, {}, body.sums};
    if (first < count) {
      // Threads beyond the end go over the last vector again, to no effect.
      last.stores = space.at(body.stores, min(team.lane + first, count - 1), width);
      last.condition =
          both(body.condition, fmt::format("{} < {}", printer_.index(team.lane), count - first));
    }
    for (const Task* part : {&whole, &last}) {
      if (!part->stores.empty()) deliver(*part);
    }
  }

  void loop(const Team& sharing, const Team& within, const Space& space, int width, Task body) {
    constexpr int kMostLoadsInFlight = 16;
    const Sym count = space.vectors(width);
    if (known_le(1, count * count_of(body.axes)) && body.condition.empty()) hoist(body.stores);
    const std::string counter = printer_.fresh("n");
    const std::string heading =
        fmt::format("for ({0} {1} = {2}; {1} < {3}; {1} += {4})", index_type(count + sharing.size),
                    counter, printer_.index(sharing.lane), printer_.index(count), sharing.size);
    const bool is_innermost = body.axes.empty() && reductions_in(body.stores).empty();
    const int copies = std::min(schedule_.most_unrolled, kMostLoadsInFlight) / std::max(width, 2);
    printer_.line(fmt::format("#pragma unroll {}", is_innermost ? power_of_two_for(copies, 8) : 1));
    printer_.open(heading);
    if (body.sums != nullptr && body.sums->has_blocks()) {
      printer_.open(
          fmt::format("if (({} & {}) == 0)", counter, (kTripsPerBlock - 1) * sharing.size));
      body.sums->end_block();
      printer_.close();
    }
    body.stores = space.at(body.stores, printer_.new_index(count, counter), width);
    run(within, body);
    printer_.close();
  }

  Printer& printer_;
  const Schedule& schedule_;
  FreeIndices free_;
};

}  // namespace

void sweep_rows(Printer& printer, const Schedule& schedule, const Stores& stores,
                const std::string& is_active) {
  const std::string lane = schedule.is_across ? fmt::format("threadIdx.x / {}", schedule.teams())
                                              : fmt::format("threadIdx.x % {}", schedule.team);
  const Team team{schedule.team, printer.new_index(schedule.team, lane)};
  Sweeper(printer, schedule).run(team, {schedule.within, stores, nullptr, is_active});
}

}  // namespace braze::codegen::cuda
