#include "passes/schedule/stages.h"

#include <algorithm>
#include <map>

#include "passes/schedule/image_rows.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/schedule.h"
#include "runtime/fail.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using ir::ScalarOp;
using ir::Statement;

/// Makes a nest part of another, where one thread runs all of it.
class Inliner {
 public:
  /// `slots` and `variables` say what the nest's parameters are there.
  Inliner(NestBuilder& builder, std::vector<int> slots, std::map<Sym, Sym, Sym::Order> variables)
      : builder_(builder), slots_(std::move(slots)), variables_(std::move(variables)) {}

  void run(ir::LoopNest nest) {
    BRAZE_ASSERT(nest.lane.extent == builder_.lane().extent);
    variables_[nest.lane.index] = builder_.lane().index;
    for (const ir::Scratch& scratch : nest.scratch) {
      slots_.push_back(builder_.scratch(scratch.dtype, scratch.elements));
    }
    for (Statement& statement : nest.body) adapt(statement);
    builder_.routine([&] { builder_.append(std::move(nest.body)); });
  }

 private:
  void adapt(Sym& value) const {
    value = value.substitute([&](const Sym& variable) {
      const auto found = variables_.find(variable);
      return found == variables_.end() ? std::nullopt : std::optional(found->second);
    });
  }

  void adapt(ExprNode& node) const {
    adapt(node.index);
    if (node.kind == ExprNode::Kind::Load || node.kind == ExprNode::Kind::Scalar) {
      node.slot = slots_[node.slot];
    }
    if (node.kind == ExprNode::Kind::Reduce) node.axes = {builder_.lane()};
  }

  void adapt(Statement& statement) {
    adapt(statement.count);
    if (statement.kind == Statement::Kind::SharedLoop) statement.kind = Statement::Kind::Loop;
    if (statement.kind == Statement::Kind::Loop) {
      // An extent of 1 would leave the loop no index to bind.
      const Sym index = builder_.fresh().make(max(statement.count, 2)).index;
      if (!statement.index.is_constant()) variables_[statement.index] = index;
      statement.index = index;
    } else if (statement.kind == Statement::Kind::Prefetch) {
      adapt(statement.index);
      statement.slot = slots_[statement.slot];
    }
    std::vector<Expr*> places{&statement.condition};
    for (auto& [local, value] : statement.assignments)
      places.insert(places.end(), {&local, &value});
    for (ir::Store& store : statement.stores) {
      store.slot = slots_[store.slot];
      adapt(store.offset);
      places.insert(places.end(), {&store.gathered, &store.value});
    }
    std::erase_if(places, [](const Expr* place) { return !*place; });
    Exprs roots;
    for (const Expr* place : places) roots.push_back(*place);
    roots = ir::rewrite(roots, [&](ExprNode& node) { adapt(node); });
    for (std::size_t i = 0; i < roots.size(); ++i) *places[i] = roots[i];
    for (Statement& inner : statement.body) adapt(inner);
  }

  NestBuilder& builder_;
  std::vector<int> slots_;
  std::map<Sym, Sym, Sym::Order> variables_;
};

/// The latest rows that a stage has made. Row `y` has the place `y % read.count`.
struct Ring {
  RowsRead read;
  int rows = 0;    ///< The slot of their elements.
  int labels = 0;  ///< The slot that says which row of all images is in each place.
};

class StagesLowering {
 public:
  StagesLowering(NestBuilder& builder, const ir::Kernel& kernel, const ir::Target& target)
      : builder_(builder),
        stages_(kernel.stages),
        target_(target),
        first_ring_(static_cast<int>(kernel.parameters.size())) {
    for (const ir::Kernel& stage : stages_) axes_.push_back(*image_axes_of(stage));
    for (int i = 0; i < first_ring_; ++i) slots_.push_back(i);
    for (int i = 0; i + 1 < std::ssize(stages_); ++i) {
      const RowsRead read = *rows_read_by(stages_[i + 1], first_ring_ + i, axes_[i]);
      const DType dtype = stages_[i].stores[0].value->dtype;
      slots_.push_back(builder.scratch(dtype, read.count * axes_[i].row_elements()));
      rings_.push_back({read, slots_.back(), builder.scratch(DType::Int64, read.count)});
    }
  }

