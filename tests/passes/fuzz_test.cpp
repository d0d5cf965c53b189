// Random graphs, optimised and lowered plainly, must agree. Machine code is left to tests/random/.
#include <cstdlib>

#include "ir/primitives.h"
#include "ir/views.h"
#include "tests/passes/scenario.h"

namespace braze::testing {
namespace {

using namespace ir;

class Fuzzer {
 public:
  Fuzzer(unsigned seed, Engine engine) : s_(seed, engine), writes_(seed % 3 == 0) {
    for (int i = 0; i < 3; ++i) {
      const int value = seed % 7 == 0 ? below(4) : 1 + below(5);
      sizes_.push_back(seed % 2 == 0 && i > 0 ? s_.symbol(value) : Sym(value));
    }
  }

  void run() {
    values_.push_back(s_.input(some_sizes(2 + below(3))));
    for (int steps = 3 + below(24); steps > 0; --steps) {
      const View x = some_view();
      if (count(x.sizes) > kMostElements) continue;
      if (writes_ && below(4) == 0) {
        write(x);
      } else {
        values_.push_back(step(x));
      }
    }
    std::vector<View> results{values_.back()};
    for (int more = below(3); more > 0; --more) results.push_back(values_[below(values_.size())]);
    s_.finish(results, [&](Graph& graph) {
      if (below(4) == 0) add_guard(graph);
      if (below(4) == 0) split_entry(graph, some_position(graph.entry()));
    });
  }

 private:
  static constexpr std::int64_t kMostElements = 1000;

  int below(std::size_t limit) { return static_cast<int>(s_.random() % limit); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  [[nodiscard]] std::int64_t count(const Syms& sizes) const { return s_.value_of(product(sizes)); }

  Sym some_size() { return below(3) == 0 ? Sym(1 + below(6)) : sizes_[below(sizes_.size())]; }

  Syms some_sizes(int rank) {
    Syms sizes;
    for (int dim = 0; dim < rank; ++dim) sizes.push_back(some_size());
    return sizes;
  }

  View some_value() {
    const std::size_t reach =
        below(4) == 0 ? values_.size() : std::min<std::size_t>(values_.size(), 2);
    return values_[values_.size() - 1 - below(reach)];
  }

  View some_view() {
    View x = some_value();
    while (below(3) == 0 && x.rank() > 0) x = viewed(x, below(x.rank()));
    return x;
  }

  View viewed(View x, int dim) {
    const std::int64_t size = s_.value_of(x.sizes[dim]);
    switch (below(6)) {
      case 0: return transposed(x, dim, below(x.rank()));
      case 1: {
        const int start = below(size + 1) / 2;
        return narrowed(x, dim, below(4) == 0 ? s_.symbol(start) : Sym(start),
                        x.sizes[dim] - start);
      }
      case 2: return x.rank() < 5 ? repeated(x, dim, some_size()) : x;
      case 3:  // Overlapping windows.
        if (size < 2 || x.rank() > 4) return x;
        x = repeated(narrowed(x, dim, 0, x.sizes[dim] - 1), x.rank(), 2);
        x.strides.back() = x.strides[dim];
        return x;
      case 4:
        x.sizes[dim] = ceil_div(x.sizes[dim], 2);
        x.strides[dim] *= 2;
        return x;
      default: return regrouped(x, dim);
    }
  }

  View regrouped(View x, int dim) {
    if (!x.is_contiguous()) x = s_.build.copy(x, x.dtype(), Layout::contiguous(x.sizes));
    Syms sizes = x.sizes;
    std::swap(sizes[dim], sizes[below(sizes.size())]);
    if (dim > 0 && below(2) == 0) {
      sizes[dim - 1] *= sizes[dim];
      sizes.erase(sizes.begin() + dim);
    }
    return reshaped(x, sizes);
  }

  View fresh(const Syms& sizes) {
    const bool is_static = std::ranges::all_of(sizes, &Sym::is_constant);
    if (!is_static || below(2) == 0) return s_.input(sizes);
    const View weight = s_.weight(sizes);
    return below(3) == 0 ? s_.map(ScalarOp::Tanh, {weight}) : weight;
  }

  /// Some view with these sizes.
  View operand(const Syms& sizes) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      const View x = some_value();
      if (x.sizes == sizes) return x;
      if (x.is_contiguous() && x.numel() == product(sizes)) return reshaped(x, sizes);
    }
    if (below(2) == 0) {
      // Any strides at all that stay inside.
      const View x = some_value();
      View view{{sizes, {}, below(3)}, x.buffer};
      Sym last = view.offset;
      for (const Sym& size : sizes) last += view.strides.emplace_back(below(5)) * max(size - 1, 0);
      if (x.is_dense() && s_.value_of(last) < count(x.sizes)) return view;
    }
    if (sizes.empty() || below(2) == 0) return fresh(sizes);
    const int dim = below(sizes.size());
    return spread(below(3) == 0 ? s_.build.copy(s_.build.iota(sizes[dim]), DType::Float32)
                                : fresh({sizes[dim]}),
                  sizes, dim);
  }

