#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "ir/kernel.h"

namespace braze::ir {

std::string to_text(const Axes& axes);                             ///< `i0 < 8, i1 < s0`
std::string to_text(std::span<const KernelParameter> parameters);  ///< `b0: f32*, s0, p2: f64`

/// Prints expressions that share parts: an operation or a load gets a line, such as
/// `%1 = exp(%0)`, the first time it is met.
class ExprPrinter {
 public:
  explicit ExprPrinter(std::string& text, int depth = 1) : text_(text), depth_(depth) {}

  /// What stands for `value`, after any lines that it needs.
  std::string name(const Expr& value);
  /// `b0[i0 + %1]`
  std::string element(int slot, const Sym& offset, const Expr& gathered);
  void line(const std::string& content);

 private:
  std::string describe(const ExprNode& node);

  std::string& text_;
  int depth_;
  std::unordered_map<Expr, int, Expr::Hash> numbers_;
};

}  // namespace braze::ir
