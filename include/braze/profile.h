#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "braze/model.h"

namespace braze {

/// Where the time of some calls went. Every figure is a sum over all of them.
struct Profile {
  /// A kernel, or a routine of the runtime, as launched from one place in the source.
  struct Row {
    std::string name;  ///< For a kernel, the operations fused into it.
    bool is_routine = false;
    std::vector<Place> places;  ///< The innermost line of the user's source, then its callers.
    std::int64_t launches = 0;
    double seconds = 0;
    // What the kernel's formula asks for; 0 for a routine.
    double flops = 0;
    double bytes = 0;  ///< An element counts once a launch if it is read, and once if written.
  };

  std::int64_t calls = 0;
  double seconds = 0;     ///< What the rows leave of this is the interpreter's.
  std::vector<Row> rows;  ///< The slowest first.
};

/// An instance of a model, for one thread at a time, whose calls are timed launch by launch. It
/// shares the model's kernels, and slows no other instance. Only the CPU is supported.
class Profiler {
 public:
  explicit Profiler(const Model& model);
  Profiler(Profiler&&) noexcept;
  Profiler& operator=(Profiler&&) noexcept;
  ~Profiler();

  /// As `Instance`'s.
  Value call(const Arguments& arguments);
  Value call(std::string_view method, const Arguments& arguments);
  /// Forgets the calls so far, such as a first one that compiled. The state stays.
  void clear();

  [[nodiscard]] Profile profile() const;
  /// The last call, up to its millionth launch, as JSON in Chrome's trace event format.
  [[nodiscard]] std::string trace() const;
  /// Lines for /tmp/perf-PID.map, from which `perf` learns the names of these calls' kernels.
  [[nodiscard]] std::string perf_map() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Whether some call of the model is compiling just now. It never waits.
bool is_compiling(const Model& model);

}  // namespace braze
