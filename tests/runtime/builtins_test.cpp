#include <cmath>
#include <limits>

#include "tests/runtime/calls.h"

namespace braze::runtime {
namespace {

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

TEST(Builtins, FollowPythonsArithmetic) {
  expect_outcomes({
      {"add", {true, true}, "2"},
      {"and", {true, false}, "False"},
      {"floordiv", {-7, 2}, "-4"},
      {"floordiv", {1.0, 0.1}, "9.0"},
      {"mod", {-7, 3}, "2"},
      {"mod", {6.0, -3}, "-0.0"},
      {"pow", {3, 2}, "9"},
      {"pow", {2, -1}, "0.5"},
      {"pow", {-3, 5, 7}, "2"},
      {"rshift", {-1, 200}, "-1"},
      {"round", {2.5}, "2"},
      {"float.round", {2.675, 2}, "2.67"},
      {"int.round", {25, -1}, "20"},
      {"eq", {(std::int64_t{1} << 53) + 1, 0x1p53}, "False"},
      {"hash", {Tuple{{1, 2.0}}}, "-3550055125485641917"},
      {"truediv", {1, 0}, "ZeroDivisionError: division by zero"},
      {"lshift", {1, -1}, "ValueError: negative shift count"},
      {"sub", {"a", 1}, "TypeError: unsupported operand type(s) for -: 'str' and 'int'"},
      {"pow", {-8, 0.5}, "unsupported: the complex result of -8 ** 0.5 is not supported yet"},
  });
}

TEST(Builtins, WrapIntsRatherThanTrap) {
  expect_outcomes({
      {"add", {kHighest, 1}, "-9223372036854775808"},
      {"floordiv", {kLowest, -1}, "-9223372036854775808"},
      {"mod", {kLowest, -1}, "0"},
      {"pow", {2, kHighest}, "0"},
      {"math.factorial", {kHighest}, "0"},
      {"slice", {"abc", 1, kHighest, kHighest}, "'b'"},
      {"mul", {"ab", kHighest}, "MemoryError: the result would be too long"},
  });
}

TEST(Builtins, CheckTheirArguments) {
  EXPECT_EQ(find_builtin("frobnicate"), nullptr);
  EXPECT_EQ(find_builtin("len")->result, Value::Tag::Int);
  EXPECT_EQ(find_builtin("add")->result, std::nullopt);
  expect_outcomes({
      {"len", {}, "TypeError: expected 1 argument, got 0"},
      {"int", {1, 2, 3}, "TypeError: expected at most 2 arguments, got 3"},
      {"math.sqrt", {"4"}, "TypeError: must be real number, not str"},
      {"chr", {1.5}, "TypeError: 'float' object cannot be interpreted as an integer"},
  });
}

TEST(Builtins, ParseNumbers) {
  expect_outcomes({
      {"int", {" -1_000 "}, "-1000"},
      {"int", {"0x_fF", 0}, "255"},
      {"int", {"010", 0}, "ValueError: invalid literal for int() with base 0: '010'"},
      {"int", {NAN}, "ValueError: cannot convert float NaN to integer"},
      {"float", {"-Infinity"}, "-inf"},
      {"float", {"1e999"}, "inf"},
      {"float", {"1__0"}, "ValueError: could not convert string to float: '1__0'"},
      {"hex", {-255}, "'-0xff'"},
  });
}

TEST(Builtins, RaiseOutsideTheDomainOfMath) {
  expect_outcomes({
      {"math.log", {8, 2}, "3.0"},
      {"math.floor", {-0.5}, "-1"},
      {"math.comb", {62, 31}, "465428353255261088"},
      {"math.isqrt", {kHighest}, "3037000499"},
      {"math.gamma", {5}, "24.0"},
      {"math.exp", {INFINITY}, "inf"},
      {"math.log", {0}, "ValueError: math domain error"},
      {"math.lgamma", {-1}, "ValueError: math domain error"},
      {"math.exp", {1000}, "OverflowError: math range error"},
  });
}

TEST(Builtins, CountCharactersRatherThanBytes) {
  expect_outcomes({
      {"len", {"naïve"}, "5"},
      {"getitem", {"naïve", -3}, "'ï'"},
      {"slice", {"naïve", kNone, kNone, -2}, "'eïn'"},
      {"str.find", {"éaéa", "a", 2}, "3"},
      {"str.center", {"é", 4, "·"}, "'·é··'"},
      {"str.replace", {"éa", "", "-"}, "'-é-a-'"},
      {"str.upper", {"straße"}, "'STRASSE'"},
      {"ord", {"€"}, "8364"},
      {"ascii", {"é\n'"}, R"('"\\xe9\\n\'"')"},
  });
}

TEST(Builtins, CutAndJoinStrs) {
  expect_outcomes({
      {"str.split", {" a  b c ", kNone, 1}, "['a', 'b c ']"},
      {"str.rsplit", {"a,b,,c", ",", 2}, "['a,b', '', 'c']"},
      {"str.splitlines", {"a\r\nb\n"}, "['a', 'b']"},
      {"str.rpartition", {"abc", "."}, "('', '', 'abc')"},
      {"str.strip", {"xxaxy", "xy"}, "'a'"},
      {"str.title", {"it's a1b"}, R"("It'S A1B")"},
      {"str.zfill", {"-5", 4}, "'-005'"},
      {"str.endswith", {"net.py", Tuple{{".pt", ".py"}}}, "True"},
      {"str.join",
       {", ", List{"a", 1}},
       "TypeError: sequence item 1: expected str instance, int found"},
  });
}

TEST(Builtins, FormatAsPythonDoes) {
  const Value named = call("dict", {"w", 6, "xs", List{7}});
  expect_outcomes({
      {"format", {1234567.891, ">+15,.2f"}, "'  +1,234,567.89'"},
      {"format", {1234, "08,"}, "'0,001,234'"},
      {"format", {255, "#010_b"}, "'0b1111_1111'"},
      {"format", {100.0, ".3"}, "'1e+02'"},
      {"format", {0.00001, "g"}, "'1e-05'"},
      {"format", {-0.001, "z.1%"}, "'-0.1%'"},
      {"format", {true, "^5"}, "'  1  '"},
      {"format", {Tensor::of(DType::Float32, {}, {0.25}), ".1e"}, "'2.5e-01'"},
      {"format", {1.5, "d"}, "ValueError: Unknown format code 'd' for object of type 'float'"},
      {"mod", {"%-4s|%05.1f|%#x|%r%%", Tuple{{"a", 2.25, 255, "b"}}}, R"("a   |002.2|0xff|'b'%")"},
      {"mod", {"%(w)03d", named}, "'006'"},
      {"mod", {"%d %d", 1}, "TypeError: not enough arguments for format string"},
      {"str.format", {"{{{!r:>{w}}}}{xs[0]}", Tuple{{"a"}}, named}, R"("{   'a'}7")"},
      {"str.format", {"{x}", Tuple{}, named}, "KeyError: 'x'"},
  });
}

TEST(Builtins, ChangeContainersInPlace) {
  const Value list = List{1, 2};
  const Value dict = Dict{};
  const Value object = call("object", {Object{std::make_shared<ClassInfo>(ClassInfo{1, "Cache"})}});
  expect_outcomes({
      {"append", {list, 3}, "None"},
      {"insert", {list, -99, 0}, "None"},
      {"setitem", {list, -1, "z"}, "None"},
      {"delitem", {list, 1}, "None"},
      {"identity", {list}, "[0, 2, 'z']"},
      {"contains", {list, 2.0}, "True"},
      {"lt", {list, List{0, 3}}, "True"},
      {"getitem", {list, 3}, "IndexError: list index out of range"},
      {"setitem", {dict, 1, "a"}, "None"},
      {"setitem", {dict, true, "b"}, "None"},
      {"identity", {dict}, "{1: 'b'}"},
      {"getitem", {dict, "k"}, "KeyError: 'k'"},
      {"getitem", {dict, list}, "TypeError: unhashable type: 'list'"},
      {"getfield", {object, "n"}, "AttributeError: 'Cache' object has no attribute 'n'"},
      {"setfield", {object, "n", 4}, "None"},
      {"getfield", {object, "n"}, "4"},
  });
}

TEST(Builtins, DrawTheSameKeysAfterTheSameSeed) {
  Context context;
  const auto first_keys = [&](int seed) {
    find_builtin("random.seed")->call(context, List{seed});
    return List{find_builtin("random.key")->call(context, {}),
                find_builtin("random.key")->call(context, {})};
  };
  const List keys = first_keys(1);
  EXPECT_FALSE(equal(keys[0], keys[1]));
  EXPECT_FALSE(equal(keys, first_keys(2)));
  EXPECT_TRUE(equal(keys, first_keys(1)));
}

}  // namespace
}  // namespace braze::runtime
