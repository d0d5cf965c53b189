#include "passes/emit/emit.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "ir/evaluator.h"
#include "runtime/thread_pool.h"
#include "tests/passes/emit/launches.h"

namespace braze::passes {
namespace {

using testing::HasSubstr;
using testing::Not;

/// A graph, ready to run. Each of its nodes comes from line 1 of m.py.
struct Compiled {
  explicit Compiled(std::string_view text) : program(emit(parse_launches(text))), frame(program) {}

  runtime::Program emit(const ir::Graph& graph) {
    const ir::SourceFile file{"m.py", "f()\n"};
    const auto origin = std::make_shared<ir::Trace>(ir::Trace{.range = {&file, 0, 1}});
    for (const auto& block : graph.blocks) {
      for (ir::Node& node : block->nodes) node.origin = origin;
    }
    return emit_program(graph, backend);
  }

  /// The result's `repr`, or the error as it is shown.
  std::string operator()(const List& arguments) {
    try {
      return repr(frame.run(context, arguments));
    } catch (const Error& error) {
      return (error.kind == Error::Kind::Unsupported ? "unsupported " : "") + error.render();
    }
  }

  ir::Evaluator backend;
  runtime::Program program;
  runtime::Frame frame;
  runtime::Context context;
};

Tensor floats(const std::vector<double>& values) {
  return Tensor::of(DType::Float32, {std::ssize(values)}, values);
}

TEST(Emit, EvaluatesSizesAndSharesTheirParts) {
  Compiled run(R"(
    b0(%0: boxed, %1: boxed):
      s2: int = builtin(%0) name="identity"
      s3: int in [0, 9] = builtin(%1) name="identity"
      %4: boxed = builtin(div(s2, s3), 3*div(s2, s3) - s2*s3 + 1, mod(s2, s3), min(s2, s3), max(s2, 0), 7) name="tuple"
      return(%4))");
  EXPECT_EQ(run({-7, 2}), "(-4, 3, 1, -7, 0, 7)");
  EXPECT_EQ(run({5, 0}), "(0, 1, 0, 0, 5, 7)");
  const std::string text = to_text(run.program);
  EXPECT_EQ(text.find("floor_div"), text.rfind("floor_div"));
}

TEST(Emit, GivesScalarBuiltinsInstructionsThatAgreeWithThem) {
  const std::tuple<const char*, List, std::vector<const char*>> groups[] = {
      {"s{}: int",
       {-3, 0, 5},
       {"eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "and", "or", "xor"}},
      {"%{}: float", {-0.5, 0.0, NAN}, {"eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul"}},
      {"%{}: bool", {false, true}, {"eq", "lt", "add", "and", "or", "xor"}},
  };
  for (const auto& [declaration, samples, names] : groups) {
    for (const char* name : names) {
      Compiled run(fmt::format(R"(
        b0(%0: boxed, %1: boxed):
          {0} = builtin(%0) name="identity"
          {1} = builtin(%1) name="identity"
          %4: boxed = builtin({2}2, {2}3) name="{3}"
          return(%4))",
                               fmt::format(fmt::runtime(declaration), 2),
                               fmt::format(fmt::runtime(declaration), 3), declaration[0], name));
      EXPECT_TRUE(run.program.imports.empty()) << name;
      for (const Value& a : samples) {
        for (const Value& b : samples) {
          EXPECT_EQ(run({a, b}), repr(runtime::find_builtin(name)->call(run.context, List{a, b})))
              << name;
        }
      }
    }
  }
}

TEST(Emit, PassesTheArgumentsOfAnEdgeAllAtOnce) {
  Compiled run(R"(
    b0(%0: boxed):
      s1: int = builtin(%0) name="identity"
      jump -> b1(0, 1, 2, "a", 0.5)
    b1(s2: int, s3: int, s4: int, %5: boxed, %6: boxed):
      %7: bool = builtin(s2, s1) name="lt"
      branch(%7) -> b2, b3
    b2:
      jump -> b1(s2 + 1, s4, s3, %6, %5)
    b3:
      s8: int = builtin(%7, s3, s4) name="select"
      %9: boxed = builtin(s3, s4, %5, %6, s8) name="list"
      return(%9))");
  EXPECT_EQ(run({2}), "[1, 2, 'a', 0.5, 2]");
  EXPECT_EQ(run({3}), "[2, 1, 0.5, 'a', 1]");
}

constexpr const char* kLoop = R"(
    b0(%0: boxed):
      %1: f32 buffer = builtin(%0) name="tensor.storage"
      s2: int in [0, max_size] = builtin(%0, 0) name="tensor.size"
      jump -> b1(&%1)
    b1(%3: f32 buffer):
      %4: f32[s2] = map(&%3, s2)
      %5: f32[s2] = map(&%4, s2) reuses=True
      %6: float = item(%5{sizes [], offset s2 - 1})
      %7: bool = builtin(%6, 6) name="lt"
      branch(%7) -> b2, b3
    b2:
      jump -> b1(&%5)
    b3:
      return(%5{sizes [2], offset s2 - 2}))";

TEST(Emit, CarriesABufferRoundALoop) {
  Compiled run(kLoop);
  const Value first = run.frame.run(run.context, List{floats({7, 8, 1})});
  EXPECT_EQ(run.context.launched, 6);
  EXPECT_EQ(run({floats({0, 9})}), "tensor([ 2., 11.])");
  EXPECT_EQ(repr(first), "tensor([14.,  7.])");
}

TEST(Emit, NeverOverwritesWhatAnEarlierTripKept) {
  Compiled run(R"(
    b0(%0: boxed, %1: boxed):
      %2: f32 buffer = builtin(%0) name="tensor.storage"
      jump -> b1(&%2, 0)
    b1(%3: f32 buffer, s4: int):
      %5: f32[1] = map(&%3, 1)
      %6: boxed = builtin(%1, %5) name="append"
      %7: bool = builtin(s4, 2) name="lt"
      branch(%7) -> b2, b3
    b2:
      jump -> b1(&%5, s4 + 1)
    b3:
      return(%1))");
  EXPECT_EQ(run({floats({0}), List{}}), "[tensor([1.]), tensor([2.]), tensor([3.])]");
}

TEST(Emit, HoldsNothingOfTheCallersAfterACall) {
  Compiled run(kLoop);
  for (const Tensor& x : {floats({0, 9}), floats({-1, 9})}) {
    run({x});
    const std::weak_ptr<Storage> storage = x.storage();
    EXPECT_EQ(storage.use_count(), 1);
  }
  const std::weak_ptr<Storage> result =
      run.frame.run(run.context, List{floats({0, 0})}).as_tensor().storage();
  EXPECT_TRUE(result.expired());
}

TEST(Emit, ReleasesTheParameterOfABlockThatComesBeforeItsEdges) {
  Compiled run(R"(
    b0(%0: boxed):
      %1: f32 buffer = builtin(%0) name="tensor.storage"
      jump -> b2
    b1(%2: f32 buffer):
      %3: f32[1] = map(&%2, 1)
      return(%3)
    b2:
      jump -> b1(&%1))");
  const Tensor x = floats({1});
  EXPECT_EQ(run({x}), "tensor([2.])");
  EXPECT_EQ(x.storage().use_count(), 1);
}

TEST(Emit, SharesOnlyLargeLaunchesAmongThreads) {
  struct Recorder : ir::Backend {
    std::vector<runtime::CompiledKernel> compile(
        std::span<const ir::Kernel* const> kernels) override {
      const auto record = [](const runtime::Slot*, runtime::Fault*, std::int64_t,
                             std::int64_t parts, const void* closure) {
        static_cast<const Recorder*>(closure)->parts = parts;
      };
      return std::vector<runtime::CompiledKernel>(kernels.size(), {record, this});
    }
    mutable std::atomic<std::int64_t> parts = 0;
  } recorder;
  const runtime::Program program = emit_program(parse_launches(R"(
    constant %0: f32 x 1
    b0(%1: boxed):
      s2: int in [0, max_size] = builtin(%1) name="identity"
      %3: f32[1] = map(&%0, s2)
      return(None))"),
                                                recorder);
  runtime::ThreadPool pool(2);
  runtime::Context context{&pool};
  for (const auto& [size, parts] : {std::pair{100, 1}, {100000, 2}}) {
    runtime::Frame(program).run(context, List{size});
    EXPECT_EQ(recorder.parts, parts);
  }
}

TEST(Emit, KeepsIntermediatesInTheArena) {
  Compiled run(R"(
    b0(%0: boxed, %1: boxed):
      %2: f32 buffer = builtin(%0) name="tensor.storage"
      s3: int in [0, 3] = builtin(%1) name="identity"
      %4: f32[3] = map(&%2, 3)
      %5: boxed = builtin(%4{sizes [s3]}, "sum") name="tensor.scan"
      return(%5))");
  EXPECT_EQ(run({floats({1, 2, 3}), 3}), "tensor([2., 5., 9.])");
  EXPECT_EQ(run({floats({0, 0, 0}), 3}), "tensor([1., 2., 3.])");
  EXPECT_EQ(run({floats({0, 0, 0}), 1}), "tensor([1.])");
  EXPECT_THAT(to_text(run.program), HasSubstr("launch increment(arena+0, s"));
  EXPECT_THAT(to_text(run.program), Not(HasSubstr("allocate")));
}

TEST(Emit, GivesEveryErrorItsPlace) {
  Compiled run(R"(
    b0(%0: boxed, %1: boxed):
      %2: f32 buffer = builtin(%0) name="tensor.storage"
      s3: int = builtin(12, %1) name="floordiv"
      %4: bool = builtin(s3, 12) name="eq"
      guard(%4) -> b1
      %5: f32[s3, 1] = map(&%2, 1)
      return(None)
    b1:
      raise(s3 + 1) type="" unsupported=True)");
  EXPECT_THAT(run({floats({0}), 0}), HasSubstr("m.py:1:1: error: ZeroDivisionError"));
  EXPECT_THAT(run({floats({0}), 1}), HasSubstr("unsupported m.py:1:1: error: 13\n"));
  EXPECT_THAT(run({floats({0}), -4}), HasSubstr("m.py:1:1: error: RuntimeError: a tensor cannot"));
  EXPECT_THAT(run({floats({-5}), 4}), HasSubstr("m.py:1:1: error: ValueError: -5 among 1\n"));
  EXPECT_EQ(run({floats({0}), 4}), "None");
}

TEST(Emit, AddsADispatchToTheCallersOfItsErrors) {
  Compiled run("b0(%0: boxed):\n %1: boxed = dispatch(%0, 2) site=7\n return(%1)");
  run.context.dispatch = [](std::int64_t site, std::span<const Value> arguments) -> Value {
    if (arguments[0].as_bool()) throw Error(Error::Kind::Program, "", "no", {{"inner.py"}});
    return site * arguments[1].as_int();
  };
  EXPECT_EQ(run({false}), "14");
  EXPECT_EQ(run({true}), "inner.py: error: no\nm.py:1:1: note: called here\n");
}

}  // namespace
}  // namespace braze::passes
