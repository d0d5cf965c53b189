#pragma once

#include <functional>
#include <string>
#include <vector>

#include "codegen/cuda/space.h"

namespace braze::codegen::cuda {

/// The running results of reductions over the same axes, in one thread.
class Accumulators {
 public:
  /// Declares them. `sharers` threads divide the terms.
  Accumulators(Printer& printer, std::vector<ir::Expr> reductions, int sharers);

  /// The terms, in the guise of stores: the slot is the reduction's number, and the offset is the
  /// term's position in it.
  [[nodiscard]] Stores terms() const;
  void add(const Stores& terms);

  /// Whether a sum is long enough to lose digits, unless it is added up in blocks.
  [[nodiscard]] bool has_blocks() const;
  void end_block();

  /// Gives each reduction its value. `share` joins the results of the threads, given the names of a
  /// thread's own and of the function that joins two.
  void finish(const std::function<std::string(const std::string&, const std::string&)>& share);

 private:
  struct Running {
    ir::Expr reduction;
    std::string type;
    std::string name;
    std::string blocks;  ///< The sum of the blocks before, if it has blocks.
  };

  static std::string joined(const Running& running, const std::string& a, const std::string& b);

  Printer& printer_;
  std::vector<Running> running_;
};

}  // namespace braze::codegen::cuda
