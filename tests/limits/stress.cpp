// stress SECONDS: many threads on one model, many calls, and many processes on one cache. At 60
// seconds for each of the first and the last, there are a million calls.

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

#include "braze/model.h"

namespace braze {
namespace {

using Clock = std::chrono::steady_clock;
constexpr int kWorkers = 8;
constexpr int kColumns = 24;

/// Its numbers are small ints, so its result is exact.
Model model_of(int factor, Options options = {}) {
  constexpr const char* kSource = R"(
import torch
weight = torch.ones(24, 24)
def model(x, trips: int):
    rows = []
    for i in range(trips):
        rows.append((x @ weight).sum(1) * {} + i)
    return {{"total": torch.stack(rows).sum(0), "name": f"{{trips}} trips"}}
)";
  return Model::from_source(fmt::format(fmt::runtime(kSource), factor), "stress.py",
                            std::move(options));
}

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

template <class Callee>
void call_and_check(Callee& callee, int factor, std::int64_t rows, std::int64_t trips) {
  const Tensor x = Tensor::empty(DType::Float32, {rows, kColumns});
  for (std::int64_t i = 0; i < x.numel(); ++i) x.data<float>()[i] = i / kColumns % 5;
  const Value result = callee.call({{x, trips}});
  const std::vector<double> total = result.as_dict().find("total")->as_tensor().to_doubles();
  require(std::ssize(total) == rows, "a result has its size");
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto right = trips * (row % 5) * kColumns * kColumns * factor + trips * (trips - 1) / 2;
    require(total[row] == static_cast<double>(right), "a result is right");
  }
}

/// Half of them have an instance, which they reset at times. All start before anything is compiled.
void share_a_model(Clock::time_point end) {
  const Model model = model_of(3, {.threads = 4});
  std::atomic<std::int64_t> calls = 0;
  std::array<std::thread, kWorkers> threads;
  for (int i = 0; i < kWorkers; ++i) {
    threads[i] = std::thread([&, i] {
      std::minstd_rand random(i + 1);
      Instance instance(model);
      for (int count = 0; count < 20 || Clock::now() < end; ++count, ++calls) {
        const auto rows = static_cast<std::int64_t>(random() % (2 << random() % 10));
        const auto trips = static_cast<std::int64_t>(1 + random() % 4);
        i % 2 == 0 ? call_and_check(model, 3, rows, trips)
                   : call_and_check(instance, 3, rows, trips);
        if (count % 1000 == 10) instance.reset();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  fmt::print("{} threads made {} calls\n", kWorkers, calls.load());
}

long resident_bytes() {
  long pages = 0;
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  require(file != nullptr && std::fscanf(file, "%*s %ld", &pages) == 1, "memory can be measured");
  std::fclose(file);
  return pages * getpagesize();
}

/// One call in a hundred raises.
void keep_memory_flat(std::int64_t calls) {
  const Model model = model_of(2, {.threads = 1});
  const auto make = [&](std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      const bool raises = i % 100 == 99;
      try {
        call_and_check(model, 2, i % 37, raises ? 0 : 1 + i % 3);
      } catch (const Error&) {
        require(raises, "only an empty stack is an error");
      }
    }
  };
  make(5000);
  const long before = resident_bytes();
  make(calls);
  const long growth = resident_bytes() - before;
  fmt::print("{} calls grew memory by {} KiB\n", calls, growth >> 10);
  // A sanitizer keeps what is freed, and looks for leaks by itself.
  require(growth < 256 << 10 || std::getenv("BRAZE_SANITIZER") != nullptr, "memory stays flat");
}

/// Neighbouring numbers have the same kernels. A limit on the size of files kills some in the
/// middle of an entry.
pid_t start_writer(int number, const std::filesystem::path& cache) {
  const pid_t child = fork();
  require(child >= 0, "a process starts");
  if (child > 0) return child;
  const rlim_t room = number % 2 == 0 ? 200 + number * 131 % 1000 : RLIM_INFINITY;
  const rlimit none{0, 0};
  const rlimit size{room, room};
  setrlimit(RLIMIT_CORE, &none);
  setrlimit(RLIMIT_FSIZE, &size);
  std::signal(SIGXFSZ, SIG_DFL);
  const int factor = 2 + number / kWorkers % 200;
  const Model model = model_of(factor, {.threads = 1, .cache_folder = cache});
  call_and_check(model, factor, 3 + number / 4 % 2, 2);
  std::_Exit(0);
}

void share_a_cache(Clock::time_point end) {
  std::string cache = std::filesystem::temp_directory_path() / "braze-stress-XXXXXX";
  require(mkdtemp(cache.data()) != nullptr, "a folder is made");
  int started = 0;
  int killed = 0;
  while (started < kWorkers) start_writer(started++, cache);
  for (int status = 0; wait(&status) > 0;) {
    const bool is_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ;
    require(status == 0 || is_killed, "a process that is not killed succeeds");
    killed += is_killed ? 1 : 0;
    if (Clock::now() < end) start_writer(started++, cache);
  }
  for (const bool is_warm : {false, true}) {
    const Model model = model_of(2, {.threads = 1, .cache_folder = cache});
    call_and_check(model, 2, 3, 2);
    require(!is_warm || model.statistics().compiled == 0, "the cache still serves");
  }
  std::filesystem::remove_all(cache);
  fmt::print("{} processes shared a cache, of which {} were killed as they wrote\n", started,
             killed);
  require(killed > 0, "some are killed");
}

}  // namespace
}  // namespace braze

int main(int argc, char** argv) {
  braze::require(argc == 2, "the argument is a number of seconds");
  const double seconds = std::stod(argv[1]);
  const std::chrono::milliseconds time(static_cast<std::int64_t>(seconds * 1000));
  // First, while this process has no other thread.
  braze::share_a_cache(braze::Clock::now() + time);
  braze::share_a_model(braze::Clock::now() + time);
  braze::keep_memory_flat(std::max<std::int64_t>(time.count() * 1000 / 60, 30'000));
}
