#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "api/profile/kernel_cost.h"
#include "api/profile/perf_map.h"
#include "api/profile/recorder.h"
#include "braze/io.h"
#include "braze/profile.h"
#include "runtime/fail.h"

namespace braze {
namespace {

using api::Recorder;

double seconds_in(Recorder::Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

std::uintptr_t address_of(const Recorder::Site& site) {
  return reinterpret_cast<std::uintptr_t>(site.code.entry);
}

/// "model.py:3 < model.py:14"
std::string text_of(std::span<const Place> places) {
  std::string text;
  for (const Place& place : places) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : " < ", place.file, place.line);
  }
  return text;
}

void add(const Recorder::Site& site, Profile::Row& row) {
  row.seconds += seconds_in(site.time);
  for (const auto& [sizes, launches] : site.launches) {
    row.launches += launches;
    if (!site.kernel) continue;
    const api::KernelCost cost = api::cost_of_launch(*site.kernel, sizes);
    row.flops += cost.flops * double(launches);
    row.bytes += cost.bytes * double(launches);
  }
}

std::string trace_event(const std::string& name, std::string_view category,
                        const Recorder::Event& event, const std::string& source) {
  return fmt::format(R"({{"name": {}, "cat": "{}", "ph": "X", "ts": {:.3f}, "dur": {:.3f}, )"
                     R"("pid": 1, "tid": 1, "args": {{"source": {}}}}})",
                     to_json(name), category, seconds_in(event.start) * 1e6,
                     seconds_in(event.length) * 1e6, to_json(source));
}

}  // namespace

class Profiler::Impl {
 public:
  explicit Impl(const Model& owner) : model(owner) {}

  Model model;
  Recorder recorder{api::engine_of(model)};
};

Profiler::Profiler(const Model& model) : impl_(std::make_unique<Impl>(model)) {
  if (api::engine_of(model).gpu_kernels() != nullptr) unsupported("profiling on a GPU");
}

Profiler::Profiler(Profiler&&) noexcept = default;
Profiler& Profiler::operator=(Profiler&&) noexcept = default;
Profiler::~Profiler() = default;

Value Profiler::call(const Arguments& arguments) { return call("", arguments); }

Value Profiler::call(std::string_view method, const Arguments& arguments) {
  return impl_->recorder.call(method, arguments);
}

void Profiler::clear() { impl_->recorder.clear(); }

Profile Profiler::profile() const {
  const Recorder& recorder = impl_->recorder;
  Profile profile{recorder.calls(), seconds_in(recorder.time())};
  // Layers that are alike share their code and their lines, and so a row.
  std::map<std::tuple<std::string, std::uintptr_t, std::string>, std::size_t> positions;
  for (const Recorder::Site& site : recorder.sites()) {
    if (site.launches.empty()) continue;
    const auto [found, is_new] = positions.try_emplace(
        {site.name, address_of(site), text_of(site.places)}, profile.rows.size());
    if (is_new) profile.rows.push_back({site.name, !site.kernel, site.places});
    add(site, profile.rows[found->second]);
  }
  std::ranges::stable_sort(profile.rows, std::greater(), &Profile::Row::seconds);
  return profile;
}

std::string Profiler::trace() const {
  const Recorder& recorder = impl_->recorder;
  std::string text = "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n";
  text += trace_event("call", "interpreter", {.length = recorder.last_time()}, "");
  for (const Recorder::Event& event : recorder.events()) {
    const Recorder::Site& site = *event.site;
    text += ",\n";
    text += trace_event(site.name, site.kernel ? "kernel" : "routine", event, text_of(site.places));
  }
  return text + "\n]}\n";
}

std::string Profiler::perf_map() const {
  std::map<std::uintptr_t, std::string> functions;
  for (const Recorder::Site& site : impl_->recorder.sites()) {
    // With a closure it is the evaluator, which `perf` knows by itself.
    if (!site.kernel || site.code.closure != nullptr) continue;
    const std::string line = text_of(std::span(site.places).first(site.places.empty() ? 0 : 1));
    functions.try_emplace(address_of(site), fmt::format("{} {}", site.name, line));
  }
  return api::perf_map_of(functions);
}

bool is_compiling(const Model& model) { return api::engine_of(model).is_compiling(); }

}  // namespace braze
