#include <pthread.h>
#include <ucontext.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::ThrowsMessage;

/// See tests/archive/make_small.py.
constexpr const char* kArchive = BRAZE_SOURCE_DIR "/tests/archive/small.pt";

std::string archive_bytes() {
  std::ifstream file(kArchive, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Model from_memory(const std::string& bytes) {
  return Model::from_memory(std::as_bytes(std::span(bytes)), "blob");
}

TEST(FromMemory, TakesAnArchiveAndKeepsNoPointerToIt) {
  std::string bytes = archive_bytes();
  const Model model = from_memory(bytes);
  std::ranges::fill(bytes, 0);

  EXPECT_THAT(model.call({{floats({1, 1, 1})}}), IsCloseTo(floats({26, 8})));
  EXPECT_THAT(model.extra_files(), ElementsAre(Pair("rate.txt", "16000")));
}

TEST(FromMemory, TakesSource) {
  const Model model = from_memory("def main(n): return n + 1");
  EXPECT_THAT(model.call({{2}}), IsCloseTo(3));
  EXPECT_THAT(model.extra_files(), IsEmpty());
}

TEST(FromMemory, SaysWhatIsWrongWithOtherBytes) {
  EXPECT_THAT([] { from_memory(archive_bytes().substr(0, 900)); },
              ThrowsMessage<Error>(HasSubstr("cannot read blob: it starts as a zip file")));
  EXPECT_THAT([] { from_memory("GGUF...."); }, ThrowsMessage<Error>(HasSubstr("a GGUF file")));
  EXPECT_THAT([] { from_memory(""); }, ThrowsMessage<Error>(HasSubstr("it is empty")));
}

std::vector<std::string> signatures_of(const Model& model) {
  std::vector<std::string> all;
  for (const auto& [name, parameters] : model.methods()) {
    std::string& text = all.emplace_back(name);
    for (const Parameter& each : parameters) {
      text += (each.is_keyword_only ? " *" : " ") + each.name + ':' + each.annotation +
              (each.has_default ? "=" : "");
    }
  }
  return all;
}

TEST(Methods, AreThePublicOnesOfTheModulesOwnClasses) {
  const Model model = compile(R"(
    class Base(nn.Module):
        def reset(self): ...
        def forward(self): ...

    class Net(Base):
        def forward(self, x: Tensor, *, scale: float = 1.0): ...
        @torch.no_grad()
        def encode(self, ids: list[int]): ...
        @staticmethod
        def pad(n): ...
        @property
        def width(self): ...
        def _helper(self): ...

    model = Net()
  )");
  EXPECT_THAT(
      signatures_of(model),
      ElementsAre("forward x:Tensor *scale:float=", "encode ids:list[int]", "pad n:", "reset"));
}

TEST(Methods, OfFunctionsLayersAndArchives) {
  EXPECT_THAT(signatures_of(compile("\nfrom math import gcd\ndef main(a): ...\ndef other(): ...")),
              ElementsAre("main a:", "other"));
  EXPECT_THAT(signatures_of(compile("\nmodel = nn.ReLU()")), ElementsAre("forward input:Tensor"));
  EXPECT_THAT(signatures_of(Model::from_file(kArchive)),
              ElementsAre("forward x:Tensor offset:Tensor=", "reset value:float"));
}

constexpr const char* kTied = R"(
  class Net(nn.Module):
      def __init__(self):
          super().__init__()
          self.layers = nn.ModuleList([nn.Linear(2, 2, bias=False) for _ in range(2)])
          self.layers[1].weight = self.layers[0].weight
          nn.init.eye_(self.layers[0].weight)
          self.register_buffer("seen", torch.zeros(0))
          self.gain = 1.0
          self.repeats = 1
          self.shifts = {"all": [torch.zeros(2)]}

      def forward(self, x):
          self.seen = torch.cat([self.seen, x])
          for _ in range(self.repeats):
              x = self.layers[1](self.layers[0](x))
          return x * self.gain + sum(self.shifts["all"])

  model = Net()
)";

TEST(Attributes, AreSetForOneInstanceAlone) {
  const Model model = compile(kTied);
  const Arguments x{{floats({1, 2})}};
  Instance changed(model);
  Instance other(model);
  EXPECT_THAT(changed.call(x), IsCloseTo(floats({1, 2})));
  changed.set("gain", 10.0);
  changed.set("repeats", 2);
  changed.set("layers.0.weight", floats({2, 0, 0, 1}, {2, 2}));

  EXPECT_THAT(changed.call(x), IsCloseTo(floats({160, 20})));
  EXPECT_THAT(changed.clone().get("layers.1.weight"), IsCloseTo(floats({2, 0, 0, 1}, {2, 2})));
  EXPECT_THAT(other.call(x), IsCloseTo(floats({1, 2})));
  EXPECT_THAT(model.get("gain"), IsCloseTo(1.0));

  model.set("gain", -1.0);
  changed.reset();
  EXPECT_THAT(model.call(x), IsCloseTo(floats({-1, -2})));
  EXPECT_THAT(changed.call(x), IsCloseTo(floats({1, 2})));
}

TEST(Attributes, AreCopiedBothWays) {
  const Model model = compile(kTied);
  *model.get("layers.0.weight").as_tensor().data<float>() = 9;
  EXPECT_THAT(model.get("layers.0.weight"), IsCloseTo(floats({1, 0, 0, 1}, {2, 2})));

  const Tensor given = floats({5, 6});
  Dict shifts;
  shifts.set("all", List{given, given});
  model.set("shifts", shifts);
  model.set("seen", given);
  *given.data<float>() = 0;
  *model.get("seen").as_tensor().data<float>() = 0;

  EXPECT_THAT(model.call({{floats({1, 2})}}), IsCloseTo(floats({11, 14})));
  EXPECT_THAT(model.get("seen"), IsCloseTo(floats({5, 6, 1, 2})));
  EXPECT_THAT(*model.get("shifts").as_dict().find("all"),
              IsCloseTo(List{floats({5, 6}), floats({5, 6})}));
}

TEST(Attributes, OfArchivesAndGlobalsOfFiles) {
  Instance archive(Model::from_file(kArchive));
  archive.set("weight", floats({1, 0, 0, 0, 2, 0}, {2, 3}));
  archive.set("order", List{0, 1});
  EXPECT_THAT(archive.call({{floats({1, 1, 1})}}), IsCloseTo(floats({4, 6})));
  EXPECT_THAT(archive.get("calls"), IsCloseTo(1));

  const Model file = compile("\nmode = 'a'\ndef main(): return mode * 2");
  file.set("mode", "b");
  EXPECT_EQ(file.call({}).as_str(), "bb");
}

TEST(Attributes, RefuseWhatDoesNotFit) {
  const Model model = compile(kTied);
  const auto refusal = [&](const char* path, const Value& value, const char* text) {
    EXPECT_THAT([&] { model.set(path, value); }, ThrowsMessage<Error>(HasSubstr(text)));
  };
  refusal("gian", 1.0, "no attribute 'gian'");
  refusal("layers.0", 1, "'layers.0' is a 'Linear', not data");
  refusal("layers.0.weight", floats({1, 2}), "has the sizes [2, 2], not [2]");
  refusal("layers.0.weight", 1, "takes a tensor, not 'int'");
  refusal("seen", 1, "as the buffer 'seen'");
  EXPECT_THAT(model.call({{floats({1, 2})}}), IsCloseTo(floats({1, 2})));
}

/// The message of the error that `work` ends in on a thread with such a stack, if any.
std::string error_with_stack(std::size_t kibibytes, const std::function<void()>& work) {
  std::string message;
  std::function<void()> guarded = [&] {
    try {
      work();
    } catch (const Error& error) {
      message = error.message;
    }
  };
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kibibytes << 10);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, start, &guarded) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return message;
}

