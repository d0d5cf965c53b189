#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <string>
#include <vector>

#include "braze/model.h"

/// What the benchmarks share.
namespace braze::benchmarks {

/// `threads` is as in `Options`.
inline Model compile(const std::string& expression, int threads = 1) {
  return Model::from_source("import torch\nfrom torch import nn\nmodel = " + expression,
                            "benchmark.py", {.threads = threads});
}

inline Tensor random_floats(Shape sizes) {
  Tensor tensor = Tensor::empty(DType::Float32, std::move(sizes));
  std::mt19937 random;
  std::normal_distribution<float> normal;
  std::generate_n(tensor.data<float>(), tensor.numel(), [&] { return normal(random); });
  return tensor;
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median_of(std::vector<double> values) {
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

}  // namespace braze::benchmarks