  void run() {
    for (const Ring& ring : rings_) {
      builder_.loop(ring.read.count, false, [&](const Sym& place) {
        builder_.store({{ring.labels, place, {}, expr::index(-1)}});
      });
    }
    const ImageAxes& last = axes_.back();
    builder_.loop(last.image.extent * last.height(), true, [&](const Sym& task) {
      make_row(rings_.size(), floor_div(task, last.height()), mod(task, last.height()));
    });
  }

 private:
  void make_row(std::size_t stage, const Sym& image, const Sym& row) {
    if (stage > 0) provide_rows(stage - 1, image, row);
    // The symbols of a kernel have no negative ids.
    const Sym image_symbol = Sym::symbol(-1, {0, ir::kMaxSize});
    const Sym row_symbol = Sym::symbol(-2, {0, axes_[stage].height() - 1});
    std::vector<int> slots = slots_;
    slots.resize(slots.size() + 2);
    Inliner(builder_, std::move(slots), {{image_symbol, image}, {row_symbol, row}})
        .run(schedule(one_row_of(stage, image_symbol, row_symbol), target_));
  }

  void provide_rows(std::size_t stage, const Sym& image, const Sym& readers_row) {
    const Ring& ring = rings_[stage];
    const std::int64_t height = axes_[stage].height();
    builder_.loop(ring.read.count, false, [&](const Sym& i) {
      // A row of padding stands for the nearest real one.
      const Sym row = min(max(readers_row * ring.read.stride + ring.read.first + i, 0), height - 1);
      const Sym place = mod(row, ring.read.count);
      const Expr label = expr::index(image * height + row);
      const Expr held = expr::load(DType::Int64, ring.labels, place);
      builder_.when(expr::apply(ScalarOp::Ne, {held, label}), [&] {
        make_row(stage, image, row);
        builder_.store({{ring.labels, place, {}, label}});
      });
    });
  }

  [[nodiscard]] Sym place_in_ring(std::size_t stage, const RowOffset& offset) const {
    return mod(offset.row, rings_[stage].read.count) * axes_[stage].row_elements() + offset.within;
  }

  /// A kernel with two further parameters, which reads and writes rings in the place of images.
  ir::Kernel one_row_of(std::size_t stage, const Sym& image, const Sym& row) {
    ir::Kernel kernel = stages_[stage];
    const ImageAxes& axes = axes_[stage];
    for (const Sym& symbol : {image, row}) {
      kernel.parameters.push_back({ir::KernelParameter::Kind::Size, DType::Int64, symbol});
    }
    Substitution fix(builder_.free(), {axes.image.index, axes.row.index}, {image, row});
    const auto adapt = [&](Expr& root) {
      root = fix(ir::rewrite({&root, 1}, [&](ExprNode& node) {
        if (node.kind != ExprNode::Kind::Load || node.slot < first_ring_) return;
        node.index = place_in_ring(stage - 1, split_offset(node.index, axes, axes_[stage - 1]));
      })[0]);
    };
    kernel.axes = {axes.pixel, axes.channel};
    if (kernel.contraction) {
      kernel.contraction->rows = {axes.pixel};
      adapt(kernel.contraction->left);
      adapt(kernel.contraction->right);
    }
    ir::Store& store = kernel.stores[0];
    adapt(store.value);
    store.offset = stage < rings_.size() ? place_in_ring(stage, {row, flat_position(kernel.axes)})
                                         : fix(store.offset);
    return kernel;
  }

  NestBuilder& builder_;
  const std::vector<ir::Kernel>& stages_;
  const ir::Target& target_;
  const int first_ring_;  ///< Among the parameters of a stage.
  std::vector<ImageAxes> axes_;
  std::vector<Ring> rings_;
  std::vector<int> slots_;  ///< For each parameter of a stage.
};

}  // namespace

ir::LoopNest schedule_stages(const ir::Kernel& kernel, const ir::Target& target) {
  NestBuilder builder(kernel, target.vector_bytes / static_cast<int>(sizeof(float)));
  StagesLowering(builder, kernel, target).run();
  return builder.finish();
}

}  // namespace braze::passes::scheduling
