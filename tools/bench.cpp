#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tools/arguments.h"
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

std::string duration_text(double ms) {
  if (ms < 1) return fmt::format("{:.4g} µs", ms * 1000);
  return ms < 1000 ? fmt::format("{:.4g} ms", ms) : fmt::format("{:.4g} s", ms / 1000);
}

std::string as_text(const Figures& figures, const Statistics& statistics) {
  return fmt::format(
      "first call  {}, parsing and compiling included\n"
      "median      {} over {} calls\n"
      "fastest     {}\n"
      "kernels     {} launched in a call, {} compiled",
      duration_text(figures.first_call_ms), duration_text(figures.median_ms), figures.calls,
      duration_text(figures.min_ms), statistics.launched, statistics.compiled);
}

std::string as_json(const Figures& figures, const Statistics& statistics) {
  return fmt::format(R"({{"first_call_ms": {:.6g}, "median_ms": {:.6g}, "min_ms": {:.6g}, )"
                     R"("calls": {}, "kernels": {}, "compiled": {}}})",
                     figures.first_call_ms, figures.median_ms, figures.min_ms, figures.calls,
                     statistics.launched, statistics.compiled);
}

}  // namespace

Status bench(const Command& command) {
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
  program.print_lines((command.json ? as_json : as_text)(figures, program.statistics()));
  return Status::Done;
}

}  // namespace braze::tools
