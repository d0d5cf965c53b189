#include "runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

namespace braze::runtime {
namespace {

/// Longer than the gaps between the launches of a call, and between calls in a loop.
constexpr std::chrono::microseconds kSpinTime(500);
/// A waiting thread offers its CPU this often, in case the one it waits for needs it.
constexpr int kSpinsPerYield = 256;
/// A part should last a few microseconds, beside which taking it costs nothing.
constexpr std::int64_t kLeastPartWork = 1 << 18;
constexpr std::int64_t kMostPartsOfThread = 32;
/// Looking at another thread's share is a cache miss.
constexpr int kHelpedNeighbours = 4;
constexpr std::size_t kCacheLine = 64;
/// Kernels need much of it, whatever the limits of the process say.
constexpr std::size_t kWorkerStack = 8 << 20;

/// One more in the child of a fork, which has none of its parent's threads.
constinit std::uint32_t generation = 1;
[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { ++generation; });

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

/// If the other CPUs are busy at all, the system may wake a worker on the CPU of its caller, and
/// leave the two to take turns there for seconds.
void move_off(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || sched_getcpu() != cpu || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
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

/// The workers, and what they share with the caller. Each task is a round.
class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : threads_(threads), shares_(threads) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kWorkerStack);
    const auto start = [](void* crew) -> void* {
      return static_cast<Crew*>(crew)->work(), nullptr;
    };
    // If the system has no more threads to give, the others take the parts left over.
    pthread_t worker{};
    workers_.reserve(threads);
    while (std::ssize(workers_) + 1 < threads &&
           pthread_create(&worker, &attributes, start, this) == 0) {
      workers_.push_back(worker);
    }
    pthread_attr_destroy(&attributes);
  }

  ~Crew() {
    stopping_ = true;
    ++round_;
    round_.notify_all();
    for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
  }

  void run(Task task, const void* data, std::uint16_t parts_each) {
    task_ = task;
    data_ = data;
    parts_each_.store(parts_each, std::memory_order_relaxed);
    callers_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
    const std::uint32_t round = ++round_;
    if (sleepers_ > 0) round_.notify_all();

    due_ += threads_ * parts_each - drain(0, round, End::Front);
    const auto is_done = [&] { return finished_.load(std::memory_order_acquire) == due_; };
    // A worker may be slow, or asleep, or have no CPU.
    for (int thread = threads_ - 1; thread > 0 && !is_done(); --thread) {
      due_ -= drain(thread, round, End::Back);
    }
    while (!spin_until(is_done)) continue;
  }

 private:
  enum class End : std::uint8_t { Front, Back };

  /// What is left of a thread's parts. That of the round before stands for all of this round's.
  struct alignas(8) Stretch {
    std::uint32_t round = 0;
    std::uint16_t front = 0;
    std::uint16_t back = 0;
  };

  struct alignas(kCacheLine) Share {
    std::atomic<Stretch> left;
  };

  void work() {
    const int thread = ++started_;
    for (std::uint32_t round = await_round_after(0); !stopping_; round = await_round_after(round)) {
      const bool may_help = parts_each_.load(std::memory_order_relaxed) > 1;
      std::uint32_t count = drain(thread, round, End::Front);
      for (int step = 1; may_help && step < threads_ && step <= kHelpedNeighbours; ++step) {
        count += drain((thread + threads_ - step) % threads_, round, End::Back);
      }
      if (count > 0) finished_.fetch_add(count, std::memory_order_release);
    }
  }

  std::uint32_t await_round_after(std::uint32_t round) {
    const auto has_begun = [&] { return round_.load(std::memory_order_relaxed) != round; };
    if (spin_until(has_begun)) return round_;
    move_off(callers_cpu_.load(std::memory_order_relaxed));
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < deadline) {
      if (spin_until(has_begun)) return round_;
    }
    ++sleepers_;
    round_.wait(round);
    --sleepers_;
    move_off(callers_cpu_.load(std::memory_order_relaxed));
    return round_;
  }

  /// Runs parts of a thread's share until none is left, and counts them. Every share is emptied in
  /// every round, so a worker that is late for one takes nothing. The round cannot end, nor its
  /// task change, before a part that is taken has been counted.
  std::uint32_t drain(int thread, std::uint32_t round, End end) {
    std::atomic<Stretch>& share = shares_[thread].left;
    std::uint32_t count = 0;
    for (Stretch seen = share.load();;) {
      const std::uint16_t parts_each = parts_each_.load(std::memory_order_relaxed);
      Stretch left = seen.round == round - 1 ? Stretch{round, 0, parts_each} : seen;
      if (left.round != round || left.front == left.back) return count;
      const int part = end == End::Front ? left.front++ : --left.back;
      if (!share.compare_exchange_weak(seen, left)) continue;
      task_(data_, thread * parts_each + part, std::int64_t{threads_} * parts_each);
      ++count;
      seen = left;
    }
  }

  const int threads_;
  std::vector<Share> shares_;
  std::vector<pthread_t> workers_;
  std::atomic<int> started_ = 0;

  // What a worker reads when a round starts shares one cache line.
  alignas(kCacheLine) std::atomic<std::uint32_t> round_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::uint16_t> parts_each_ = 1;
  std::atomic<int> callers_cpu_ = -1;
  Task task_ = nullptr;
  const void* data_ = nullptr;

  /// The parts that workers have run, ever, and that the caller has left to them.
  alignas(kCacheLine) std::atomic<std::uint32_t> finished_ = 0;
  alignas(kCacheLine) std::uint32_t due_ = 0;
};

ThreadPool::ThreadPool(int threads) : threads_(std::max(threads, 1)) {}

ThreadPool::~ThreadPool() { forget_forked_crew(); }

/// Threads that stayed in the parent cannot be joined.
void ThreadPool::forget_forked_crew() {
  if (crew_generation_ == generation) return;
  std::ignore = crew_.release();
  crew_generation_ = generation;
}

void ThreadPool::run(Task task, const void* data, std::int64_t work) {
  if (threads_ == 1 || busy_generation_.exchange(generation) == generation) return task(data, 0, 1);
  forget_forked_crew();
  if (!crew_) crew_ = std::make_unique<Crew>(threads_);
  const auto parts_each =
      std::clamp<std::int64_t>(work / (threads_ * kLeastPartWork), 1, kMostPartsOfThread);
  crew_->run(task, data, static_cast<std::uint16_t>(parts_each));
  busy_generation_.store(0, std::memory_order_release);
}

}  // namespace braze::runtime
