#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "frontend/frontend.h"
#include "frontend/prelude_files.h"

namespace braze::frontend {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string graph_of(std::string text) {
  Frontend frontend("");
  const auto function = frontend.lower_file("test.py", std::move(text));
  verify(*function);
  return to_text(*function);
}

/// The graph as one line, without temporaries or indentation.
std::string outline_of(std::string text) {
  std::istringstream words(graph_of(std::move(text)));
  std::string outline;
  for (std::string word; words >> word;) {
    if (!word.starts_with('%') && word != "=") outline += word + ' ';
  }
  return outline;
}

void expect_outlines(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [text, part] : cases) EXPECT_THAT(outline_of(text), HasSubstr(part)) << text;
}

TEST(Lowering, GivesALoopItsCounterAndLiveSlots) {
  EXPECT_THAT(graph_of("def f(xs, total):\n for x in xs: total += x\n return total"), HasSubstr(R"(
    def f(xs, total)
      %0 = load xs@local0
      %1 = sequence %0
      %2 = constant 0
      store .position@local3 %2
      loop %1 inside[1 3] after[1]
        %3 = load .position@local3
        %4 = len %1
        %5 = lt %3, %4
        if %5 after[1]
        else
          break
        %6 = item_at %1, %3
        %7 = constant 1
        %8 = add %3, %7
        store .position@local3 %8
        store x@local2 %6
        %9 = load total@local1
        %10 = load x@local2
        %11 = add_ %9, %10
        store total@local1 %11
      %12 = load total@local1
      return %12
)"));
}

TEST(Lowering, ResolvesNamesAsPythonDoes) {
  expect_outlines({
      {"def f(a):\n return lambda: a", "load a@local0 store a@cell0 function <lambda> @cell0"},
      {"def f():\n def g():\n  nonlocal a\n  a = 1\n a = 0", "def g() constant 1 store a@cell0"},
      {"def f():\n global a\n a = 1", "store a@global"},
      {"class A:\n a = b\n def f(): a",
       "load b@class store a@class function f def f() load a@global"},
      {"def f(a):\n class A: b = a", "load a@cell1 store b@class"},
      {"class A:\n def f(s): super()", "load super@global load __class__@cell0 load s@local0 call"},
      {"class A:\n [a for i in a]", "load a@class list"},
      {"class A:\n [a for i in a]", "load a@global append"},
      {"[b := i for i in a]\ni", "load i@local0 store b@global append load i@global"},
  });
}

TEST(Lowering, SpellsOutSugar) {
  expect_outlines({
      {"-9223372036854775808", "constant -9223372036854775808"},
      {"9223372036854775808", "unsupported an integer beyond 64 bits"},
      {"a not in b", "load a@global load b@global contains not"},
      {"if not a: b", "load a@global if else load b@global"},
      {"a < b < c", "load b@global lt if after[0] load c@global lt store .and@local0 else"},
      {"a[f()] += 1", "call getitem constant 1 add_ setitem"},
      {"a, *b = c", "unpack into 2 star 1"},
      {"(a, *b)", "list load b@global helper _extend helper tuple"},
      {"f'{a!r:>3}'", "helper repr constant '>3' helper format"},
      {"import a.b", "import a.b import a store a@global"},
      {"from ..a import b as c", "import ..a import_from b store c@global"},
      {"class A: n: List[int]", "constant 'n' constant 'List[int]' helper _annotate"},
      {"def f(): yield 1", "constant 1 yield constant None return"},
      {"assert a, b", "if else load b@global helper AssertionError raise"},
      {"match a:\n case 1 | None: b", "constant None is"},
  });
}

TEST(Lowering, RunsCleanupsOnEveryWayOut) {
  expect_outlines({
      {"while a:\n try: break\n finally: b", "store .leaving@local0 load b@global break"},
      {"try: a\nfinally: b", "except load b@global raise load b@global"},
      {"def f():\n with a: return 1", "getattr __exit__ call return"},
  });
}

TEST(Lowering, DropsWhatFollowsAnExit) {
  EXPECT_THAT(outline_of("def f():\n return 1\n unreached"), Not(HasSubstr("unreached")));
}

TEST(Liveness, FollowsJumps) {
  expect_outlines({
      {"def f(a, b):\n while c:\n  a = 1\n  if a: continue\n  b = a\n return b",
       "loop inside[1] after[1]"},
      {"def f(a):\n while c:\n  a\n  while c:\n   if c: pass",
       "load c@global if after[0] constant None return"},
      {"def f(a):\n try:\n  if c: pass\n  a = 1\n except: a",
       "try inside[0] load c@global if after[0]"},
      {"def f(a):\n if c: pass\n raise c\n a", "if load c@global raise"},
  });
}

TEST(Ranges, PointAtTheMethodInAChainOfLines) {
  Frontend frontend("");
  const auto function = frontend.lower_expression("test.py", "('é'\n  .f('é') + 1)");
  const ir::SourceRange call = function->body.at(3).range;
  const auto caller = std::make_shared<ir::Trace>(ir::Trace{function->range, "outer"});
  const auto places = ir::places_of(std::make_shared<ir::Trace>(ir::Trace{call, "inner", caller}));
  ASSERT_EQ(places.size(), 2);
  EXPECT_EQ(std::tuple(places[0].line, places[0].column, places[0].width), std::tuple(2, 4, 6));
  EXPECT_EQ(places[0].text, "  .f('é') + 1)");
  EXPECT_EQ(places[1].note, "in 'inner', called here");
}

TEST(Loader, FindsModulesAndPackagesUnderTheRoot) {
  namespace fs = std::filesystem;
  const fs::path root = testing::TempDir() + "braze_loader_" + std::to_string(getpid());
  for (const char* file :
       {"a/__init__.py", "a/b.py", "plain/c.py", "builtins.py", "builtins/d.py"}) {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << "x = 1";
  }
  Frontend frontend(root);
  for (const auto& [name, is_package] :
       {std::pair{"a", true}, {"a.b", false}, {"plain", true}, {"plain.c", false}}) {
    const auto module = frontend.load(name);
    EXPECT_NE(module.body, nullptr) << name;
    EXPECT_EQ(module.is_package, is_package) << name;
  }
  EXPECT_EQ(frontend.load("missing").body, nullptr);
  EXPECT_TRUE(frontend.load("builtins").body->range.file->is_prelude);
  EXPECT_EQ(frontend.load("builtins.d").body, nullptr);
  fs::remove_all(root);
}

TEST(Prelude, IsValidPython) {
  for (const PreludeFile& file : prelude_files()) {
    EXPECT_NO_THROW(graph_of(std::string(file.text))) << file.path;
  }
}

}  // namespace
}  // namespace braze::frontend
