#pragma once

#include <unordered_map>

#include "ir/kernel.h"

namespace braze::ir {

bool is_index(const Sym& variable);
bool mentions_an_index(const Sym& value);
bool contains(const Syms& variables, const Sym& variable);

/// Finds, and remembers, the indices that expressions mention without binding them.
class FreeIndices {
 public:
  const Syms& of(const Expr& value);
  Syms of(const Store& store);
  bool uses(const Expr& value, const Sym& index) { return contains(of(value), index); }

 private:
  std::unordered_map<Expr, Syms, Expr::Hash> known_;
};

/// How many of `axes`, from the outermost, it takes to bind those of `indices` that they bind.
std::size_t depth_of(const Syms& indices, const Axes& axes);

}  // namespace braze::ir
