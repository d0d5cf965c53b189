#include "tests/passes/scenario.h"

#include <cmath>

#include "ir/evaluator.h"
#include "ir/graph_text.h"
#include "ir/verify.h"
#include "ir/views.h"
#include "passes/emit/emit.h"

namespace braze::testing {
namespace {

using namespace ir;

void expect_close(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.dtype(), expected.dtype());
  ASSERT_EQ(actual.sizes(), expected.sizes());
  ASSERT_EQ(actual.strides(), expected.strides());
  const std::vector<double> a = actual.to_doubles();
  const std::vector<double> b = expected.to_doubles();
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    ASSERT_NEAR(a[i], b[i], 1e-4 * (1 + std::abs(b[i]))) << "element " << i;
  }
}

}  // namespace

Scenario::Scenario(unsigned seed, Engine engine)
    : random(seed),
      build(graph, graph.entry(), graph.entry().nodes.end(), nullptr),
      engine_(engine) {}

Tensor Scenario::make_tensor(const Syms& sizes, DType dtype, std::vector<double> values) {
  Shape shape;
  for (const Sym& size : sizes) shape.push_back(value_of(size));
  while (std::ssize(values) < value_of(product(sizes))) {
    values.push_back(static_cast<double>(random() % 2001) / 1000 - 1);
  }
  return Tensor::of(dtype, shape, values);
}

Var* Scenario::add_argument(const Tensor& tensor) {
  arguments_.push_back(tensor);
  return graph.add_parameter(graph.entry(), Type::Boxed);
}

View Scenario::view_of_argument(const Tensor& tensor, const Layout& layout) {
  Var* buffer = graph.add_var(Type::Buffer);
  buffer->dtype = tensor.dtype();
  build.add(Op::Builtin, {add_argument(tensor)}, {buffer}, {{"name", "tensor.storage"}});
  return {layout, buffer};
}

View Scenario::input(const Syms& sizes, DType dtype, std::vector<double> values) {
  return view_of_argument(make_tensor(sizes, dtype, std::move(values)), Layout::contiguous(sizes));
}

View Scenario::weight(const Syms& sizes, DType dtype, std::vector<double> values) {
  const Tensor tensor = make_tensor(sizes, dtype, std::move(values));
  return {Layout::contiguous(sizes), graph.constant(tensor.storage(), dtype)};
}

Sym Scenario::symbol(std::int64_t value) {
  Var* size = graph.add_var(Type::Int, {0, kMaxSize});
  const Tensor holder = make_tensor({value}, DType::Float32, {});
  build.add(Op::Builtin, {add_argument(holder), Sym(0)}, {size}, {{"name", "tensor.size"}});
  symbols_[size->id] = value;
  return size->symbol;
}

std::int64_t Scenario::value_of(const Sym& size) const {
  return size.evaluate([&](const Atom& atom) { return symbols_.at(atom.id); });
}

View Scenario::map(ScalarOp op, const View& x, double number) {
  return map(op, {x, broadcast(build.full(x.dtype(), {}, Value(number)), x.sizes)});
}

View Scenario::along_rows(ReduceOp op, const View& x) {
  return repeated(build.reduce(op, x, 1), x.rank() - 1, x.sizes.back());
}

View Scenario::softmax(const View& x) {
  const View weights = map(ScalarOp::Exp, {map(ScalarOp::Sub, {x, along_rows(ReduceOp::Max, x)})});
  return map(ScalarOp::Div, {weights, along_rows(ReduceOp::Sum, weights)});
}

View Scenario::layer_norm(const View& x) {
  const int last = x.rank() - 1;
  const auto mean = [&](const View& values) {
    return map(ScalarOp::Div, build.reduce(ReduceOp::Sum, values, 1),
               static_cast<double>(value_of(x.sizes.back())));
  };
  const View centred = map(ScalarOp::Sub, {x, repeated(mean(x), last, x.sizes.back())});
  const View variance = mean(map(ScalarOp::Mul, {centred, centred}));
  const View scale = map(ScalarOp::Pow, map(ScalarOp::Add, variance, 1e-2), -0.5);
  const View normal = map(ScalarOp::Mul, {centred, repeated(scale, last, x.sizes.back())});
  return map(ScalarOp::Mul, {normal, spread(weight({value_of(x.sizes.back())}), x.sizes, last)});
}

