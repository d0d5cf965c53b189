// Writes a group's kernel, by putting each member's meaning in the place of its loads.
#include <algorithm>
#include <utility>

#include "ir/views.h"
#include "passes/fusion_plan.h"
#include "passes/launch.h"

namespace braze::passes {
namespace {

using namespace ir;

/// Such as "convolution_add_relu".
std::string name_of(const Group& group, const FusionFacts* facts) {
  constexpr std::size_t kMostLabels = 5;
  std::vector<std::string> labels;
  if (group.epilogue && group.epilogue->scores) return "attention";
  if (group.epilogue) labels.push_back(label_of(*group.epilogue->steps.front().node));
  for (auto member = group.members.rbegin(); member != group.members.rend(); ++member) {
    // Work on the weights will leave with their packing.
    if (group.epilogue && facts->constants.contains((*member)->output())) continue;
    std::string label = label_of(**member);
    if (label != "cast" && std::ranges::find(labels, label) == labels.end()) {
      labels.push_back(std::move(label));
    }
  }
  if (labels.empty()) return "copy";
  if (labels.size() > kMostLabels) labels.erase(labels.begin() + kMostLabels - 1, labels.end() - 1);
  std::string name;
  for (const std::string& label : labels) name += (name.empty() ? "" : "_") + label;
  return name;
}

class KernelWriter : public Reader {
 public:
  KernelWriter(Group group, const FusionFacts* facts) : group_(std::move(group)), facts_(facts) {
    for (const Node* member : group_.members) computed_[member];
  }

  Draft run() {
    const Node& root = *group_.root.node;
    Kernel& kernel = draft_.kernel;
    kernel.axes = group_.axes;
    if (group_.epilogue) contract(*group_.epilogue);
    std::for_each(group_.also_stored.rbegin(), group_.also_stored.rend(),
                  [&](const Element& element) { store(element); });
    if (is_write(root.op)) {
      current_ = &group_.root;
      Store write = write_of(root, group_.root.at, *this);
      write.slot = slot_of(root.view(0).buffer);
      kernel.stores.push_back(std::move(write));
      kernel.ordered = is_ordered(root);
    } else {
      store(group_.root);
    }
    split_axes(kernel);
    draft_.name = name_of(group_, facts_);
    draft_.origin = root.origin;
    return std::move(draft_);
  }

  Expr read(const View& view, const Syms& at) override {
    if (view.numel() == 0) return expr::integer(view.dtype(), 0);
    const Node* producer = view.buffer->producer;
    if (const auto step = steps_.find(producer); step != steps_.end()) return step->second;
    if (computed_.contains(producer) || (facts_ != nullptr && facts_->is_leaf(view.buffer))) {
      return compute({producer, indices_in(view.buffer->layout, view, at)});
    }
    Sym offset = view.offset;
    for (int dim = 0; dim < view.rank(); ++dim) {
      if (view.sizes[dim] != 1) offset += at[dim] * view.strides[dim];
    }
    return load(view.buffer, offset, {});
  }

  Expr load(Var* buffer, const Sym& offset, const Expr& gathered) override {
    return expr::load(buffer->dtype, slot_of(buffer), offset, gathered);
  }

  Expr scalar(Var* var) override {
    const int slot = slot_of(var);
    return expr::scalar(draft_.kernel.parameters[slot].dtype, slot);
  }

  int fault(const std::string& type, const std::string& message) override {
    const auto [entry, is_new] = faults_.try_emplace(current_->node, draft_.faults.size());
    if (is_new) draft_.faults.push_back({type, message, current_->node->origin});
    return entry->second;
  }

  Axes reduction_axes(const Syms& extents) override {
    return group_.reduction_axes(extents, current_->at);
  }

