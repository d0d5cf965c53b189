// Kernels whose points may meet in one element. The result is that of running them in order, except
// that floats which are added atomically may round otherwise.
#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/collisions.h"
#include "codegen/cuda/scalars.h"
#include "codegen/cuda/skeletons.h"
#include "codegen/cuda/sweep.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

constexpr int kBlock = 256;
/// So few points may as well follow each other in one thread.
constexpr std::int64_t kShortQueue = 4;

bool is(const Expr& part, ScalarOp op) { return part->kind == Kind::Apply && part->op == op; }

Expr old_value_of(const Store& store) {
  return expr::load(store.value->dtype, store.slot, store.offset, store.gathered);
}

/// How many distinct elements of the buffer `slot` the roots read.
int reads_of(int slot, std::span<const Expr> roots) {
  int reads = 0;
  for_each_part(roots, [&](const Expr& part) {
    reads += part->kind == Kind::Load && part->slot == slot ? 1 : 0;
  });
  return reads;
}

/// What a store does to its element.
struct Update {
  enum class Way : std::uint8_t { Overwrite, Add, Other };

  explicit Update(const Store& store) : value(store.value) {
    const Expr old = old_value_of(store);
    if (is(value, ScalarOp::Where) && value->operands[2] == old &&
        reads_of(store.slot, {value->operands.data(), 1}) == 0) {
      condition = value->operands[0];
      value = Expr(value->operands[1]);
    }
    if (reads_of(store.slot, {&value, 1}) == 0) {
      way = Way::Overwrite;
    } else if (is(value, ScalarOp::Add) && value->operands[0] == old && size_of(old->dtype) >= 4 &&
               reads_of(store.slot, {&value->operands[1], 1}) == 0) {
      way = Way::Add;
      value = Expr(value->operands[1]);
    }
  }

  Way way = Way::Other;
  Expr condition = expr::integer(DType::Bool, 1);  ///< Without which the element stays as it is.
  Expr value;                                      ///< The new one, or what is added.
};

/// Whether it is one plain store, so that a point can pass to another only the element they share.
bool has_one_channel(const Kernel& kernel) {
  if (kernel.stores.size() != 1) return false;
  const Store& store = kernel.stores[0];
  const std::array with_old{store.value, old_value_of(store)};
  bool reduces = false;
  for_each_part(with_old, [&](const Expr& part) { reduces |= part->kind == Kind::Reduce; });
  return !reduces && reads_of(store.slot, with_old) == 1;
}

class OrderedWriter {
 public:
  OrderedWriter(const Kernel& kernel, const std::string& name)
      : kernel_(kernel), name_(name), printer_(kernel) {}

  KernelSource write() {
    if (count_of(kernel_.axes) == 0) return printer_.finish(name_, kWarpSize, 0);
    if (!has_one_channel(kernel_)) return in_queues({}, kernel_.axes);
    const Store& store = kernel_.stores[0];
    const Axes apart = independent_axes(store, kernel_.axes);
    Axes meeting = kernel_.axes;
    std::erase_if(meeting, [&](const Axis& axis) { return std::ranges::count(apart, axis) != 0; });

    const Update update(store);
    FreeIndices free;
    const bool is_fill = update.way == Update::Way::Overwrite &&
                         std::ranges::none_of(meeting, [&](const Axis& axis) {
                           return free.uses(update.value, axis.index);
                         });
    if (is_fill) return in_queues(kernel_.axes, {});
    const Sym queue = count_of(meeting);
    if (queue.range().high <= kShortQueue ||
        (queue.is_constant() && likely(count_of(apart)) >= kEnoughThreads / 4)) {
      return in_queues(apart, meeting);
    }
    return update.way == Update::Way::Add ? atomically() : in_turns(apart, meeting);
  }

 private:
  /// Gives each thread a point of `axes`, and the stores there.
  Stores spread(const Axes& axes, int threads) {
    const Sym count = count_of(axes);
    const std::string_view type = index_type(count + threads);
    const std::string point = printer_.let(
        type, fmt::format("{}(blockIdx.x) * {} + threadIdx.x", type, threads), "point");
    printer_.line(fmt::format("if ({} >= {}) return;", point, printer_.index(count)));
    return Space(axes, kernel_.stores).at(kernel_.stores, printer_.new_index(count, point));
  }

  std::string open_loop(const Sym& count, int step) {
    std::string counter = printer_.fresh("n");
    printer_.open(fmt::format("for ({0} {1} = 0; {1} < {2}; {1} += {3})", index_type(count + step),
                              counter, printer_.index(count), step));
    return counter;
  }