Scenario::Outcome Scenario::run(const Graph& lowered, Backend& backend) {
  verify(lowered);
  std::map<const Storage*, Tensor> copies;
  std::vector<Value> arguments;
  for (const Tensor& tensor : arguments_) {
    const auto copy = copies.try_emplace(tensor.storage().get(), tensor.copy_as(tensor.dtype()));
    arguments.emplace_back(copy.first->second);
  }
  const runtime::Program program = passes::emit_program(lowered, backend);
  runtime::Context context;
  Outcome outcome;
  try {
    const Value result = runtime::Frame(program).run(context, arguments);
    for (const Value& item : result.as_tuple().items) outcome.tensors.push_back(item.as_tensor());
  } catch (const Error& raised) {
    outcome.error = raised.type + ": " + raised.message;
  }
  for (const Value& argument : arguments) outcome.tensors.push_back(argument.as_tensor());
  return outcome;
}

void Scenario::finish(const std::vector<View>& results,
                      const std::function<void(Graph&)>& last_edit) {
  Var* tuple = graph.add_var(Type::Boxed);
  build.add(Op::Builtin, {results.begin(), results.end()}, {tuple}, {{"name", "tuple"}});
  build.add(Op::Return, {tuple});
  if (last_edit) last_edit(graph);
  verify(graph);

  Graph plain = graph.clone();
  passes::lower_plainly(plain);
  Evaluator evaluator;
  const Outcome expected = run(plain, evaluator);

  optimised = graph.clone();
  runtime::Context context;
  Target target;
  if (engine_ == Engine::EvaluatorAsGpu) target.gpu_architecture = 80;
  passes::FoldedConstants folded;
  passes::Environment environment{target, evaluator, context, folded};
  passes::optimize(optimised, environment);
  for (const Node* launch : launches()) verify(*launch->launch.kernel);
  const Outcome actual = run(optimised, evaluator);

  error = actual.error;
  ASSERT_EQ(error, expected.error);
  ASSERT_EQ(actual.tensors.size(), expected.tensors.size());
  outputs = {actual.tensors.begin(), actual.tensors.end() - std::ssize(arguments_)};
  for (std::size_t i = 0; i < actual.tensors.size(); ++i) {
    ASSERT_NO_FATAL_FAILURE(expect_close(actual.tensors[i], expected.tensors[i]))
        << "tensor " << i << " of\n"
        << to_text(graph) << to_text(optimised);
  }
}

std::vector<const Node*> Scenario::launches() const {
  std::vector<const Node*> found;
  for (const auto& block : optimised.blocks) {
    for (const Node& node : block->nodes) {
      if (node.op == Op::Launch) found.push_back(&node);
    }
  }
  return found;
}

Var* truth_of(Graph& graph, Builder& builder, int number) {
  Var* truth = graph.add_var(Type::Bool);
  builder.add(Op::Builtin, {Sym(number)}, {truth}, {{"name", "truth"}});
  return truth;
}

void split_entry(Graph& graph, std::list<Node>::iterator position) {
  Block& entry = graph.entry();
  Block& rest = graph.add_block();
  // Before the other blocks, which it may dominate.
  std::swap(graph.blocks[1], graph.blocks.back());
  rest.nodes.splice(rest.nodes.end(), entry.nodes, position, entry.nodes.end());
  for (const Node& node : rest.nodes) {
    for (Var* output : node.outputs) output->block = &rest;
  }
  Builder builder(graph, entry, entry.nodes.end(), nullptr);
  builder.add(Op::Branch, {truth_of(graph, builder, 1)}).targets = {{&rest}, {&rest}};
}

View transposed(const View& x, int a, int b) {
  View result = x;
  std::swap(result.sizes[a], result.sizes[b]);
  std::swap(result.strides[a], result.strides[b]);
  return result;
}

View reshaped(const View& x, const Syms& sizes) {
  return {{sizes, Layout::contiguous(sizes).strides, x.offset}, x.buffer};
}

View narrowed(const View& x, int dim, const Sym& start, const Sym& length) {
  View result = x;
  result.offset += start * x.strides[dim];
  result.sizes[dim] = length;
  return result;
}

}  // namespace braze::testing
