#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/engine.h"
#include "runtime/accelerator.h"
#include "runtime/executor.h"

namespace braze::api {

/// Runs copies of an engine's programs, in which each launch and each call of a routine stands
/// between two marks that read the clock. A mark is a kernel to the interpreter, which therefore
/// knows nothing of profiles. It runs on the caller, so it times all parts of a launch as one.
class Recorder final : private runtime::Code {
 public:
  using Clock = std::chrono::steady_clock;

  /// One marked instruction, and what has been seen of it.
  struct Site {
    Recorder* recorder = nullptr;
    std::string name;
    std::vector<Place> places;
    std::shared_ptr<const ir::Kernel> kernel;  ///< Null for a routine.
    runtime::CompiledKernel code;
    Clock::duration time{};
    /// How often it ran, by the values of the kernel's size parameters.
    std::map<std::vector<std::int64_t>, std::int64_t> launches;
  };

  struct Event {
    const Site* site = nullptr;
    Clock::duration start{};  ///< Since the call's.
    Clock::duration length{};
  };

  explicit Recorder(Engine& engine);

  Value call(std::string_view method, const Arguments& arguments);
  void clear();

  [[nodiscard]] const std::deque<Site>& sites() const { return sites_; }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] Clock::duration time() const { return time_; }
  // Of the last call.
  [[nodiscard]] const std::vector<Event>& events() const { return events_; }
  [[nodiscard]] Clock::duration last_time() const { return last_time_; }

 private:
  const runtime::Method& method(std::string_view name) override { return engine_.method(name); }
  std::int64_t site_of(const runtime::Method& method, const runtime::Keywords& keywords) override {
    return engine_.site_of(method, keywords);
  }
  runtime::VariantPtr variant_for(std::int64_t site, std::span<const Value> arguments,
                                  bool is_nested) override;
  bool is_state(const Storage& constant) override { return engine_.is_state(constant); }
  std::unique_ptr<runtime::Accelerator> make_accelerator() override { return nullptr; }

  runtime::VariantPtr marked(const SourcedVariant& original);
  /// Null if the instruction is the interpreter's own work.
  Site* add_site(const SourcedVariant& variant, std::size_t position);
  /// With the lines that first led to the variant, which may itself hold none of the user's.
  std::vector<Place> completed(std::vector<Place> places, const runtime::Variant& variant);
  void end(Site& site, const runtime::Slot* arguments);

  Engine& engine_;
  std::deque<Site> sites_;
  std::map<std::int64_t, std::vector<Place>> dispatched_from_;  ///< By the site of a dispatch.
  runtime::State state_{engine_};
  std::unique_ptr<runtime::Executor> executor_;

  std::int64_t calls_ = 0;
  Clock::duration time_{};
  std::vector<Event> events_;
  Clock::duration last_time_{};

  Clock::time_point call_start_;
  Clock::time_point start_;
  std::vector<std::int64_t> sizes_;  ///< Saves allocations.
};

}  // namespace braze::api
