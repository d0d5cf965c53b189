// What other sizes cost, on all cores: each benchmark times two calls in turns, and gives the
// ratio.
#include <benchmark/benchmark.h>

#include <functional>

#include "benchmarks/programs.h"

namespace braze::benchmarks {
namespace {

Model minilm() { return Model::from_file(BRAZE_SOURCE_DIR "/examples/minilm.py"); }

Model resnet18() {
  return Model::from_file(BRAZE_SOURCE_DIR "/examples/resnet18.py", {.entry = "model.network"});
}

Arguments images(std::int64_t batch) { return {{random_floats({batch, 3, 224, 224})}}; }

Arguments tokens(std::int64_t batch, std::int64_t length) {
  Tensor ones = Tensor::empty(DType::Int64, {batch, length});
  std::fill_n(ones.data<std::int64_t>(), ones.numel(), 1);
  return {{ones, ones}};
}

void time_beside(benchmark::State& state, const std::function<void()>& call,
                 const std::function<void()>& baseline) {
  const auto warm_seconds = [](const std::function<void()>& work) {
    return work(), seconds_of(work);
  };
  std::vector<double> ratios;
  for ([[maybe_unused]] auto _ : state) {
    const double seconds = warm_seconds(call);
    state.SetIterationTime(seconds);
    ratios.push_back(seconds / warm_seconds(baseline));
  }
  state.counters["ratio"] = median_of(ratios);
}

void in_turns(benchmark::internal::Benchmark* pair) {
  pair->UseManualTime()->Iterations(15)->Unit(benchmark::kMillisecond);
}

/// Beside code for this length alone. `compilations` counts the calls, of 100 lengths, that
/// compile.
void open_length(benchmark::State& state) {
  const Model open = minilm();
  int compilations = 0;
  for (int i = 0; i < 100; ++i) {
    const std::int64_t before = open.statistics().compiled;
    open.call(tokens(1, 1 + (20 + 37 * i) % 100));
    compilations += open.statistics().compiled > before ? 1 : 0;
  }
  const Model fixed = minilm();
  const Arguments arguments = tokens(1, state.range(0));
  time_beside(state, [&] { open.call(arguments); }, [&] { fixed.call(arguments); });
  state.counters["compilations"] = compilations;
}
BENCHMARK(open_length)->Arg(12)->Arg(50)->Arg(128)->Arg(250)->Apply(in_turns);

/// Beside a batch of one.
void batch_of_ten(benchmark::State& state, Model (*load)(), Arguments (*batch_of)(std::int64_t)) {
  const Model one = load();
  const Model ten = load();
  time_beside(
      state, [&, batch = batch_of(10)] { ten.call(batch); },
      [&, batch = batch_of(1)] { one.call(batch); });
}
BENCHMARK_CAPTURE(batch_of_ten, minilm, minilm, [](std::int64_t batch) {
  return tokens(batch, 128);
})->Apply(in_turns);
BENCHMARK_CAPTURE(batch_of_ten, resnet18, resnet18, images)->Apply(in_turns);

}  // namespace
}  // namespace braze::benchmarks
