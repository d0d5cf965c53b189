#include <gmock/gmock.h>

#include "frontend/frontend.h"

namespace braze::frontend {
namespace {

using testing::HasSubstr;

std::string tree_of(std::string text) { return syntax_tree_text({"test.py", std::move(text)}); }

/// "LINE: TYPE: MESSAGE", or nothing for a valid program.
std::string fault_in(std::string text) {
  try {
    Frontend frontend("");
    ir::source::verify(*frontend.lower_file("test.py", std::move(text)));
  } catch (const Error& error) {
    return std::to_string(error.places.at(0).line) + ": " + error.type + ": " + error.message;
  }
  return "";
}

std::string repeat(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Parser, PrintsTheTree) {
  EXPECT_EQ(tree_of("y = -a ** 2 + b[1:]"), R"(Group
  Assign
    Binary
      Unary -
        Binary
          Name a
          Operand **
            Number 2
      Operand +
        Subscript
          Name b
          Slice
            Number 1
            -
            -
    Name y
)");
}

TEST(Parser, ReadsEquivalentSpellingsAlike) {
  const std::string plain = "if a:\n  b\n  c\n";
  const std::pair<std::string, std::string> kCases[] = {
      {"if a:\r\n  b\r\n  c\r\n", plain},
      {"if a:\r  b\r  c", plain},
      {"\xEF\xBB\xBFif a:\n\tb\n\f\n # note\n\tc\n\t# end", plain},
      {"if \\\n a: b; c;", plain},
      {"'a' \"b\" r'\\n'", "'ab\\\\n'"},
      {"'\\x41\\101\\u00e9\\U0001F642\\q'", "'AAé🙂\\\\q'"},
      {"f'{x = }'", "f'x = {x!r}'"},
      {"f'{{{x}}}'", "'{' f'{x}' '}'"},
      {"with (a as b, c,): pass", "with a as b, c: pass"},
      {"a | b ^ c & d << e + f * g", "a | (b ^ (c & (d << (e + (f * g)))))"},
      {"class _A:\n  __x.__y", "class _A:\n  _A__x._A__y"},
  };
  for (const auto& [text, same] : kCases) EXPECT_EQ(tree_of(text), tree_of(same)) << text;
}

TEST(Parser, AcceptsAllOfPython) {
  for (const char* text : {
           "",
           "async def f[T: int, *U, **P](a, /, b=1, *c: *U, d, **e) -> T: pass",
           "async def f():\n  async with a as b: return [await x async for x in b]",
           "type Pair[T] = tuple[T, T]\ntype = match = case = 1\nmatch(type)",
           "match p:\n  case {'k': [1, *r], **m} | A.B(x, y=(-1+2j | None)) as z if z: pass",
           "match p:\n  case a, *_: pass\n  case _: pass",
           "f'{x!r:>{w}.{p}} {f\"{y['k']}\"} {a != b} {(c := 1)} {d:=5} \\N{DASH}' rf'\\{x}'",
           "try: pass\nexcept* A as e: pass\nelse: pass\nfinally: pass",
           "größe = 0x_f + 0o7 + 0b1 + 1_0.e-1 + .5j + 00 + (1if a else 2) + b'\\xff'",
           "x[*a], x[::, ...], [*b, (c, d)] = *e, lambda *, k=1: (yield)",
           "@a.b[0]\nclass C(B, *bases, metaclass=M): x: int",
           "from ... import (a as b,)\nfrom .m import *\nimport a.b as c, d.e",
       }) {
    EXPECT_EQ(fault_in(text), "") << text;
  }
}

TEST(Parser, NamesTheLineAndCauseOfAFault) {
  const std::pair<std::string, const char*> kCases[] = {
      {"a\nif a\n  b", "2: SyntaxError: expected ':'"},
      {"a\n  b", "2: IndentationError: unexpected indent"},
      {"if a:\nb", "2: IndentationError: expected an indented block"},
      {"if a:\n    b\n  c", "3: IndentationError: unindent"},
      {"if a:\n\tb\n        c", "3: IndentationError: inconsistent use of tabs"},
      {"a\n'''b\nc", "2: SyntaxError: unterminated string"},
      {"f(a,\nb", "1: SyntaxError: '(' was never closed"},
      {"[(a\n]", "2: SyntaxError: closing parenthesis ']'"},
      {"a\nb = “c”", "2: SyntaxError: invalid character U+201C"},
      {"a\n# \xFF", "2: SyntaxError: source code must be valid UTF-8"},
      {std::string("a\n\0", 3), "2: SyntaxError: source code cannot contain null"},
      {"if a:\n    b c\n  d", "2: SyntaxError"},
      {"f(a\n  b)", "1: SyntaxError: invalid syntax; perhaps you forgot a comma"},
      {"a, b := 1", "found ':='"},
      {"012", "leading zeros"},
      {"1__0", "invalid number"},
      {"'\\x4'", "truncated escape"},
      {"f'}'", "single '}'"},
      {"f(a=1, 2)", "positional argument follows keyword"},
      {"f(a=1, a=2)", "keyword argument repeated"},
      {"f() = 1", "cannot assign"},
      {"*a, *b = c", "multiple starred"},
      {"def f(a, a): pass", "duplicate argument 'a'"},
      {"def f(a=1, b): pass", "without a default"},
      {"while a:\n  def f(): break", "2: SyntaxError: 'break' outside loop"},
      {"def f():\n  class A: return", "2: SyntaxError: 'return' outside function"},
      {"def f():\n  nonlocal a", "2: SyntaxError: no binding for nonlocal 'a'"},
      {"def f(a):\n  global a", "2: SyntaxError: name 'a' is assigned to before"},
  };
  for (const auto& [text, fault] : kCases) EXPECT_THAT(fault_in(text), HasSubstr(fault)) << text;
}

TEST(Parser, BoundsNesting) {
  constexpr int kMany = 20'000;
  EXPECT_EQ(fault_in("1" + repeat(" + 1", kMany)), "");
  std::string finallys;
  for (int depth = 0; depth < 40; ++depth) {
    finallys += repeat(" ", depth) + "try: a\n" + repeat(" ", depth) + "finally:\n";
  }
  for (const std::string& text :
       {repeat("(", kMany), repeat("-", kMany) + "a", repeat("not ", kMany) + "a",
        "a" + repeat(".b", kMany), "a" + repeat(" or a", kMany), "a" + repeat(" ** a", kMany),
        repeat("lambda: ", kMany) + "a", repeat("f'{", kMany),
        "if a: b\n" + repeat("elif a: b\n", kMany), "[a" + repeat(" for a in a", kMany) + "]",
        finallys + repeat(" ", 40) + "a"}) {
    EXPECT_THAT(fault_in(text), HasSubstr("nested")) << text.substr(0, 20);
  }
}

TEST(Literal, HasPythonsValue) {
  const std::pair<const char*, const char*> kCases[] = {
      {"-9223372036854775808", "-9223372036854775808"},
      {" 0xff", "255"},
      {"1_0e-1", "1.0"},
      {"-1e999", "-inf"},
      {"[(1,), {'a': None, 2: True}]", "[(1,), {'a': None, 2: True}]"},
  };
  for (const auto& [text, value] : kCases) EXPECT_EQ(repr(parse_literal(text)), value);
}

TEST(Literal, RejectsAnythingElse) {
  for (const char* text :
       {"", "a", "1 + 1", "9223372036854775808", "1j + 1", "[*a]", "1\n2", "..."}) {
    EXPECT_THROW(parse_literal(text), Error) << text;
  }
}

}  // namespace
}  // namespace braze::frontend
