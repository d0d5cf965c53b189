#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace braze::runtime {

/// Runs the parts of one task at once. The caller works too, and the workers start when they are
/// first needed. Between tasks they spin for a while, and then sleep.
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

  /// Calls `task`, which does not throw, for one part a thread, and returns when all are done.
  /// While the pool serves another caller, this one does all the work as a single part.
  void run(Task task, const void* data);

  template <class Function>
  void run(const Function& function) {
    run([](const void* data, std::int64_t part,
           std::int64_t parts) { (*static_cast<const Function*>(data))(part, parts); },
        &function);
  }

 private:
  static constexpr std::size_t kCacheLine = 64;

  /// The last round in which someone took a part.
  struct alignas(kCacheLine) Claim {
    std::atomic<std::uint32_t> round = 0;
  };

  void start_workers();
  void work(int part);
  std::uint32_t await_round_after(std::uint32_t round);
  /// Runs `part` unless someone else has taken it.
  void try_part(int part, std::uint32_t round);

  const int threads_;
  std::unique_ptr<Claim[]> claims_;
  std::vector<std::thread> workers_;
  alignas(kCacheLine) std::atomic<bool> busy_ = false;

  // What a worker reads when a round starts shares one cache line.
  alignas(kCacheLine) std::atomic<std::uint32_t> round_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  Task task_ = nullptr;
  const void* data_ = nullptr;

  alignas(kCacheLine) std::atomic<std::uint32_t> finished_ = 0;  ///< Parts but the first, ever.
};

}  // namespace braze::runtime
