#include "ir/graph_text.h"
#include "passes/analysis.h"
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

using ::testing::StartsWith;

/// A function of `parameters`, whose lines start unindented.
std::string function_of(const std::string& parameters, const std::string& lines) {
  std::string source = "\ndef f(" + parameters + "):\n    ";
  for (const char c : lines) source += c == '\n' ? "\n    " : std::string(1, c);
  return source;
}

std::int64_t launched_by(const std::string& source, const std::vector<Value>& arguments) {
  Model model = compile(source);
  model.call({arguments});
  return model.statistics().launched;
}

TEST(SkipRepeatedLaunches, InvariantWorkRunsOnceOrNotAtAll) {
  const std::string source = function_of("h, w, n", R"(for _ in range(n):
    h = (h + w.softmax(0).sum(1)).tanh()
return h)");
  const Tensor h = random_floats({5});
  const Tensor w = random_floats({5, 7});
  EXPECT_THAT(try_out(source, {h, w, 9}).graph, HasSubstr("once_after"));
  EXPECT_EQ(launched_by(source, {h, w, 9}), launched_by(source, {h, w, 1}) + 8);
  EXPECT_EQ(launched_by(source, {h, w, 0}), 0);
}

TEST(SkipRepeatedLaunches, WeightsThatAreArgumentsArePackedOnce) {
  const std::string source = function_of("h, w, n", R"(out = torch.zeros(9, 16, 32)
for t in range(n):
    h = (h @ w).tanh()
    out[t] = h
return out, h)");
  const Tensor h = random_floats({16, 32});
  const Tensor w = random_floats({32, 32});
  try_out(source, {h, w, 3}, 1e-4);
  EXPECT_EQ(launched_by(source, {h, w, 9}), launched_by(source, {h, w, 8}) + 2);
}

TEST(SkipRepeatedLaunches, WhatChangesIsComputedAgain) {
  for (const char* lines : {
           "for _ in range(n):\n    h = h + w.exp().sum(0)\n    w[0] += 1\nreturn h",
           // The arguments may be the same memory.
           "for _ in range(n):\n    h += w.exp().sum(0) / 64\nreturn h",
           "for _ in range(n):\n    y = w.exp().sum(0)\n    y[1] = h[0]\n    h = h + y\nreturn h",
           R"(for i in range(n):
    v = w * i
    for _ in range(n):
        h = h + v.sin().sum(0)
return h)",
           R"(for i in range(n):
    if i % 2:
        h = h + w.sin().sum(0).cos()
    h = h * w.amax(1)
return h)",
           R"(ys = []
for _ in range(n):
    ys.append(w.exp().sum(0))
ys[0].zero_()
return ys)",
           // The first is overwritten by the second, were it not needed again.
           "for _ in range(n):\n    h = (w.sum(1).exp() * h).softmax(0) @ w\nreturn h",
       }) {
    const Tensor w = random_floats({3, 3});
    const Tensor first_row(w.storage(), DType::Float32, {3}, {1}, 0);
    try_out(function_of("h, w, n", lines), {first_row, w, 4});
  }
}

TEST(SkipRepeatedLaunches, AListThatLastsMayChangeFromTripToTrip) {
  const auto is_pure = [](const std::string& literal) {
    const ir::Graph graph =
        ir::parse_graph("b0:\n%0: bool = builtin(" + literal + ") name=\"truth\"");
    return passes::is_pure_builtin(graph.entry().nodes.front());
  };
  EXPECT_TRUE(is_pure("(1, 2)"));
  EXPECT_FALSE(is_pure("[1]"));
  EXPECT_FALSE(is_pure("(1, {})"));
}

