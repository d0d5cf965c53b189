#include "runtime/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

namespace braze::runtime {
namespace {

void expect_each_element_once_a_round(ThreadPool& pool, int rounds) {
  std::vector<int> counts(24);
  for (int round = 0; round < rounds; ++round) {
    pool.run(
        [&](std::int64_t part, std::int64_t parts) {
          for (std::size_t i = part; i < counts.size(); i += parts) ++counts[i];
        },
        std::int64_t{round % 5} << 20);
  }
  EXPECT_EQ(counts, std::vector<int>(counts.size(), rounds));
}

TEST(ThreadPool, RunsEachPartOnce) {
  for (const int threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    expect_each_element_once_a_round(pool, 5000);
  }
}

/// Returns only if each part has a thread.
int parts_run_at_once(ThreadPool& pool) {
  std::atomic<int> begun = 0;
  pool.run([&](std::int64_t, std::int64_t parts) {
    for (++begun; begun < parts;) std::this_thread::yield();
  });
  return begun;
}

TEST(ThreadPool, WakesItsWorkersToRunPartsAtOnce) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(parts_run_at_once(pool), 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPool, TakesThePartsOfAThreadThatIsHeldUp) {
  ThreadPool pool(2);
  std::atomic<std::int64_t> others = 0;
  pool.run(
      [&](std::int64_t part, std::int64_t parts) {
        if (part != 0) ++others;
        while (part == 0 && others < parts - 1) std::this_thread::yield();
      },
      std::int64_t{1} << 30);
  EXPECT_GT(others, 2);
}

TEST(ThreadPool, StartsNewWorkersAfterAFork) {
  auto pool = std::make_unique<ThreadPool>(3);
  ASSERT_EQ(parts_run_at_once(*pool), 3);
  EXPECT_EXIT(
      {
        const int parts = parts_run_at_once(*pool);
        pool.reset();
        _exit(parts);
      },
      testing::ExitedWithCode(3), "");
}

TEST(ThreadPool, ServesSeveralCallers) {
  ThreadPool pool(3);
  const std::jthread other([&] { expect_each_element_once_a_round(pool, 5000); });
  expect_each_element_once_a_round(pool, 5000);
}

}  // namespace
}  // namespace braze::runtime
