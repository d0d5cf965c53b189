// One model, and an instance of it for each of several streams on threads: `streams echo.py`.

#include <braze/model.h>
#include <braze/wrap.h>

#include <array>
#include <cstdint>
#include <functional>
#include <future>
#include <iostream>
#include <span>
#include <vector>

namespace {

constexpr std::int64_t kChunk = 128;

/// Plays one click and then silence, and gives all that is heard.
std::vector<float> echoes_of_a_click(const braze::Model& model, double feedback) {
  braze::Instance echo(model);
  echo.set("feedback", feedback);

  std::array<float, kChunk> samples{1};
  const braze::Arguments chunk{.positional = {braze::wrap(samples.data(), {kChunk})}};
  std::vector<float> heard;
  for (int i = 0; i < 8; ++i) {
    const braze::Tensor mixed = echo.call(chunk).as_tensor();
    for (const float sample : std::span(mixed.data<float>(), kChunk)) {
      if (sample != 0) heard.push_back(sample);
    }
    samples.fill(0);
  }
  return heard;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) {
    std::cerr << "usage: streams echo.py\n";
    return 2;
  }
  // Each stream stays on its own thread, and never waits for the compiler.
  const braze::Model model =
      braze::Model::from_file(words[1], {.threads = 1, .compiles_on_call = false});
  model.prepare({.method = "set:feedback", .arguments = {{0.0}}});
  model.prepare({.arguments = {{braze::Tensor::empty(braze::DType::Float32, {kChunk})}}});

  std::vector<std::future<std::vector<float>>> streams;
  for (const double feedback : {0.25, 0.5, -1.0}) {
    streams.push_back(
        std::async(std::launch::async, echoes_of_a_click, std::cref(model), feedback));
  }
  for (auto& stream : streams) {
    std::cout << "heard";
    for (const float sample : stream.get()) std::cout << ' ' << sample;
    std::cout << '\n';
  }
} catch (const braze::Error& error) {
  std::cerr << error.render();
  return 1;
}