TEST(SmallStack, RefusesToCompileButRunsWhatIsPrepared) {
  const Model model = compile(kTied);
  const Arguments x{{floats({1, 2})}};
  EXPECT_THAT(error_with_stack(64, [] { compile(kTied); }), HasSubstr("KiB of stack"));
  EXPECT_THAT(error_with_stack(64, [&] { model.call(x); }), HasSubstr("KiB of stack"));

  model.prepare({.arguments = x});
  Value result;
  EXPECT_EQ(error_with_stack(64, [&] { result = model.call(x); }), "");
  EXPECT_THAT(result, IsCloseTo(floats({1, 2})));
}

TEST(SmallStack, RunsKernelsWithLargeTiles) {
  const Model model = compile(R"(
    CONV = nn.Conv2d(64, 64, 3, padding=1)
    def main(x):
        rows = CONV(x).flatten(2).mT
        return F.scaled_dot_product_attention(rows, rows, rows)
  )");
  const Arguments x{{random_floats({1, 64, 16, 16})}};
  const Value expected = model.call(x);
  Value result;
  EXPECT_EQ(error_with_stack(64, [&] { result = model.call(x); }), "");
  EXPECT_THAT(result, IsCloseTo(expected, 0));
}

TEST(SmallStack, MayBeAFibers) {
  static const Model* model;
  static Value x;
  static Value result;
  const Model attention =
      compile("\ndef main(x): return F.scaled_dot_product_attention(x, x, x) @ x.mT");
  model = &attention;
  x = random_floats({1, 256, 256});
  const Value expected = model->call({{x}});

  constexpr std::ptrdiff_t kBelow = 1 << 20;
  std::vector<char> memory(kBelow + (32 << 10), 1);
  ucontext_t own;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = &memory[kBelow], .ss_size = memory.size() - kBelow};
  fiber.uc_link = &own;
  makecontext(&fiber, [] { result = model->call({{x}}); }, 0);
  swapcontext(&own, &fiber);
  EXPECT_EQ(std::count(memory.begin(), memory.begin() + kBelow, 1), kBelow);
  EXPECT_THAT(result, IsCloseTo(expected, 0));
}

