#include "tools/profile_report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

#include "braze/io.h"

namespace braze::tools {
namespace {

double interpreter_seconds(const Profile& profile) {
  double seconds = profile.seconds;
  for (const Profile::Row& row : profile.rows) seconds -= row.seconds;
  return std::max(seconds, 0.0);
}

/// In billions a second.
double rate_of(double amount, double seconds) { return seconds > 0 ? amount / seconds / 1e9 : 0; }

std::string rate_text(double amount, double seconds) {
  return amount > 0 ? fmt::format("{:.1f}", rate_of(amount, seconds)) : "-";
}

/// "model.py:3 < 14 < main.py:2": a caller's file is named only where it is another.
std::string lines_text(const std::vector<Place>& places) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const bool is_same_file = i > 0 && places[i].file == places[i - 1].file;
    lines.push_back((is_same_file ? "" : places[i].file + ":") + std::to_string(places[i].line));
  }
  return fmt::format("{}", fmt::join(lines, " < "));
}

std::string row_json(const Profile::Row& row, const Profile& profile) {
  const auto calls = static_cast<double>(profile.calls);
  std::vector<std::string> lines;
  for (const Place& place : row.places) {
    lines.push_back(fmt::format(R"({{"file": {}, "line": {}}})", to_json(place.file), place.line));
  }
  return fmt::format(
      R"({{"name": {}, "kind": "{}", "source": [{}], "calls": {}, "ms": {:.6g}, "share": {:.6g}, )"
      R"("flops": {}, "bytes": {}, "gflop_per_s": {:.6g}, "gb_per_s": {:.6g}}})",
      to_json(row.name), row.is_routine ? "routine" : "kernel", fmt::join(lines, ", "),
      static_cast<double>(row.launches) / calls, row.seconds * 1000 / calls,
      row.seconds / profile.seconds, row.flops / calls, row.bytes / calls,
      rate_of(row.flops, row.seconds), rate_of(row.bytes, row.seconds));
}

}  // namespace

std::string duration_text(double ms) {
  if (ms < 1) return fmt::format("{:.4g} µs", ms * 1000);
  return ms < 1000 ? fmt::format("{:.4g} ms", ms) : fmt::format("{:.4g} s", ms / 1000);
}

std::string profile_table(const Profile& profile) {
  const auto calls = static_cast<double>(profile.calls);
  std::size_t width = 0;
  for (const Profile::Row& row : profile.rows) width = std::max(width, row.name.size());
  const auto cost_text = [&](double seconds) {
    return fmt::format("{:5.1f}% {:>10}", 100 * seconds / profile.seconds,
                       duration_text(seconds * 1000 / calls));
  };
  constexpr const char* kLine = "{:>17} {:>7} {:>8} {:>7}  {:{}}  {}\n";
  std::string text =
      fmt::format(kLine, "share       time", "calls", "GFLOP/s", "GB/s", "name", width, "source");
  for (const Profile::Row& row : profile.rows) {
    text += fmt::format(kLine, cost_text(row.seconds),
                        fmt::format("{:.7g}", static_cast<double>(row.launches) / calls),
                        rate_text(row.flops, row.seconds), rate_text(row.bytes, row.seconds),
                        row.name, width, lines_text(row.places));
  }
  return text + fmt::format("{:44}the interpreter\n{:44}a profiled call, the mean of {}",
                            cost_text(interpreter_seconds(profile)), cost_text(profile.seconds),
                            profile.calls);
}

std::string profile_json(const Profile& profile) {
  const auto calls = static_cast<double>(profile.calls);
  std::vector<std::string> rows;
  for (const Profile::Row& row : profile.rows) rows.push_back(row_json(row, profile));
  return fmt::format(
      R"({{"calls": {}, "mean_ms": {:.6g}, "interpreter_ms": {:.6g}, "rows": [{}]}})",
      profile.calls, profile.seconds * 1000 / calls, interpreter_seconds(profile) * 1000 / calls,
      fmt::join(rows, ", "));
}

void write_trace(const std::string& path, const Profiler& profiler) {
  write_file(path, profiler.trace());
}

void write_perf_map(const Profiler& profiler) {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  // Anyone can guess this name, so no link there is followed: a rename replaces it.
  std::string folder = path + "-XXXXXX";
  const auto check = [&](bool is_done) {
    if (is_done) return;
    throw Error(Error::Kind::Program, "",
                fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  };
  const std::string text = profiler.perf_map();
  check(mkdtemp(folder.data()) != nullptr);
  const auto remove = [](const std::string* own) { std::filesystem::remove_all(*own); };
  const std::unique_ptr<std::string, decltype(remove)> scope(&folder, remove);
  write_file(folder + "/map", text);
  check(std::rename((folder + "/map").c_str(), path.c_str()) == 0);
}

}  // namespace braze::tools
