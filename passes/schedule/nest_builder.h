#pragma once

#include <functional>
#include <optional>

#include "ir/loop_nest.h"
#include "passes/schedule/rewriting.h"

namespace braze::passes::scheduling {

/// How to run through one axis.
struct LoopPlan {
  Axis axis;
  bool is_vector = false;
  int copies = 1;  ///< Points, or vectors, to a trip.
  bool is_shared = false;
};
using LoopPlans = std::vector<LoopPlan>;

/// Appends statements to a loop nest, within the loops that are open.
class NestBuilder {
 public:
  NestBuilder(const ir::Kernel& kernel, int lanes);

  FreshAxes& fresh() { return fresh_; }
  ir::FreeIndices& free() { return free_; }
  [[nodiscard]] const Axis& lane() const { return nest_.lane; }
  [[nodiscard]] int lanes() const { return static_cast<int>(lane().extent.constant()); }
  /// Whether a vector loop is open, so that the lanes are taken.
  [[nodiscard]] bool in_vector_loop() const { return in_vector_loop_; }
  /// Which lanes are within the extent of the open vector loop.
  [[nodiscard]] Expr active_lanes() const;
  /// Whether `index` is the lane, or counts a loop that is open.
  [[nodiscard]] bool is_bound(const Sym& index) const { return ir::contains(bound_, index); }
  /// The index of the shared loop, if one is open, or else 0.
  [[nodiscard]] const Sym& task() const { return task_; }
  [[nodiscard]] std::int64_t scratch_bytes() const;

  void loop(const Sym& count, bool is_shared, const std::function<void(const Sym&)>& body);
  /// `body` gets the positions on the axis that one trip covers. It is called for each loop that
  /// the plan needs, as there may be a remainder.
  void loop(const LoopPlan& plan, const std::function<void(const Syms&)>& body);

  void routine(const std::function<void()>& body);
  void when(const Expr& condition, const std::function<void()>& body);
  /// Appends statements that were built elsewhere.
  void append(ir::Statements statements);

  Expr local(DType dtype, bool is_vector);
  /// Keeps `values` in new locals.
  Exprs keep(const Exprs& values);
  /// Returns its slot.
  int scratch(DType dtype, std::int64_t elements);
  void assign(std::vector<ir::Assignment> assignments);
  void store(Stores stores);
  void prefetch(int slot, const Sym& offset);

  ir::LoopNest finish() { return std::move(nest_); }

 private:
  void enclose(ir::Statement statement, const std::function<void()>& body);
  void vector_loop(const LoopPlan& plan, const std::function<void(const Syms&)>& body);

  FreshAxes fresh_;
  ir::FreeIndices free_;
  ir::LoopNest nest_;
  ir::Statements* block_ = &nest_.body;
  Syms bound_;
  Sym task_;
  bool in_vector_loop_ = false;
  Sym active_count_;
  int locals_ = 0;
};

/// The largest divisor of `count` that is at most `limit`.
int largest_divisor(std::int64_t count, int limit);
/// How many vectors, up to `limit`, a trip through `extent` should take to leave little over.
int copies_for(const Sym& extent, int lanes, int limit);

}  // namespace braze::passes::scheduling
