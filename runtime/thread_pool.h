#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>

namespace braze::runtime {

/// Runs the parts of one task at once. The caller works too, and the workers start when they are
/// first needed, also in the child of a `fork`. Between tasks they spin for a while, and then
/// sleep.
class ThreadPool {
 public:
  using Task = void (*)(const void* data, std::int64_t part, std::int64_t parts);

  /// `threads` counts the caller.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// How many CPUs the process may use, by its affinity and its control group's quota.
  static int available_cpus();

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls `task`, which does not throw, for each part, and returns when all are done. A thread
  /// runs its own stretch of the parts, so that its cache serves it from task to task, and then
  /// takes from the ends of the others'. The more scalar operations `work` counts, the more parts
  /// there are: for 0, one a thread. While the pool serves another caller, this one does all the
  /// work as a single part.
  void run(Task task, const void* data, std::int64_t work = 0);

  template <class Function>
  void run(const Function& function, std::int64_t work = 0) {
    run([](const void* data, std::int64_t part,
           std::int64_t parts) { (*static_cast<const Function*>(data))(part, parts); },
        &function, work);
  }

  /// Likewise for a function that may throw. The exception of the earliest part is passed on.
  template <class Function>
  void run_and_rethrow(const Function& function, std::int64_t work = 0) {
    std::mutex failing;
    std::exception_ptr error;
    std::int64_t failed_part = 0;
    const auto guarded = [&](std::int64_t part, std::int64_t parts) {
      try {
        function(part, parts);
      } catch (...) {
        const std::lock_guard lock(failing);
        if (error && failed_part < part) return;
        error = std::current_exception();
        failed_part = part;
      }
    };
    run(guarded, work);
    if (error) std::rethrow_exception(error);
  }

 private:
  class Crew;

  void forget_forked_crew();

  const int threads_;
  std::unique_ptr<Crew> crew_;
  /// The generation of the process in which the crew started, and in which a caller has it now.
  std::uint32_t crew_generation_ = 0;
  std::atomic<std::uint32_t> busy_generation_ = 0;
};

}  // namespace braze::runtime
