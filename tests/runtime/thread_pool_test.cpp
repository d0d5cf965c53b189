#include "runtime/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>

namespace braze::runtime {
namespace {

void expect_each_element_once_a_round(ThreadPool& pool, int rounds) {
  std::vector<int> counts(24);
  for (int round = 0; round < rounds; ++round) {
    pool.run([&](std::int64_t part, std::int64_t parts) {
      for (std::size_t i = part; i < counts.size(); i += parts) ++counts[i];
    });
  }
  EXPECT_EQ(counts, std::vector<int>(counts.size(), rounds));
}

TEST(ThreadPool, RunsEachPartOnce) {
  for (const int threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    expect_each_element_once_a_round(pool, 5000);
  }
}

TEST(ThreadPool, WakesItsWorkersToRunPartsAtOnce) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> begun = 0;
    pool.run([&](std::int64_t, std::int64_t parts) {
      for (++begun; begun < parts;) std::this_thread::yield();
    });
    EXPECT_EQ(begun, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPool, ServesSeveralCallers) {
  ThreadPool pool(3);
  const std::jthread other([&] { expect_each_element_once_a_round(pool, 5000); });
  expect_each_element_once_a_round(pool, 5000);
}

}  // namespace
}  // namespace braze::runtime