  /// Computes the address, and so makes the checks, before it tests the condition.
  std::string open_condition(const Store& store, const Update& update) {
    std::string element = printer_.element(store.slot, store.offset, store.gathered);
    printer_.compute({&update.value, 1});
    printer_.open(fmt::format("if ({})", printer_.value(update.condition)));
    return element;
  }

  /// A thread for each point of `apart` goes through those of `meeting`.
  KernelSource in_queues(const Axes& apart, const Axes& meeting) {
    const int threads = count_of(apart) == 1 ? kWarpSize : kBlock;
    Stores stores = spread(apart, threads);
    const Sym count = count_of(meeting);
    stores = Space(meeting, stores).at(stores, printer_.new_index(count, open_loop(count, 1)));
    if (const Update update(stores[0]);
        has_one_channel(kernel_) && update.way == Update::Way::Overwrite) {
      const std::string element = open_condition(stores[0], update);
      printer_.line(fmt::format("{} = {};", element, printer_.value(update.value)));
      printer_.close();
    } else {
      sweep_rows(printer_, {}, stores, "");
    }
    printer_.close();
    return printer_.finish(name_, threads, ceil_div(count_of(apart), threads));
  }

  KernelSource atomically() {
    const Store store = spread(kernel_.axes, kBlock)[0];
    const Update update(store);
    const std::string element = open_condition(store, update);
    const DType dtype = update.value->dtype;
    printer_.line(fmt::format("atomicAdd(({0}*)&{1}, {0}({2}));",
                              dtype == DType::Int64 ? "u64" : value_type(dtype), element,
                              printer_.value(update.value)));
    printer_.close();
    return printer_.finish(name_, kBlock, ceil_div(count_of(kernel_.axes), kBlock));
  }

  /// A block takes a few points of `apart`, and for them a stretch of `meeting` at a time. Its
  /// threads find out through shared memory which of them meet.
  KernelSource in_turns(const Axes& apart, const Axes& meeting) {
    constexpr int kLargestBlock = 1024;
    constexpr int kSector = 8;
    const Sym rows = count_of(apart);
    const Sym count = count_of(meeting);
    const bool is_across = !apart.empty() && apart.back() == kernel_.axes.back();
    const int least_rows = is_across ? power_of_two_for(likely(rows), kSector) : 1;
    const int team = power_of_two_for(count.range().high, kLargestBlock / least_rows);
    const int threads = std::max(team * least_rows, 2 * kWarpSize);
    const int teams = threads / team;

    const std::string_view type = index_type(rows + teams);
    const std::string across = fmt::format("threadIdx.x % {}", is_across ? teams : team);
    const std::string down = fmt::format("threadIdx.x / {}", is_across ? teams : team);
    const std::string row = printer_.let(
        type, fmt::format("{}(blockIdx.x) * {} + {}", type, teams, is_across ? across : down),
        "row");
    const std::string first = open_loop(count, team);
    const std::string point =
        printer_.let(index_type(count + team),
                     fmt::format("{} + {}", first, is_across ? down : across), "point");
    printer_.line(fmt::format("bool waits = {} < {} && {} < {};", row, printer_.index(rows), point,
                              printer_.index(count)));
    Stores stores = kernel_.stores;
    stores = Space(apart, stores).at(stores, printer_.new_index(rows, "waits ? " + row + " : 0"));
    stores =
        Space(meeting, stores).at(stores, printer_.new_index(count, "waits ? " + point + " : 0"));
    take_turns(stores[0], threads);
    printer_.close();
    return printer_.finish(name_, threads, ceil_div(rows, teams));
  }

  void take_turns(const Store& store, int threads) {
    const Update update(store);
    const std::string element = printer_.element(store.slot, store.offset, store.gathered);
    const std::string offset = fmt::format("&{} - p{}", element, store.slot);
    printer_.line(fmt::format("waits = waits && {};", printer_.value(update.condition)));
    if (update.way == Update::Way::Overwrite) {
      printer_.line(fmt::format("if (is_last_for<{}>({}, waits)) {} = {};", threads, offset,
                                element, printer_.value(update.value)));
      return;
    }
    printer_.open("while (__syncthreads_or(waits))");
    printer_.open(fmt::format("if (is_first_for<{}>({}, waits))", threads, offset));
    printer_.store({&store, 1});
    printer_.line("waits = false;");
    printer_.close();
    printer_.close();
  }

  const Kernel& kernel_;
  const std::string& name_;
  Printer printer_;
};

}  // namespace

KernelSource generate_ordered(const Kernel& kernel, const std::string& name) {
  return OrderedWriter(kernel, name).write();
}

}  // namespace braze::codegen::cuda
