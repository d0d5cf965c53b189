// Finds attention by what it means rather than by how it is spelled. All that lies between two
// matrix products is written as one tensor expression, in which views, reshapes and copies have
// vanished. If that is `exp(s - max(s)) / sum(exp(s - max(s)))` over the second product's depth,
// then `s` is the score, whatever scales, masks and biases it holds.
#include <algorithm>
#include <map>

#include "ir/views.h"
#include "passes/fusion_plan.h"

namespace braze::passes {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

constexpr std::size_t kMostNodes = 48;
/// Tiles of queries, keys and values have to fit in shared memory at their whole width.
constexpr std::int64_t kWidestHead = 256;

/// A product, and everything that its result goes through on the way to one other.
struct Region {
  std::vector<const Node*> nodes;
  const Node* weighed = nullptr;

  [[nodiscard]] bool makes(const Var* buffer) const {
    return std::ranges::find(nodes, buffer->producer) != nodes.end();
  }
};

/// Nothing if anything else wants one of the values, which would then be stored anyway.
std::optional<Region> region_after(const Node& product, const Block& block,
                                   const Timeline& timeline, const Uses& uses) {
  Region region;
  std::map<int, const Node*> pending{{timeline.position(product), &product}};
  while (!pending.empty() && region.nodes.size() < kMostNodes) {
    const Node& node = *pending.extract(pending.begin()).mapped();
    if (node.op == Op::MatMul && &node != &product) {
      if (!pending.empty() || region.makes(node.view(1).buffer)) return std::nullopt;
      region.weighed = &node;
      return region;
    }
    const bool may_join = (node.op == Op::Map && !may_fault(node)) || node.op == Op::Reduce;
    if (!may_join && &node != &product) return std::nullopt;
    region.nodes.push_back(&node);
    for (const Uses::Use& use : uses.of(node.output())) {
      if (use.block != &block) return std::nullopt;
      pending.emplace(timeline.position(*use.node), use.node);
    }
  }
  return std::nullopt;
}

/// Writes out elements of a region, with every reduction over the axis of the keys.
class Tracer : public Reader {
 public:
  Tracer(const Region& region, const Axis& keys, const FusionFacts& facts)
      : region_(region), keys_(keys), facts_(facts) {}

  Expr read(const View& view, const Syms& at) override {
    if (view.numel() == 0) return give_up(view.dtype());
    if (!region_.makes(view.buffer) && !facts_.is_generated(view.buffer)) {
      return load(view.buffer, view.offset_of(at), {});
    }
    const Element element{view.buffer->producer, indices_in(view.buffer->layout, view, at)};
    const auto known = std::ranges::find_if(traced_, [&](const auto& entry) {
      return entry.first.node == element.node && entry.first.at == element.at;
    });
    if (known != traced_.end()) return known->second;
    const Expr value = trace(element);
    traced_.emplace_back(element, value);
    if (region_.makes(view.buffer)) steps.push_back(element);
    return value;
  }

  Expr load(Var* buffer, const Sym& offset, const Expr& gathered) override {
    return expr::load(buffer->dtype, buffer->id, offset, gathered);
  }

  Expr scalar(Var* var) override {
    return expr::scalar(var->type == Type::Bool ? DType::Bool : DType::Float64, var->id);
  }

  int fault(const std::string& /*type*/, const std::string& /*message*/) override { return 0; }

  Axes reduction_axes(const Syms& extents) override {
    is_sound = is_sound && extents == Syms{keys_.extent};
    Axes axes(extents.size(), keys_);
    return axes;
  }

  std::vector<Element> steps;  ///< Of the region, operands first.
  bool is_sound = true;

 private:
  Expr trace(const Element& element) {
    const Node& node = *element.node;
    const DType dtype = node.output()->dtype;
    if (node.op == Op::MatMul) return expr::cast(dtype, expr::product(widened(dtype)));
    const auto names_a_key = [&](const Sym& index) { return index.uses(keys_.index); };
    if (is_tangled(element.at) || traced_.size() > 4 * kMostNodes ||
        (node.op == Op::Reduce && std::ranges::any_of(element.at, names_a_key))) {
      return give_up(dtype);
    }
    return element_of(node, element.at, *this);
  }

  Expr give_up(DType dtype) {
    is_sound = false;
    return expr::integer(dtype, 0);
  }

