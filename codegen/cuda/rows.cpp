#include <fmt/format.h>

#include "codegen/cuda/skeletons.h"
#include "codegen/cuda/sweep.h"
#include "runtime/fail.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;

/// Gives each team its rows, in vectors of at most `most_width`, and sweeps them.
void write_rows(Printer& printer, const Kernel& kernel, const Schedule& schedule, int most_width) {
  const Space rows(schedule.rows, kernel.stores);
  const int width = rows.fitting_width(most_width, printer);
  const int steps = schedule.rows_per_team / width;
  BRAZE_ASSERT(steps == 1 || schedule.team == 1);
  const int per_block = schedule.teams() * steps;
  const Sym count = rows.vectors(width);
  const std::string_view type = index_type(count + per_block);
  const std::string team = schedule.is_across ? fmt::format("threadIdx.x % {}", schedule.teams())
                                              : fmt::format("threadIdx.x / {}", schedule.team);
  const std::string limit = printer.let(type, printer.index(count), "rows");
  const std::string first =
      printer.let(type, fmt::format("{}(blockIdx.x) * {} + {}", type, per_block, team), "row");

  // A team beyond the end must stay for the barriers, and goes over row 0. A thread that has too
  // few rows goes over its first again, and stores the same values twice.
  const bool is_whole = exact_div(count, per_block).has_value();
  std::string is_active;
  if (!is_whole && schedule.team == 1) {
    printer.line(fmt::format("if ({} >= {}) return;", first, limit));
  } else if (!is_whole) {
    is_active = printer.let("bool", fmt::format("{} < {}", first, limit), "active");
  }
  Stores stores;
  for (int step = 0; step < steps; ++step) {
    std::string row = step == 0 ? first : fmt::format("{} + {}", first, step * schedule.teams());
    if (!is_active.empty()) row = fmt::format("{} ? {} : 0", is_active, row);
    if (!is_whole && step > 0) row = fmt::format("{0} < {1} ? {0} : {2}", row, limit, first);
    const Stores copies = rows.at(kernel.stores, printer.new_index(count, row), width);
    stores.insert(stores.end(), copies.begin(), copies.end());
  }
  sweep_rows(printer, schedule, stores, is_active);
}

}  // namespace

KernelSource generate_rows(const Kernel& kernel, const std::string& name) {
  Schedule schedule = choose_schedule(kernel);
  const Sym blocks = ceil_div(count_of(schedule.rows), schedule.teams() * schedule.rows_per_team);
  Printer wide(kernel);
  if (blocks == 0) return wide.finish(name, schedule.threads, blocks);
  if (schedule.width > 1 || schedule.rows_per_team > 1) wide.allow_assumptions();
  write_rows(wide, kernel, schedule, schedule.rows_per_team);
  if (wide.assumptions().empty()) return wide.finish(name, schedule.threads, blocks);

  // The sizes decide at run time whether the vectors are aligned.
  Printer printer(kernel);
  std::vector<std::string> tests;
  for (const Sym& rest : wide.assumptions()) tests.push_back(printer.index(rest) + " == 0");
  printer.open(fmt::format("if ({})", fmt::join(tests, " && ")));
  printer.append(wide);
  printer.otherwise();
  schedule.width = 1;
  write_rows(printer, kernel, schedule, schedule.team == 1 ? 1 : schedule.rows_per_team);
  printer.close();
  return printer.finish(name, schedule.threads, blocks);
}

}  // namespace braze::codegen::cuda
