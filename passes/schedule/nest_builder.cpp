#include "passes/schedule/nest_builder.h"

#include <algorithm>
#include <utility>

namespace braze::passes::scheduling {

using Kind = ir::Statement::Kind;

NestBuilder::NestBuilder(const ir::Kernel& kernel, int lanes)
    : fresh_(kernel),
      nest_{.parameters = kernel.parameters, .lane = fresh_.make(lanes)},
      bound_{nest_.lane.index},
      active_count_(lanes) {}

Expr NestBuilder::active_lanes() const {
  return ir::expr::apply(ir::ScalarOp::Lt,
                         {ir::expr::index(lane().index), ir::expr::index(active_count_)});
}

std::int64_t NestBuilder::scratch_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [dtype, elements] : nest_.scratch) {
    bytes += elements * static_cast<std::int64_t>(size_of(dtype));
  }
  return bytes;
}

void NestBuilder::enclose(ir::Statement statement, const std::function<void()>& body) {
  ir::Statements* const outer = std::exchange(block_, &statement.body);
  body();
  block_ = outer;
  block_->push_back(std::move(statement));
}

void NestBuilder::loop(const Sym& count, bool is_shared,
                       const std::function<void(const Sym&)>& body) {
  if (known_le(count, 0)) return;
  if (count == 1 && !is_shared) return body(0);
  const Sym index = fresh_.make(count).index;
  bound_.push_back(index);
  if (is_shared) task_ = index;
  enclose({.kind = is_shared ? Kind::SharedLoop : Kind::Loop, .index = index, .count = count},
          [&] { body(index); });
  if (is_shared) task_ = 0;
  bound_.pop_back();
}

void NestBuilder::loop(const LoopPlan& plan, const std::function<void(const Syms&)>& body) {
  if (plan.is_vector) {
    in_vector_loop_ = true;
    vector_loop(plan, body);
    in_vector_loop_ = false;
    return;
  }
  const Sym extent = max(plan.axis.extent, 0);
  const Sym trips = floor_div(extent, plan.copies);
  loop(trips, plan.is_shared, [&](const Sym& trip) {
    Syms positions;
    for (int copy = 0; copy < plan.copies; ++copy) positions.push_back(trip * plan.copies + copy);
    body(positions);
  });
  loop(mod(extent, plan.copies), plan.is_shared,
       [&](const Sym& trip) { body({trips * plan.copies + trip}); });
}

void NestBuilder::vector_loop(const LoopPlan& plan, const std::function<void(const Syms&)>& body) {
  const Sym extent = max(plan.axis.extent, 0);
  const int step = plan.copies * lanes();
  loop(floor_div(extent, step), plan.is_shared, [&](const Sym& trip) {
    Syms positions;
    for (int copy = 0; copy < plan.copies; ++copy) {
      positions.push_back(trip * step + copy * lanes() + lane().index);
    }
    body(positions);
  });
  const Sym rest = mod(extent, step);
  const Sym start = floor_div(extent, step) * step;
  const std::optional<Sym> whole = exact_div(rest, lanes());
  loop(whole.value_or(ceil_div(rest, lanes())), plan.is_shared, [&](const Sym& trip) {
    const Syms position{start + trip * lanes() + lane().index};
    if (whole) return body(position);
    active_count_ = rest - trip * lanes();
    enclose({.kind = Kind::Lanes, .count = active_count_}, [&] { body(position); });
    active_count_ = lanes();
  });
}

void NestBuilder::routine(const std::function<void()>& body) {
  enclose({.kind = Kind::Routine}, body);
}

void NestBuilder::when(const Expr& condition, const std::function<void()>& body) {
  enclose({.kind = Kind::When, .condition = condition}, body);
}

void NestBuilder::append(ir::Statements statements) {
  std::ranges::move(statements, std::back_inserter(*block_));
}

Expr NestBuilder::local(DType dtype, bool is_vector) {
  return Expr({.kind = ExprNode::Kind::Local,
               .dtype = dtype,
               .slot = locals_++,
               .index = is_vector ? lane().index : 0});
}

Exprs NestBuilder::keep(const Exprs& values) {
  Exprs locals;
  std::vector<ir::Assignment> assignments;
  for (const Expr& value : values) {
    locals.push_back(local(value->dtype, free_.uses(value, lane().index)));
    assignments.push_back({locals.back(), value});
  }
  assign(std::move(assignments));
  return locals;
}

int NestBuilder::scratch(DType dtype, std::int64_t elements) {
  nest_.scratch.push_back({dtype, elements});
  return static_cast<int>(nest_.parameters.size() + nest_.scratch.size()) - 1;
}

void NestBuilder::assign(std::vector<ir::Assignment> assignments) {
  if (!assignments.empty()) block_->push_back({.assignments = std::move(assignments)});
}

void NestBuilder::store(Stores stores) {
  if (!stores.empty()) block_->push_back({.stores = std::move(stores)});
}

void NestBuilder::prefetch(int slot, const Sym& offset) {
  block_->push_back({.kind = Kind::Prefetch, .slot = slot, .index = offset});
}

int largest_divisor(std::int64_t count, int limit) {
  int divisor = std::max(limit, 1);
  while (count % divisor != 0) --divisor;
  return divisor;
}

int copies_for(const Sym& extent, int lanes, int limit) {
  const std::int64_t vectors = std::max<std::int64_t>(extent.range().high / lanes, 1);
  if (vectors <= limit) return static_cast<int>(vectors);
  if (!extent.is_constant()) return std::min(limit, 4);
  const int divisor = largest_divisor(vectors, limit);
  return 2 * divisor >= limit && divisor > 1 ? divisor : limit;
}

}  // namespace braze::passes::scheduling