  View indices(const Syms& sizes, const Sym& limit, bool wrap) {
    const std::int64_t size = s_.value_of(limit);
    if (sizes.size() == 1 && count(sizes) <= size && below(3) == 0) return s_.build.iota(sizes[0]);
    std::vector<double> values(count(sizes));
    for (double& value : values) {
      value = wrap ? below(2 * size) - static_cast<double>(size) : below(size);
    }
    return s_.input(sizes, DType::Int64, values);
  }

  View step(const View& x) {
    const bool is_full = count(x.sizes) > 0;
    switch (x.rank() == 0 ? 0 : below(20)) {
      case 1:
      case 2:
        return s_.build.reduce(one_of({ReduceOp::Sum, ReduceOp::Sum, ReduceOp::Max}), x,
                               1 + below(x.rank()));
      case 3: return below(2) == 0 ? s_.softmax(x) : s_.layer_norm(x);
      case 4: return concatenate(x);
      case 5: return pad(x);
      case 6: {
        if (!is_full) return x;
        const bool wrap = below(2) == 0;
        return s_.build.gather(x, {{indices(some_sizes(below(3)), x.sizes[0], wrap)}}, wrap);
      }
      case 7:
      case 8: return x.rank() < 2 ? x : multiply(x);
      case 9:
      case 10:
      case 11: return x.rank() < 3 || !is_full ? x : convolve(x);
      case 12: return x.rank() < 2 ? x : normalise(x);
      case 13: return is_full ? loss(x) : x;
      case 14: return with_position(x);
      default: return pointwise(x);
    }
  }

  View pointwise(const View& x) {
    switch (below(8)) {
      case 0: return s_.map(one_of({ScalarOp::Relu, ScalarOp::Tanh, ScalarOp::Neg}), {x});
      case 1: return s_.map(ScalarOp::Mul, x, 0.5);
      case 2: return s_.build.copy(x, x.dtype(), Layout::contiguous(x.sizes));
      case 3: return s_.build.copy(s_.build.copy(x, DType::Float64), x.dtype());
      default:
        return s_.map(one_of({ScalarOp::Add, ScalarOp::Mul, ScalarOp::Max}), {x, operand(x.sizes)});
    }
  }

  View with_position(const View& x) {
    // Of what no rewrite rounds differently.
    const View y = s_.map(ScalarOp::Abs, {s_.input(x.sizes)});
    const View largest = s_.build.reduce(ReduceOp::Max, y, 1);
    const View position = s_.build.reduce(ReduceOp::ArgMax, y, 1);
    values_.push_back(largest);
    return s_.build.copy(position, DType::Float32);
  }

  View concatenate(const View& x) {
    const int dim = below(x.rank());
    std::vector<View> parts{x};
    for (int more = 1 + below(3); more > 0; --more) {
      Syms sizes = x.sizes;
      if (below(2) == 0) sizes[dim] = some_size();
      const View part = operand(sizes);
      parts.insert(parts.begin() + below(parts.size() + 1), part);
    }
    return s_.build.cat(parts, dim);
  }

  View pad(const View& x) {
    Syms before;
    Syms after;
    for (int dim = 0; dim < x.rank(); ++dim) {
      before.push_back(below(6) == 0 ? some_size() : Sym(below(3) / 2));
      after.emplace_back(below(3) / 2);
    }
    return s_.build.pad(x, before, after, Value(0.25));
  }

  View multiply(const View& x) {
    Syms sizes = x.sizes;
    sizes[x.rank() - 2] = sizes.back();
    sizes.back() = some_size();
    return biased(s_.build.matmul(x, below(2) == 0 ? fresh(sizes) : operand(sizes)), x.rank() - 1);
  }

  View convolve(View x) {
    const std::int64_t channels = s_.value_of(x.sizes[1]);
    x.sizes[1] = channels;
    ConvolutionOptions options{.groups = one_of<std::int64_t>({1, 1, channels, 2 - channels % 2})};
    Syms sizes{options.groups * (1 + below(3)), channels / options.groups};
    for (int dim = 2; dim < x.rank(); ++dim) {
      options.stride.push_back(1 + below(3) / 2);
      options.padding.push_back(below(2));
      options.dilation.push_back(1 + below(4) / 3);
      const std::int64_t room = s_.value_of(x.sizes[dim]) + 2 * options.padding.back();
      sizes.emplace_back(
          1 + below(std::min<std::int64_t>((room - 1) / options.dilation.back() + 1, 3)));
    }
    return biased(s_.build.convolution(x, fresh(sizes), options), 1);
  }

