#include "ir/sym.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace braze::ir {
namespace {

const Sym n = Sym::symbol(0, {1, kMaxSize});
const Sym m = Sym::symbol(1, {0, kMaxSize});

TEST(Sym, HasOneFormForEachPolynomial) {
  EXPECT_EQ((n + 1) * (n - 1), n * n - 1);
  EXPECT_EQ(to_text((n + m) * 2 - m * n - 3), "-s0*s1 + 2*s0 + 2*s1 - 3");
}

TEST(Sym, RecoversIndicesFromAFlatOffset) {
  for (const Sym& width : {Sym(7), n, n + 1, n * m, n * 32}) {
    const Sym row = Sym::index(0, m);
    const Sym column = Sym::index(1, width);
    EXPECT_EQ(floor_div(row * width + column, width), row) << to_text(width);
    EXPECT_EQ(mod(row * width + column, width), column) << to_text(width);
  }
}

TEST(Sym, PutsDigitsTogetherAgain) {
  const Sym flat = Sym::index(0, 60);
  EXPECT_EQ(floor_div(flat, 20) * 20 + mod(floor_div(flat, 5), 4) * 5 + mod(flat, 5), flat);
  EXPECT_EQ(mod(flat, 5) + mod(floor_div(flat, 5), 4) * 5 + floor_div(flat, 20) * 20, flat);
}

TEST(Sym, KeepsALaneOutOfAQuotient) {
  const Sym tile = Sym::index(0, 24);
  const Sym lane = Sym::index(1, 16);
  EXPECT_EQ(floor_div(tile * 16 + lane, 32), floor_div(tile, 2));
  EXPECT_EQ(mod(tile * 16 + lane, 32).coefficient_of(lane), Sym(1));
}

TEST(Sym, KeepsARemainderThatStopsASumFromWrapping) {
  for (const Sym& seed : {Sym::symbol(0), Sym::symbol(0, {0, kMaxSize})}) {
    const std::int64_t start = seed.range().high;
    Sym hash = mod(seed, 1000);
    std::int64_t expected = start % 1000;
    for (int round = 0; round < 20; ++round) {
      hash = mod(hash * 31 + 7, 1000);
      expected = (expected * 31 + 7) % 1000;
    }
    EXPECT_EQ(hash.evaluate([&](const Atom&) { return start; }), expected);
  }
}

TEST(Sym, ProvesWhatSlicesNeed) {
  EXPECT_TRUE(known_le(min(m, n), n));
  EXPECT_TRUE(known_le(floor_div(m, 2), m));
  EXPECT_TRUE(known_le(m, m * n));
  EXPECT_FALSE(known_le(n, m));
  EXPECT_FALSE(known_le(1, m));
  EXPECT_FALSE(known_le(min(m, kMaxSize - 1) * min(n, kMaxSize / 2), 0));
}

/// A random expression, beside a function that computes it without simplifying.
struct Sample {
  using Point = std::array<std::int64_t, 4>;
  Sym form;
  std::function<std::int64_t(const Point&)> value;
};

Sample random_sample(std::mt19937& random, int depth) {
  static const Sym size = Sym::symbol(0, {1, 6});
  static const std::array leaves = {size, Sym::symbol(1, {-4, 9}), Sym::index(2, 4),
                                    Sym::index(3, size)};
  const auto leaf = [](std::size_t i) {
    return Sample{leaves[i], [i](const Sample::Point& at) { return at[i]; }};
  };
  const auto constant = [](std::int64_t c) {
    return Sample{c, [c](const Sample::Point&) { return c; }};
  };
  if (depth == 0) {
    return random() % 3 == 0 ? constant(static_cast<int>(random() % 13) - 4) : leaf(random() % 4);
  }
  const unsigned kind = random() % 8;
  const Sample a = random_sample(random, depth - 1);
  Sample b = random_sample(random, static_cast<int>(random() % depth));
  if (kind >= 6) b = random() % 3 == 0 ? leaf(0) : constant(1 + static_cast<int>(random() % 12));
  const auto apply = [kind](const Sym& x, const Sym& y) {
    switch (kind) {
      case 0: return x * y;
      case 1: return x * 4 + y;
      case 2: return x + y;
      case 3: return x - y;
      case 4: return min(x, y);
      case 5: return max(x, y);
      case 6: return floor_div(x, y);
      default: return mod(x, y);
    }
  };
  return {apply(a.form, b.form),
          [=](const Sample::Point& at) { return apply(a.value(at), b.value(at)).constant(); }};
}

TEST(Sym, SimplifiesAndProvesSoundlyOnRandomExpressions) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const Sample a = random_sample(random, 4);
    const Sample b = random_sample(random, 2);
    const bool proved = known_le(a.form, b.form);
    for (int trial = 0; trial < 12; ++trial) {
      const auto below = [&](std::int64_t limit) { return static_cast<int>(random() % limit); };
      const std::int64_t size = 1 + below(6);
      const Sample::Point at{size, below(14) - 4, below(4), below(size)};
      const std::int64_t expected = a.value(at);
      ASSERT_EQ(a.form.evaluate([&](const Atom& atom) { return at[atom.id]; }), expected)
          << to_text(a.form);
      ASSERT_GE(expected, a.form.range().low) << to_text(a.form);
      ASSERT_LE(expected, a.form.range().high) << to_text(a.form);
      ASSERT_TRUE(!proved || expected <= b.value(at)) << to_text(a.form - b.form);
    }
  }
}

/// What a permutation and a reshape do to a flat index below 144.
Sym shuffled_digits(const Sym& flat, std::mt19937& random) {
  std::array bases{2, 2, 3, 3, 4};
  std::ranges::shuffle(bases, random);
  std::vector<std::pair<Sym, int>> digits;
  int weight = 1;
  for (const int base : bases) {
    digits.emplace_back(mod(floor_div(flat, weight), base), base);
    weight *= base;
  }
  std::ranges::rotate(digits, digits.begin() + static_cast<int>(random() % digits.size()));
  std::ranges::reverse(digits);
  Sym result = 0;
  for (const auto& [digit, base] : digits) result = result * base + digit;
  return result;
}

TEST(Sym, KeepsTheValueOfIndicesThroughRandomReshapes) {
  const Sym row = Sym::index(0, 9);
  const Sym lane = Sym::index(1, 16);
  const Sym flat = Sym::index(2, 144);
  for (unsigned seed = 0; seed < 200; ++seed) {
    const auto reshape_twice = [seed](const Sym& index) {
      std::mt19937 random(seed);
      return shuffled_digits(shuffled_digits(index, random), random);
    };
    const Sym whole = reshape_twice(flat);
    const Sym tiled = whole.substitute(flat, row * 16 + lane);
    for (int i = static_cast<int>(seed % 7); i < 144; i += 7) {
      const std::array at{i / 16, i % 16, i};
      const auto value = [&](const Atom& atom) { return at[atom.id]; };
      ASSERT_EQ(Sym(whole.evaluate(value)), reshape_twice(i)) << to_text(whole);
      ASSERT_EQ(tiled.evaluate(value), whole.evaluate(value)) << to_text(tiled);
    }
  }
}

}  // namespace
}  // namespace braze::ir
