#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "ir/builder.h"
#include "passes/optimize.h"

namespace braze::testing {

using ir::ScalarOp;
using ir::Sym;
using ir::Syms;
using ir::View;

/// What runs the optimised graph. The plain one always runs on the evaluator.
enum class Engine : std::uint8_t {
  Evaluator,
  EvaluatorAsGpu,  ///< The evaluator, on what the passes make for a GPU.
};

/// A graph made by hand, with arguments for it.
class Scenario {
 public:
  explicit Scenario(unsigned seed = 1, Engine engine = Engine::Evaluator);

  /// An argument of the graph. Floats are random, in [-1, 1], unless `values` are given.
  View input(const Syms& sizes, DType dtype = DType::Float32, std::vector<double> values = {});
  /// A frozen constant.
  View weight(const Syms& sizes, DType dtype = DType::Float32, std::vector<double> values = {});
  /// A size that is known only at run time.
  Sym symbol(std::int64_t value);
  [[nodiscard]] std::int64_t value_of(const Sym& size) const;

  View map(ScalarOp op, std::initializer_list<View> operands) { return build.map(op, operands); }
  View map(ScalarOp op, const View& x, double number);
  /// Reduces the last dimension, and repeats the result along it.
  View along_rows(ir::ReduceOp op, const View& x);
  View softmax(const View& x);
  View layer_norm(const View& x);

  /// Returns `results`, and optimises a copy of the graph. Expects the same results, the same
  /// error and the same changes to the arguments from it as from the plain lowering.
  void finish(const std::vector<View>& results,
              const std::function<void(ir::Graph&)>& last_edit = {});

  /// Of the optimised graph.
  [[nodiscard]] std::vector<const ir::Node*> launches() const;

  std::mt19937 random;
  ir::Graph graph;
  ir::Builder build;
  ir::Graph optimised;
  std::vector<Tensor> outputs;
  std::string error;  ///< "TYPE: message", if the graph raises.

 private:
  struct Outcome {
    std::vector<Tensor> tensors;  ///< The results, then the arguments.
    std::string error;
  };

  Tensor make_tensor(const Syms& sizes, DType dtype, std::vector<double> values);
  ir::Var* add_argument(const Tensor& tensor);
  View view_of_argument(const Tensor& tensor, const ir::Layout& layout);
  Outcome run(const ir::Graph& lowered, ir::Backend& backend);

  Engine engine_;
  std::vector<Tensor> arguments_;
  std::map<int, std::int64_t> symbols_;
};

/// Whether a number is not zero, which the passes cannot know.
ir::Var* truth_of(ir::Graph& graph, ir::Builder& builder, int number);
/// Into two blocks that cannot be merged again.
void split_entry(ir::Graph& graph, std::list<ir::Node>::iterator position);

View transposed(const View& x, int a, int b);
/// Of a contiguous view.
View reshaped(const View& x, const Syms& sizes);
View narrowed(const View& x, int dim, const Sym& start, const Sym& length);

}  // namespace braze::testing