 private:
  int slot_of(Var* var) {
    const auto [entry, is_new] = slots_.try_emplace(var, draft_.operands.size());
    if (is_new) {
      draft_.operands.emplace_back(var);
      draft_.kernel.parameters.push_back(
          var->type == Type::Buffer
              ? KernelParameter{KernelParameter::Kind::Buffer, var->dtype}
              : KernelParameter{KernelParameter::Kind::Scalar,
                                var->type == Type::Bool ? DType::Bool : DType::Float64});
    }
    return entry->second;
  }

  Expr compute(const Element& element) {
    if (const auto step = steps_.find(element.node); step != steps_.end()) return step->second;
    std::vector<std::pair<Syms, Expr>>& known = computed_[element.node];
    const auto found = std::ranges::find(known, element.at, &std::pair<Syms, Expr>::first);
    if (found != known.end()) return found->second;
    const Element* outer = std::exchange(current_, &element);
    Expr value = element_of(*element.node, element.at, *this);
    current_ = outer;
    known.emplace_back(element.at, value);
    return value;
  }

  void store(const Element& element) {
    Var* buffer = element.node->output();
    const bool is_empty = buffer->layout.numel() == 0;
    const Expr value = is_empty ? expr::integer(buffer->dtype, 0) : compute(element);
    draft_.outputs.push_back(buffer);
    draft_.kernel.stores.push_back(
        {slot_of(buffer), buffer->layout.offset_of(element.at), {}, value});
  }

  void contract(const Epilogue& epilogue) {
    const ProductLoops& loops = epilogue.loops;
    const Node& product = *epilogue.steps.front().node;
    const DType dtype = product.output()->dtype;
    const Expr left = expr::cast(widened(dtype), left_of(epilogue));
    const Expr right = expr::cast(widened(dtype), read(product.view(1), loops.right));
    draft_.kernel.contraction = {loops.batch, loops.rows, loops.column, loops.depth, left, right};
    Expr sum = expr::product(widened(dtype));
    if (epilogue.scores && !epilogue.scores->zeroes_hidden_rows) {
      // A running softmax divides by its total last, which without any key gives 0 / 0.
      const Expr has_keys =
          expr::apply(ScalarOp::Lt, {expr::index(0), expr::index(loops.depth.front().extent)});
      sum = expr::apply(ScalarOp::Where, {has_keys, sum, expr::real(sum->dtype, 0)});
    }
    steps_.emplace(&product, expr::cast(dtype, sum));
    for (const Element& step : epilogue.steps) steps_.emplace(step.node, compute(step));
  }

  Expr left_of(const Epilogue& epilogue) {
    if (epilogue.scores) return attend(*epilogue.scores);
    const Node& product = *epilogue.steps.front().node;
    if (facts_->target.is_gpu()) return read_padded(product, epilogue.loops.left, *this);
    const View& x = product.view(0);
    return load(x.buffer, x.offset_of(epilogue.loops.left), {});
  }

  /// Gives the score.
  Expr attend(const Scores& scores) {
    const Node& product = *scores.nodes.front();
    const DType dtype = product.output()->dtype;
    const Expr query = expr::cast(widened(dtype), read(scores.query.view, scores.query.at));
    const Expr key = expr::cast(widened(dtype), read(scores.key.view, scores.key.at));
    draft_.kernel.attention = {{scores.feature}, query, key, scores.zeroes_hidden_rows};
    steps_.emplace(&product, expr::cast(dtype, expr::product(widened(dtype))));
    return compute(scores.steps.back());
  }

  Group group_;
  const FusionFacts* facts_;
  Draft draft_;
  const Element* current_ = nullptr;
  std::unordered_map<const Node*, std::vector<std::pair<Syms, Expr>>> computed_;
  std::unordered_map<const Node*, Expr> steps_;  ///< Of the epilogue.
  std::unordered_map<const Var*, int> slots_;
  std::unordered_map<const Node*, int> faults_;
};

}  // namespace

Node launch_of(Group group, const FusionFacts* facts) {
  return make_launch(KernelWriter(std::move(group), facts).run());
}

}  // namespace braze::passes
