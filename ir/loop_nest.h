#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/kernel.h"

namespace braze::ir {

struct Assignment {
  Expr local;
  Expr value;
};

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    Loop,        ///< Runs `body` for each `index` from 0 to `count`.
    SharedLoop,  ///< Likewise, but each part takes one stretch of the range. Part 0 has the first.
    Lanes,       ///< Runs `body` on the lanes below `count`, which is positive. The other lanes
                 ///< touch no memory and check nothing; what they assign is arbitrary.
    When,        ///< Runs `body` if `condition`, which is no vector.
    Routine,     ///< Runs `body`, which uses no local from outside, with all registers to itself.
    Update,      ///< Computes all values of `assignments` and `stores`, then writes them.
    Prefetch,    ///< Hints that element `index` of buffer `slot`, if there is one, is read soon.
  };

  Kind kind = Kind::Update;
  int slot = 0;
  Sym index;
  Sym count;
  Expr condition;
  Statements body;
  std::vector<Assignment> assignments;
  std::vector<Store> stores;
};

/// An array on the stack, which each part has for itself.
struct Scratch {
  DType dtype = DType::Float32;
  std::int64_t elements = 0;
};

/// A kernel with every decision about loops made.
///
/// No loop binds the index of `lane`: an expression that mentions it is a vector, with one element
/// for each lane. A Local is a vector if its `index` is that one. Every Reduce is over `lane`.
struct LoopNest {
  std::vector<KernelParameter> parameters;
  std::vector<Scratch> scratch;  ///< Buffers whose slots follow those of the parameters.
  Axis lane{0, 1};
  Statements body;
};

/// Every expression that the statement holds directly.
std::vector<Expr> roots_of(const Statement& statement);
/// The terms of `value` that mention `index`.
Sym terms_using(const Sym& value, const Sym& index);
/// By how much `offset` in each lane exceeds that in lane 0, if that is constant.
std::optional<std::vector<std::int64_t>> lane_pattern(const Sym& offset, const Axis& lane);
/// Whether loading all elements from the first to the last, and shuffling, beats a gather.
bool is_dense(const std::vector<std::int64_t>& pattern);

std::string to_text(const LoopNest& nest);
void verify(const LoopNest& nest);

}  // namespace braze::ir