  View biased(View y, int dim) {
    if (below(2) == 0) y = s_.map(ScalarOp::Add, {y, spread(fresh({y.sizes[dim]}), y.sizes, dim)});
    if (below(4) == 0) values_.push_back(y);
    if (below(2) == 0) y = normalise(y);
    return below(2) == 0 ? s_.map(ScalarOp::Tanh, {y}) : y;
  }

  View normalise(const View& x) {
    const auto vector = [&] {
      return x.sizes[1].is_constant() && below(12) > 0 ? s_.weight({x.sizes[1]})
                                                       : s_.input({x.sizes[1]});
    };
    const std::array vectors{vector(), s_.map(ScalarOp::Abs, {vector()}), vector(), vector()};
    return s_.build.batch_norm(x, vectors[0], vectors[1], vectors[2], vectors[3], 0.5);
  }

  View loss(const View& logits) {
    View x = s_.build.log_softmax(logits, below(logits.rank()));
    if (below(4) == 0) values_.push_back(x);
    if (below(4) == 0) x = s_.build.copy(s_.build.copy(x, DType::Float64), DType::Float32);
    if (below(2) == 0) x = viewed(x, below(x.rank()));
    if (count(x.sizes) == 0) return x;
    Syms sizes = x.sizes;
    const Sym classes = sizes[x.rank() > 1 ? 1 : 0];
    sizes.erase(sizes.begin() + (x.rank() > 1 ? 1 : 0));
    std::optional<View> weight;
    if (below(2) == 0) weight = s_.map(ScalarOp::Exp, {fresh({classes})});
    const View target = indices(sizes, classes, false);
    const Reduction reduction = one_of({Reduction::None, Reduction::Mean, Reduction::Sum});
    return s_.build.nll_loss(x, target, weight, reduction, below(4));
  }

  void write(const View& x) {
    View target = some_value();
    if (target.rank() == 0 || !target.is_dense() || target.buffer->constant) return;
    if (below(3) == 0) target = transposed(target, 0, below(target.rank()));
    if (below(3) == 0 && count(target.sizes) > 0) {
      target = narrowed(target, 0, 1, target.sizes[0] - 1);
    }
    if (below(3) == 0 && count(target.sizes) > 0) {
      Syms sizes = target.sizes;
      sizes[0] = some_size();
      const View positions = indices({sizes[0]}, target.sizes[0], true);
      const View source = operand(sizes);
      return s_.build.scatter(target, {{positions}}, source, true, below(2) == 0);
    }
    const View source = x.sizes == target.sizes ? x : operand(target.sizes);
    s_.build.store(target, below(2) == 0 ? source : s_.map(ScalarOp::Add, {target, source}));
  }

  std::list<Node>::iterator some_position(Block& block) {
    return std::next(block.nodes.begin(), 1 + below(block.nodes.size() - 1));
  }

  /// Its message shows whether the latest value was there in time.
  void add_guard(Graph& graph) {
    const auto position = some_position(graph.entry());
    const Node& latest = *std::prev(position);
    if (!is_primitive(latest.op) || count(latest.output()->layout.sizes) == 0) return;
    Block& cold = graph.add_block();
    Builder hot(graph, graph.entry(), position, nullptr);
    hot.add(Op::Guard, {truth_of(graph, hot, below(3) / 2)}).targets = {{&cold}};
    Builder raising(graph, cold, cold.nodes.end(), nullptr);
    const View value = View::of(latest.output());
    const View flags = raising.copy(raising.copy(value, DType::Int32), DType::Bool);
    Var* message = graph.add_var(Type::Boxed);
    raising.add(Op::Builtin, {flags}, {message}, {{"name", "repr"}});
    raising.add(Op::Raise, {message}, {}, {{"type", "ValueError"}});
  }

  Scenario s_;
  const bool writes_;
  Syms sizes_;
  std::vector<View> values_;
};

/// BRAZE_FUZZ_FIRST and BRAZE_FUZZ_COUNT choose other seeds.
void fuzz(Engine engine, unsigned usual_count) {
  const auto setting = [](const char* name, unsigned otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
  };
  const unsigned first = setting("BRAZE_FUZZ_FIRST", 0);
  const unsigned count = setting("BRAZE_FUZZ_COUNT", usual_count);
  for (unsigned seed = first; seed < first + count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(Fuzzer(seed, engine).run());
  }
}

TEST(Fuzz, OptimisedGraphsAgreeWithPlainOnes) { fuzz(Engine::Evaluator, 600); }

TEST(Fuzz, SoDoThoseForAGpu) { fuzz(Engine::EvaluatorAsGpu, 200); }

}  // namespace
}  // namespace braze::testing