TEST(SkipRepeatedLaunches, AFaultComesOnlyWhereItIsReached) {
  Model model = compile(function_of("h, index, n", R"(w = h
for i in range(n):
    if i >= 2:
        h = h + w[index].sum()
return h)"));
  const Tensor h = random_floats({3});
  EXPECT_THAT(error_of(model, {{h, int64s({0, 7}), 2}}), IsEmpty());
  EXPECT_THAT(error_of(model, {{h, int64s({0, 7}), 3}}), StartsWith("IndexError"));
  EXPECT_THAT(model.call({{floats({1, 2, 3}), int64s({0, 1}), 4}}), IsCloseTo(floats({7, 8, 9})));
}

TEST(BatchTrips, InputsAreProjectedManyAtATime) {
  for (const char* loop : {
           "for x in xs:\n    h = (h + F.layer_norm(x @ w, [6])).tanh()",
           "for t in reversed(range(len(xs))):\n    h = (h + F.linear(xs[t] * 2, w.T)).tanh()",
           "for t in range(n):\n    h = (h + w.T @ xs[t, 1]).tanh()",
           "for t in range(1, 39):\n    h = h / 2 + torch.cat([xs[t, :, :2], xs[0, :, 2:]], 1) @ w",
           "for x in xs:\n    h = (h + x @ w).tanh()\n    if h.sum() > 5: break",
       }) {
    const std::string source = function_of("xs, w, h, n", std::string(loop) + "\nreturn h");
    // Equal batches, and a last one that is shorter.
    for (const int trips : {40, 131}) {
      const Trial trial = try_out(
          source,
          {random_floats({trips, 2, 5}), random_floats({5, 6}), random_floats({2, 6}), trips - 1},
          1e-4);
      EXPECT_THAT(trial.graph, HasSubstr("once_for_each")) << loop;
    }
  }
}

TEST(BatchTrips, ALoopFailsInTheTripThatItWould) {
  Model model = compile(function_of("xs, w, done, n", R"(for t in range(n):
    done += (xs[t] @ w).sum() * 0 + 1)"));
  const Tensor done = floats({0});
  EXPECT_THAT(error_of(model, {{random_floats({70, 4}), random_floats({4, 4}), done, 99}}),
              HasSubstr("index 70 is out of bounds"));
  EXPECT_THAT(done, IsCloseTo(floats({70})));
}

TEST(BatchTrips, NotWhereATripWritesWhatALaterOneReads) {
  const std::string source = function_of("xs, w", R"(for t in range(len(xs) - 1):
    xs[t + 1] += (xs[t] @ w).tanh())");
  EXPECT_THAT(try_out(source, {random_floats({20, 4}), random_floats({4, 4})}, 1e-4).graph,
              Not(HasSubstr("once_for_each")));
}

/// A loop in which the cache `k` gets the slice `x`, and then `rest` runs.
Trial try_cache(const std::string& rest, const std::string& after, int trips) {
  const std::string source = function_of("xs, first, n", R"(k, total = first[1], 0 * xs[0]
for t in range(n):
    x = xs[t]
    k = torch.cat([k, x], 1)
    total = total + (x @ k.mT).softmax(-1) @ k
    )" + rest + "\n" + after);
  return try_out(source, {random_floats({45, 3, 1, 16}), random_floats({2, 3, 2, 16}), trips},
                 1e-4);
}

TEST(GrowInPlace, ACacheCopiesOnlyWhatIsNew) {
  for (const int trips : {0, 1, 45}) {
    EXPECT_THAT(try_cache("", "return total, k, k.stride()", trips).graph,
                HasSubstr("tensor.extend"));
  }
  EXPECT_THAT(try_cache("if total.sum() > 9: break", "return k.flatten()", 45).graph,
              HasSubstr("tensor.extend"));
}

TEST(GrowInPlace, WithoutATripTheCacheIsStillTheArgument) {
  Model model = compile(function_of("k, x, n", R"(for _ in range(n):
    k = torch.cat([k, x], 1)
return k)"));
  const Tensor k = random_floats({2, 3, 32});
  const Value result = model.call({{k, random_floats({2, 1, 32}), 0}});
  EXPECT_EQ(result.as_tensor().data(), k.data());
}

TEST(GrowInPlace, TheOldCacheAndTheNewOneShareNoMemory) {
  Model model = compile(function_of("k, x, n", R"(while True:
    longer = torch.cat([k, x])
    if len(longer) > n: return k, longer
    k = longer)"));
  const Value result = model.call({{random_floats({2, 32}), random_floats({1, 32}), 9}});
  const auto& items = result.as_tuple().items;
  EXPECT_NE(items[0].as_tensor().storage(), items[1].as_tensor().storage());
}

TEST(GrowInPlace, ALaterLoopGetsTheSameCacheInEachTrip) {
  const std::string source = function_of("k, x, n", R"(for _ in range(n):
    k = torch.cat([k, x], 1)
caches = []
for _ in range(n):
    for _ in range(n):
        caches.append(k)
return caches)");
  const Trial trial = try_out(source, {random_floats({2, 3, 32}), random_floats({2, 1, 32}), 2});
  EXPECT_THAT(trial.graph, HasSubstr("tensor.extend"));
  const List& caches = trial.result.as_list();
  EXPECT_EQ(caches.front().as_tensor().data(), caches.back().as_tensor().data());
}

TEST(GrowInPlace, NotWhereAnyoneCouldTell) {
  for (const char* rest :
       {"k = k[:, -4:]", "k = k[:, :-1]", "k[0] *= 0.5", "total = total + k.view(-1)[::7].sum()"}) {
    EXPECT_THAT(try_cache(rest, "return total, k", 20).graph, Not(HasSubstr("tensor.extend")));
  }
  try_cache("", "k *= 2\nreturn k", 0);
}

}  // namespace
}  // namespace braze::testing
