// Times small programs through the public API, on one thread. For a whole model, or for more
// threads, use `braze bench`.
#include <benchmark/benchmark.h>

#include "benchmarks/programs.h"

namespace braze::benchmarks {
namespace {

/// Times the calls after the first, and gives the number of elements in the result.
double time_calls(benchmark::State& state, const std::string& expression, const Shape& sizes) {
  Model model = compile(expression);
  const Arguments arguments{{random_floats(sizes)}};
  const std::int64_t results = model.call(arguments).as_tensor().numel();
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(model.call(arguments));
  return static_cast<double>(results);
}

benchmark::Counter rate(double per_call) {
  return {per_call, benchmark::Counter::kIsIterationInvariantRate};
}

void call_overhead(benchmark::State& state) { time_calls(state, "lambda x: x + 1", {1}); }
BENCHMARK(call_overhead);

void elements(benchmark::State& state, const char* expression) {
  state.counters["elements"] = rate(time_calls(state, expression, {256, 768}));
}
BENCHMARK_CAPTURE(elements, pointwise, "lambda x: torch.tanh(x * 2 + 1) * x.sigmoid()");
BENCHMARK_CAPTURE(elements, layer_norm, "nn.LayerNorm(768)");
BENCHMARK_CAPTURE(elements, softmax, "nn.Softmax(-1)");

void linear(benchmark::State& state) {
  const std::int64_t depth = state.range(1);
  const std::string expression =
      "nn.Linear(" + std::to_string(depth) + ", " + std::to_string(state.range(2)) + ")";
  const double results = time_calls(state, expression, {state.range(0), depth});
  state.counters["flops"] = rate(2 * results * static_cast<double>(depth));
}
BENCHMARK(linear)
    ->ArgNames({"rows", "depth", "columns"})
    ->Args({1, 768, 3072})
    ->Args({16, 256, 256});

void convolution(benchmark::State& state) {
  const char* layer =
      "nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU()).eval()";
  state.counters["flops"] = rate(2 * time_calls(state, layer, {1, 64, 56, 56}) * 64 * 3 * 3);
}
BENCHMARK(convolution);

/// From source text to the first result, with no kernel compiled before.
void first_result(benchmark::State& state) {
  const Arguments arguments{{random_floats({1, 64, 128})}};
  for ([[maybe_unused]] auto _ : state) {
    Model model = compile("nn.TransformerEncoderLayer(128, 4, 512, batch_first=True).eval()");
    benchmark::DoNotOptimize(model.call(arguments));
  }
}
BENCHMARK(first_result)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace braze::benchmarks
