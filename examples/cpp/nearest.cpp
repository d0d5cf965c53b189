// Compiles a function from a string, and calls it on the program's own memory.

#include <braze/model.h>
#include <braze/wrap.h>

#include <array>
#include <iostream>
#include <vector>

namespace {

constexpr const char* kSource = R"(
def nearest(points, query, count: int = 1):
    distances = (points - query).square().sum(1).sqrt()
    return distances.topk(count, largest=False)
)";

}  // namespace

int main() try {
  const braze::Model model = braze::Model::from_source(kSource, "nearest.py");

  std::array<float, 8> points{0, 0, 4, 5, 9, 9, 1, 3};
  std::array<float, 2> query{1, 1};
  const braze::Value result = model.call({
      .positional = {braze::wrap(points.data(), {4, 2}), braze::wrap(query.data(), {2})},
      .named = {{"count", 3}},
  });

  const std::vector<double> distances = result.as_tuple().items[0].as_tensor().to_doubles();
  const std::vector<double> rows = result.as_tuple().items[1].as_tensor().to_doubles();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::cout << "point " << rows[i] << " is " << distances[i] << " away\n";
  }
} catch (const braze::Error& error) {
  std::cerr << error.render();
  return 1;
}
