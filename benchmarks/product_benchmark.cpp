// Float32 matrix products on all cores, as a share of what the cores' multiply-adds can do. The
// two take turns, since a shared machine's speed changes from second to second.
#include <benchmark/benchmark.h>
#include <sched.h>

#include <Eigen/Core>
#include <functional>
#include <numeric>
#include <thread>
#include <utility>

#include "benchmarks/programs.h"

namespace braze::benchmarks {
namespace {

std::vector<int> allowed_cpus() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

const std::vector<int> kCpus = allowed_cpus();
const int kThreads = static_cast<int>(kCpus.size());

/// Each on its own CPU, where the system might not move a new thread in time.
void on_all_threads(const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&work, thread] {
      cpu_set_t own;
      CPU_ZERO(&own);
      CPU_SET(kCpus[thread], &own);
      sched_setaffinity(0, sizeof own, &own);
      work(thread);
    });
  }
}

using Vector = Eigen::internal::packet_traits<float>::type;

/// Independent chains, enough to hide the latency, that touch no memory.
template <class... Sums>
float multiply_and_add(int steps, Vector factor, Sums... sums) {
  for (int step = 0; step < steps; ++step)
    ((sums = Eigen::internal::pmadd(sums, factor, factor)), ...);
  return (Eigen::internal::predux(sums) + ...);
}

double flops_of_one_thread() {
  constexpr int kSteps = 300'000;
  constexpr int kChains = 12;
  const auto chains = []<int... kStarts>(std::integer_sequence<int, kStarts...>) {
    using Eigen::internal::pset1;
    const volatile float factor = 0.5F;
    benchmark::DoNotOptimize(
        multiply_and_add(kSteps, pset1<Vector>(float{factor}), pset1<Vector>(kStarts)...));
  };
  const double seconds = seconds_of([&] { chains(std::make_integer_sequence<int, kChains>()); });
  return 2.0 * kSteps * kChains * sizeof(Vector) / sizeof(float) / seconds;
}

double peak_flops() {
  std::vector<double> rates(kThreads);
  on_all_threads([&](int thread) {
    // The first bouts overlap the start of the others, and the spinning of Braze's workers.
    rates[thread] = median_of({flops_of_one_thread(), flops_of_one_thread(), flops_of_one_thread(),
                               flops_of_one_thread(), flops_of_one_thread()});
  });
  return std::accumulate(rates.begin(), rates.end(), 0.0);
}

void time_product(benchmark::State& state, const std::function<void()>& multiply) {
  constexpr int kCallsOfTurn = 7;
  const auto flops = static_cast<double>(2 * state.range(0) * state.range(1) * state.range(2));
  std::vector<double> rates;
  std::vector<double> peaks;
  multiply();
  for ([[maybe_unused]] auto _ : state) {
    std::vector<double> times(kCallsOfTurn);
    std::ranges::generate(times, [&] { return seconds_of(multiply); });
    state.SetIterationTime(median_of(times));
    rates.push_back(flops / median_of(times));
    peaks.push_back(peak_flops());
  }
  state.counters["flops"] = median_of(rates);
  state.counters["peak"] = median_of(peaks);
  state.counters["share"] = median_of(rates) / median_of(peaks);
}

void by_a_weight(benchmark::State& state) {
  const std::string sizes = std::to_string(state.range(1)) + ", " + std::to_string(state.range(2));
  const Model model = compile("nn.Linear(" + sizes + ", bias=False)", kThreads);
  const Arguments arguments{{random_floats({state.range(0), state.range(1)})}};
  time_product(state, [&] { model.call(arguments); });
}

void by_an_argument(benchmark::State& state) {
  const Model model = compile("lambda a, b: a @ b", kThreads);
  const Arguments arguments{{random_floats({state.range(0), state.range(1)}),
                             random_floats({state.range(1), state.range(2)})}};
  time_product(state, [&] { model.call(arguments); });
}

void in_eigen(benchmark::State& state) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(state.range(0), state.range(1));
  const Eigen::MatrixXf b = Eigen::MatrixXf::Random(state.range(1), state.range(2));
  Eigen::MatrixXf result(a.rows(), b.cols());
  time_product(state, [&] {
    on_all_threads([&](int thread) {
      const Eigen::Index first = b.cols() * thread / kThreads;
      const Eigen::Index count = b.cols() * (thread + 1) / kThreads - first;
      result.middleCols(first, count).noalias() = a * b.middleCols(first, count);
    });
  });
}

void of_three_sizes(benchmark::internal::Benchmark* product) {
  product->Args({128, 768, 3072})->Args({1024, 1024, 1024})->Args({127, 769, 3071});
  product->UseManualTime()->Iterations(25)->Unit(benchmark::kMillisecond);
}
BENCHMARK(by_a_weight)->Apply(of_three_sizes);
BENCHMARK(by_an_argument)->Apply(of_three_sizes);
BENCHMARK(in_eigen)->Apply(of_three_sizes);

}  // namespace
}  // namespace braze::benchmarks