TEST(SmallStack, RunsFactorisations) {
  const Model model = compile("\ndef main(x): return torch.linalg.inv(x)");
  const Arguments x{{random_floats({300, 300})}};
  const Value expected = model.call(x);
  Value result;
  EXPECT_EQ(error_with_stack(64, [&] { result = model.call(x); }), "");
  EXPECT_THAT(result, IsCloseTo(expected, 0));
}

TEST(SmallStack, RefusesToWalkADeepValue) {
  Value nested = List();
  for (int i = 0; i < 900; ++i) nested = List{nested};
  EXPECT_THAT(error_with_stack(64, [&] { repr(nested); }), HasSubstr("nested too deeply"));
}

TEST(SmallStack, EndsARecursionAtRunTime) {
  const Model model = compile("\ndef main(n): return main(n - 1) + 1 if n else 0");
  EXPECT_THAT(model.call({{900}}), IsCloseTo(900));
  EXPECT_THAT(error_with_stack(96, [&] { model.call({{900}}); }), HasSubstr("recursion depth"));
}

TEST(SmallStack, ServesAPlainModelAndRefusesADeepOne) {
  const auto error_of_running = [](const std::string& source) {
    // A sanitizer's frames are larger, and it keeps its own data on the stack.
    const std::size_t kibibytes = std::getenv("BRAZE_SANITIZER") != nullptr ? 1400 : 512;
    return error_with_stack(kibibytes, [&] { compile(source).call({{floats({1, 2})}}); });
  };
  EXPECT_EQ(error_of_running(kTied), "");
  EXPECT_THAT(error_of_running("\ndef main(x): return " + std::string(900, '-') + "x"),
              HasSubstr("nested too deeply for this thread's stack"));
  EXPECT_THAT(error_of_running("\ndef main(x, n=900): return main(x, n - 1) if n else x"),
              HasSubstr("recursion depth"));
}

}  // namespace
}  // namespace braze::testing
