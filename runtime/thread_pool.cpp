#include "runtime/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <optional>
#include <system_error>

namespace braze::runtime {
namespace {

/// Longer than the gaps between the launches of a call, and between calls in a loop.
constexpr std::chrono::microseconds kSpinTime(500);
/// A waiting thread offers its CPU this often, in case the one it waits for needs it.
constexpr int kSpinsPerYield = 256;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Whether `condition` came true within one bout of spinning.
template <class Condition>
bool spin_until(Condition condition) {
  for (int i = 0; i < kSpinsPerYield; ++i) {
    if (condition()) return true;
    relax();
  }
  std::this_thread::yield();
  return false;
}

/// The positive numbers at the start of a file, up to two.
std::vector<double> numbers_in(const char* path) {
  std::vector<double> numbers;
  if (std::FILE* file = std::fopen(path, "r")) {
    for (double number = 0;
         numbers.size() < 2 && std::fscanf(file, "%lf", &number) == 1 && number > 0;) {
      numbers.push_back(number);
    }
    std::fclose(file);
  }
  return numbers;
}

/// In CPUs, by version 2 or version 1 of control groups.
std::optional<double> cpu_quota() {
  const std::vector<double> limit = numbers_in("/sys/fs/cgroup/cpu.max");
  if (limit.size() == 2) return limit[0] / limit[1];
  const std::vector<double> quota = numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  const std::vector<double> period = numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  if (quota.empty() || period.empty()) return std::nullopt;
  return quota[0] / period[0];
}

}  // namespace

int ThreadPool::available_cpus() {
  cpu_set_t allowed;
  double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : std::thread::hardware_concurrency();
  cpus = std::min(cpus, cpu_quota().value_or(cpus));
  return std::max(1, static_cast<int>(std::ceil(cpus)));
}

ThreadPool::ThreadPool(int threads) : threads_(std::max(threads, 1)) {}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(Task task, const void* data) {
  if (threads_ == 1 || busy_.exchange(true, std::memory_order_acquire)) return task(data, 0, 1);
  if (!claims_) start_workers();
  task_ = task;
  data_ = data;
  const std::uint32_t round = ++round_;
  if (sleepers_ > 0) round_.notify_all();

  task(data, 0, threads_);
  const auto is_done = [&] {
    return finished_.load(std::memory_order_acquire) == round * (threads_ - 1);
  };
  // A worker that has not even begun by now is asleep or has no CPU.
  for (int part = threads_ - 1; part > 0 && !is_done(); --part) try_part(part, round);
  while (!spin_until(is_done)) continue;
  busy_.store(false, std::memory_order_release);
}

void ThreadPool::start_workers() {
  claims_ = std::make_unique<Claim[]>(threads_);
  try {
    for (int part = 1; part < threads_; ++part) {
      workers_.emplace_back(&ThreadPool::work, this, part);
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give, so the caller takes the parts left over.
  }
}

void ThreadPool::work(int part) {
  for (std::uint32_t round = await_round_after(0); !stopping_; round = await_round_after(round)) {
    try_part(part, round);
  }
}

std::uint32_t ThreadPool::await_round_after(std::uint32_t round) {
  const auto has_begun = [&] { return round_.load(std::memory_order_relaxed) != round; };
  if (spin_until(has_begun)) return round_;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < deadline) {
    if (spin_until(has_begun)) return round_;
  }
  ++sleepers_;
  round_.wait(round);
  --sleepers_;
  return round_;
}

void ThreadPool::try_part(int part, std::uint32_t round) {
  // Every part is taken in every round, so a worker that is late for one cannot succeed here. The
  // round cannot end, nor its task change, before a part that is taken has finished.
  std::uint32_t previous = round - 1;
  std::atomic<std::uint32_t>& claim = claims_[part].round;
  if (claim.load(std::memory_order_relaxed) != previous) return;
  if (!claim.compare_exchange_strong(previous, round)) return;
  task_(data_, part, threads_);
  finished_.fetch_add(1, std::memory_order_release);
}

}  // namespace braze::runtime
