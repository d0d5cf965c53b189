#include <algorithm>
#include <map>

#include "ir/views.h"
#include "passes/fusion_plan.h"

namespace braze::passes {
namespace {

using namespace ir;

/// An epilogue is repeated for each register of a tile.
constexpr std::size_t kMostSteps = 40;

bool covers_once(const View& view) {
  return view.offset == 0 && view.numel() == view.buffer->layout.numel() && view.is_dense();
}

/// Follows a product's readers in program order for as long as each can join it. The epilogue may
/// end wherever only the latest value is still wanted.
class EpilogueFinder {
 public:
  EpilogueFinder(const Block& block, const Timeline& timeline, const FusionFacts& facts,
                 const std::unordered_set<const Node*>& taken)
      : block_(block), timeline_(timeline), facts_(facts), taken_(taken) {}

  Epilogue run(const Node& product, std::optional<Scores> scores) {
    if (scores) held_ = scores->nodes;
    Epilogue epilogue{.loops = loops_of(product), .scores = std::move(scores)};
    add({&product, epilogue.loops.result});
    std::size_t length = 1;
    while (!readers_.empty() && !is_wanted_elsewhere_ && steps_.size() < kMostSteps) {
      const Node& reader = *readers_.extract(readers_.begin()).mapped();
      std::optional<Syms> at = can_join(reader) ? element_read_by(reader) : std::nullopt;
      if (!at) break;
      // Vectors of columns must stay evenly spaced.
      const Sym offset = reader.output()->layout.offset_of(*at);
      if (readers_.empty() && offset.coefficient_of(epilogue.loops.column.index)) {
        length = steps_.size() + 1;
      }
      add({&reader, *std::move(at)});
    }
    epilogue.steps.assign(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(length));
    return epilogue;
  }

 private:
  void add(Element step) {
    for (const Uses::Use& use : facts_.uses.of(step.node->output())) {
      if (use.block == &block_) {
        readers_.emplace(timeline_.position(*use.node), use.node);
      } else {
        is_wanted_elsewhere_ = true;
      }
    }
    is_wanted_elsewhere_ |= facts_.is_kept(step.node->output());
    held_.push_back(step.node);
    steps_.push_back(std::move(step));
  }

  [[nodiscard]] bool can_join(const Node& reader) const {
    if (reader.op != Op::Map || may_fault(reader) || taken_.contains(&reader)) return false;
    const Constants& constants = facts_.constants;
    if (constants.contains(steps_.front().node->output()) && !constants.suffice_for(reader)) {
      return false;
    }
    return std::ranges::none_of(held_, [&](const Node* node) {
      return timeline_.inputs_may_change(*node, timeline_.position(reader));
    });
  }

  /// The one element of `reader` that wants the elements that a point has computed.
  [[nodiscard]] std::optional<Syms> element_read_by(const Node& reader) const {
    std::optional<Syms> found;
    for (const Operand& input : reader.inputs) {
      const View& view = std::get<View>(input);
      const auto step = std::ranges::find(steps_, view.buffer->producer, &Element::node);
      if (step == steps_.end()) continue;
      if (!covers_once(view)) return std::nullopt;
      Syms at = indices_in(view, view.buffer->layout, step->at);
      if ((found && *found != at) || is_tangled(at)) return std::nullopt;
      found = std::move(at);
    }
    return found;
  }

  const Block& block_;
  const Timeline& timeline_;
  const FusionFacts& facts_;
  const std::unordered_set<const Node*>& taken_;
  std::vector<Element> steps_;
  std::vector<const Node*> held_;       ///< All that waits for the end of the epilogue.
  std::map<int, const Node*> readers_;  ///< By position.
  bool is_wanted_elsewhere_ = false;
};

}  // namespace

std::vector<Epilogue> find_epilogues(const Block& block, const Timeline& timeline,
                                     const FusionFacts& facts) {
  std::vector<Epilogue> epilogues;
  std::unordered_set<const Node*> taken;
  std::unordered_map<const Node*, Scores> attention = find_scores(block, timeline, facts);
  for (const auto& [product, scores] : attention) {
    taken.insert(scores.nodes.begin(), scores.nodes.end());
  }
  // Where two products meet, the later one takes the sum: then neither has to wait.
  for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
    if (!is_product(node->op) || taken.contains(&*node)) continue;
    std::optional<Scores> scores;
    if (auto entry = attention.extract(&*node)) scores = std::move(entry.mapped());
    const bool is_right_constant = facts.constants.contains(node->view(1).buffer);
    if (!scores && !suits_contraction(*node, is_right_constant, facts.target)) continue;
    epilogues.push_back(
        EpilogueFinder(block, timeline, facts, taken).run(*node, std::move(scores)));
    for (const Element& step : epilogues.back().steps) taken.insert(step.node);
  }
  return epilogues;
}

}  // namespace braze::passes
