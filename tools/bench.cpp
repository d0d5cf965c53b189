#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "braze/profile.h"
#include "tools/arguments.h"
#include "tools/profile_report.h"
#include "tools/program.h"
#include "tools/snapshot.h"
#include "tools/verbs.h"

namespace braze::tools {
namespace {

/// Reading the clock twice takes about 50 ns, a quarter of a percent of this.
constexpr double kShortestSampleMs = 0.02;
constexpr double kWarmUpShare = 0.1;
constexpr std::size_t kFewestSamples = 3;

class Stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Figures {
  double first_call_ms = 0;
  double median_ms = 0;
  double min_ms = 0;
  std::int64_t calls = 0;
  std::optional<Profile> profile;
};

/// Times calls that all get the same arguments, though the program may change them.
class Sampler {
 public:
  /// `used` is a deep copy of `original` that the first call has had.
  Sampler(Program& program, Device device, Arguments original, Arguments used)
      : program_(program),
        device_(device),
        original_(std::move(original)),
        arguments_(std::move(used)) {}

  /// Also finds how many calls make a sample.
  void warm_up(double milliseconds) {
    must_restore_ = !is_unchanged(arguments_, original_);
    const Stopwatch watch;
    do {
      const double sample_ms = sample() * static_cast<double>(batch_);
      if (!must_restore_ && sample_ms < kShortestSampleMs) batch_ *= 2;
    } while (watch.milliseconds() < milliseconds);
    // A module with state may leave its arguments alone at first.
    must_restore_ |= !is_unchanged(arguments_, original_);
    if (must_restore_) batch_ = 1;
  }

  Figures measure(double milliseconds) {
    std::vector<double> samples;
    const Stopwatch watch;
    while (samples.size() < kFewestSamples || watch.milliseconds() < milliseconds) {
      samples.push_back(sample());
    }
    std::sort(samples.begin(), samples.end());
    return {.median_ms = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2,
            .min_ms = samples.front(),
            .calls = batch_ * std::ssize(samples)};
  }

  /// Makes the same call through `profiler` instead, at least once.
  void run(Profiler& profiler, double milliseconds) {
    const Stopwatch watch;
    do {
      if (must_restore_) arguments_ = deep_copy(original_, device_);
      profiler.call(arguments_);
    } while (watch.milliseconds() < milliseconds);
  }

 private:
  /// The mean time of one call in a batch.
  double sample() {
    if (must_restore_) arguments_ = deep_copy(original_, device_);
    const std::function<void()> call = program_.caller_with(arguments_);
    const Stopwatch watch;
    for (std::int64_t i = 0; i < batch_; ++i) call();
    return watch.milliseconds() / static_cast<double>(batch_);
  }

  Program& program_;
  Device device_;
  Arguments original_;
  Arguments arguments_;
  bool must_restore_ = false;
  std::int64_t batch_ = 1;
};

std::string as_text(const Figures& figures, const Statistics& statistics) {
  return fmt::format(
      "first call  {}, parsing and compiling included\n"
      "median      {} over {} calls\n"
      "fastest     {}\n"
      "kernels     {} launched in a call, {} compiled{}",
      duration_text(figures.first_call_ms), duration_text(figures.median_ms), figures.calls,
      duration_text(figures.min_ms), statistics.launched, statistics.compiled,
      figures.profile ? "\n\n" + profile_table(*figures.profile) : "");
}

std::string as_json(const Figures& figures, const Statistics& statistics) {
  return fmt::format(R"({{"first_call_ms": {:.6g}, "median_ms": {:.6g}, "min_ms": {:.6g}, )"
                     R"("calls": {}, "kernels": {}, "compiled": {}{}}})",
                     figures.first_call_ms, figures.median_ms, figures.min_ms, figures.calls,
                     statistics.launched, statistics.compiled,
                     figures.profile ? R"(, "profile": )" + profile_json(*figures.profile) : "");
}

/// The first of the options that need a `Profiler`, if any is given.
std::optional<std::string> profiling_option(const Command& command) {
  if (command.profile) return "--profile";
  if (command.trace) return "--trace";
  if (command.perf_map) return "--perf-map";
  return std::nullopt;
}

std::optional<Profile> profile(const Command& command, const Model& model, Sampler& sampler) {
  Profiler profiler(model);
  sampler.run(profiler, command.seconds * 1000 * kWarmUpShare);
  profiler.clear();
  sampler.run(profiler, command.profile ? command.seconds * 1000 : 0);
  if (command.trace) write_trace(*command.trace, profiler);
  if (command.perf_map) write_perf_map(profiler);
  return command.profile ? std::optional(profiler.profile()) : std::nullopt;
}

}  // namespace

Status bench(const Command& command) {
  const std::optional<std::string> profiling = profiling_option(command);
  if (profiling && names_library(command.program)) refuse(*profiling + " of a compiled library");
  if (profiling && command.device != Device::Cpu) refuse(*profiling + " on a GPU");

  const Arguments original = read_arguments(command);
  // A library takes tensors in the host's memory.
  const Device device = names_library(command.program) ? Device::Cpu : command.device;
  const Arguments copy = deep_copy(original, device);

  const Stopwatch watch;
  Program program(command);
  const Arguments arguments = bind_arguments(copy, program.parameters());
  program.call(arguments);
  const double first_call_ms = watch.milliseconds();

  program.mute();
  Sampler sampler(program, device, bind_arguments(original, program.parameters()), arguments);
  sampler.warm_up(command.seconds * 1000 * kWarmUpShare);
  Figures figures = sampler.measure(command.seconds * 1000);
  figures.first_call_ms = first_call_ms;
  const Statistics statistics = program.statistics();
  if (profiling) figures.profile = profile(command, program.model(), sampler);
  program.print_lines((command.json ? as_json : as_text)(figures, statistics));
  return Status::Done;
}

}  // namespace braze::tools