  const Region& region_;
  const Axis& keys_;
  const FusionFacts& facts_;
  std::vector<std::pair<Element, Expr>> traced_;
};

bool applies(const Expr& value, ScalarOp op) {
  return value->kind == Kind::Apply && value->op == op;
}

struct Softmax {
  Expr score;
  bool zeroes_hidden_rows = false;
};

/// Roundings of the weights do not count: an online softmax could not make them.
std::optional<Softmax> as_softmax(Expr weight, const Axis& keys) {
  while (applies(weight, ScalarOp::Cast) && is_floating(weight->operands[0]->dtype)) {
    weight = Expr(weight->operands[0]);
  }
  if (!applies(weight, ScalarOp::Mul) && !applies(weight, ScalarOp::Div)) return std::nullopt;
  const Expr& power = weight->operands[0];
  if (!applies(power, ScalarOp::Exp) || !applies(power->operands[0], ScalarOp::Sub)) {
    return std::nullopt;
  }
  const DType dtype = weight->dtype;
  const Expr& score = power->operands[0]->operands[0];
  for (const bool zeroes : {false, true}) {
    const auto over_keys = [&](ReduceOp op, const Expr& body, double least) {
      const Expr result = expr::reduce(op, {keys}, body);
      return zeroes ? expr::apply(ScalarOp::Max, {result, expr::real(dtype, least)}) : result;
    };
    const Expr total = over_keys(ReduceOp::Sum, power, 1);
    const Expr inverse = expr::apply(ScalarOp::Div, {expr::real(dtype, 1), total});
    if (power->operands[0]->operands[1] == over_keys(ReduceOp::Max, score, lowest_of(dtype)) &&
        weight->operands[1] == (weight->op == ScalarOp::Div ? total : inverse)) {
      return Softmax{score, zeroes};
    }
  }
  return std::nullopt;
}

bool is_head_width(const Sym& size) {
  return size.is_constant() && size.constant() >= 1 && size.constant() <= kWidestHead;
}

/// A CPU lays the queries across its lanes. A step of decoding, with one, does better without.
bool fills_lanes(const ProductLoops& loops) {
  constexpr std::int64_t kLeastQueries = 8;
  Sym queries = 1;
  for (const Axis& axis : loops.rows) queries *= axis.extent;
  return queries.is_constant() ? queries.constant() >= kLeastQueries : known_le(2, queries);
}

bool mentions(const Scores::Factor& factor, const Axes& axes) {
  const Sym offset = factor.view.offset_of(factor.at);
  return std::ranges::any_of(axes, [&](const Axis& axis) { return offset.uses(axis.index); });
}

/// Tells the first product's operands apart. Fails unless a tile of each gives a tile of scores.
bool sort_factors(Scores& scores, const ProductLoops& loops) {
  const auto& [product, at] = scores.steps.front();
  const int unused_id = static_cast<int>(loops.result.size()) + 3;
  scores.feature = Axis(unused_id, product->view(0).sizes.back());
  scores.query = {product->view(0), at};
  scores.key = {product->view(1), at};
  scores.query.at.back() = scores.key.at[at.size() - 2] = scores.feature.index;
  if (mentions(scores.query, loops.depth)) std::swap(scores.query, scores.key);
  return !mentions(scores.query, loops.depth) && !mentions(scores.key, loops.rows);
}

std::optional<Scores> scores_of(const Region& region, const FusionFacts& facts) {
  const Node& first = *region.nodes.front();
  const Node& second = *region.weighed;
  const DType dtype = widened(second.output()->dtype);
  if (std::ranges::count(region.nodes, Op::Reduce, &Node::op) != 2 || !is_floating(dtype) ||
      widened(first.output()->dtype) != dtype || !is_head_width(first.view(0).sizes.back()) ||
      !is_head_width(second.view(1).sizes.back()) || facts.constants.contains(first.output())) {
    return std::nullopt;
  }
  const ProductLoops loops = loops_of(second);
  if (!facts.target.is_gpu() && !fills_lanes(loops)) return std::nullopt;
  const Axis& keys = loops.depth.front();
  Tracer tracer(region, keys, facts);
  const std::optional<Softmax> softmax = as_softmax(tracer.read(second.view(0), loops.left), keys);
  if (!tracer.is_sound || !softmax || softmax->score->dtype != dtype || keys.extent == 1 ||
      std::ranges::count(tracer.steps, &first, &Element::node) != 1) {
    return std::nullopt;
  }
  // The score's own steps are those of the first reduction, which must be its maximum.
  const auto is_reduce = [](const Element& step) { return step.node->op == Op::Reduce; };
  const auto highest = std::ranges::find_if(tracer.steps, is_reduce);
  if (highest == tracer.steps.end()) return std::nullopt;
  Tracer score(region, keys, facts);
  if (element_of(*highest->node, highest->at, score) !=
      expr::reduce(ReduceOp::Max, {keys}, softmax->score)) {
    return std::nullopt;
  }
  Scores scores{.nodes = region.nodes,
                .steps = score.steps,
                .zeroes_hidden_rows = softmax->zeroes_hidden_rows};
  return sort_factors(scores, loops) ? std::optional(scores) : std::nullopt;
}

}  // namespace

std::unordered_map<const Node*, Scores> find_scores(const Block& block, const Timeline& timeline,
                                                    const FusionFacts& facts) {
  std::unordered_map<const Node*, Scores> found;
  for (const Node& node : block.nodes) {
    if (node.op != Op::MatMul || found.contains(&node)) continue;
    const std::optional<Region> region = region_after(node, block, timeline, facts.uses);
    if (!region || found.contains(region->weighed)) continue;
    const auto may_change = [&](const Node* member) {
      return timeline.inputs_may_change(*member, timeline.position(*region->weighed));
    };
    if (std::ranges::any_of(region->nodes, may_change)) continue;
    if (std::optional<Scores> scores = scores_of(*region, facts)) {
      found.emplace(region->weighed, *std::move(scores));
    }
  }
  return found;
}

}  // namespace braze::passes
