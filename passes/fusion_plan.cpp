// Decides which nodes share a kernel. Walking backwards, each node finds out which of its elements
// the kernels after it read, and in which loops. That tells how often it would be computed there.
#include "passes/fusion_plan.h"

#include <algorithm>
#include <deque>

#include "ir/views.h"
#include "passes/fusion_access.h"

namespace braze::passes {
namespace {

using namespace ir;
using namespace planning;

/// The most operands in a kernel, which bounds the size and the depth of its expressions.
constexpr std::size_t kMostOperands = 512;
/// A concatenation of more parts is not worth bisecting within other work.
constexpr std::size_t kMostInlinedParts = 8;
/// A kernel may repeat this many operations in all, which cost less than a launch...
constexpr double kFreeWaste = 1024;
/// ...and this many for each element, which cost less than storing and loading it...
constexpr double kWastePerElement = 10;
/// ...if no element is computed more often than this. Padding saves no load by being stored.
constexpr double kMostRepeats = 4;
constexpr double kMostPadRepeats = 9;

/// Fewer elements stay in the first-level cache, where storing them costs next to nothing.
constexpr double kFewestRepeatedElements = 1 << 13;

void append_loops(Axes& loops, const Axes& axes) {
  std::ranges::copy_if(axes, std::back_inserter(loops),
                       [](const Axis& a) { return a.extent != 1; });
}

bool is_widening(const Node& node) {
  return is_map(node, ScalarOp::Cast) &&
         size_of(node.output()->dtype) > size_of(node.view(0).dtype());
}

/// A copy of a broadcast, as of the keys that several heads share.
bool is_repetition(const Node& node) {
  return is_map(node, ScalarOp::Cast) && node.output()->dtype == node.view(0).dtype() &&
         overlaps_itself(node.view(0));
}

double distinct_elements_of(const View& view) {
  double count = 1;
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (view.strides[dim] != 0) count *= count_of({&view.sizes[dim], 1});
  }
  return count;
}

class Planner {
 public:
  Planner(const Block& block, const FusionFacts& facts)
      : block_(block), facts_(facts), timeline_(block, facts.effects) {}

  std::vector<Group> run() {
    for (Epilogue& epilogue : find_epilogues(block_, timeline_, facts_)) {
      for (const Element& step : epilogue.steps) in_epilogue_.insert(step.node);
      if (const std::optional<Scores>& scores = epilogue.scores) {
        in_epilogue_.insert(scores->nodes.begin(), scores->nodes.end());
      }
      const Node* end = epilogue.steps.back().node;
      epilogues_.emplace(end, std::move(epilogue));
    }
    for (auto node = block_.nodes.rbegin(); node != block_.nodes.rend(); ++node) {
      if (const auto epilogue = epilogues_.find(&*node); epilogue != epilogues_.end()) {
        start_contraction(std::move(epilogue->second));
      } else if (is_write(node->op)) {
        start_group(*node);
      } else if (is_primitive(node->op) && !in_epilogue_.contains(&*node)) {
        place(*node);
      }
    }
    std::vector<Group> groups;
    groups.reserve(plans_.size());
    for (Plan& plan : plans_) groups.push_back(std::move(plan.group));
    return groups;
  }

 private:
  /// Notes what a node reads when one of its elements is computed, and builds nothing of use.
  class Recorder : public Reader {
   public:
    Recorder(Planner& planner, const Node& node, Access access)
        : planner_(planner), node_(node), access_(std::move(access)) {
      access_.is_guarded |= guards_operands(node);
    }

    Expr read(const View& view, const Syms& at) override {
      if (view.numel() != 0 && planner_.may_inline(view.buffer)) {
        Access access = access_;
        access.at = indices_in(view.buffer->layout, view, at);
        if (node_.op == Op::Cat || node_.op == Op::Pad) {
          access.share *= count_of(view.sizes) / count_of(node_.output()->layout.sizes);
        }
        planner_.note(view.buffer, std::move(access));
      }
      return expr::load(view.dtype(), 0, 0);
    }

    Expr load(Var* buffer, const Sym& /*offset*/, const Expr& /*gathered*/) override {
      int& deadline = planner_.demands_[buffer].in_memory_by;
      deadline = std::min(deadline, access_.plan->position);
      return expr::load(buffer->dtype, 0, 0);
    }

    Expr scalar(Var* /*var*/) override { return expr::scalar(DType::Float64, 0); }
    int fault(const std::string& /*type*/, const std::string& /*message*/) override { return 0; }

    Axes reduction_axes(const Syms& extents) override {
      Axes axes = access_.plan->group.reduction_axes(extents, access_.at);
      const std::span<const Axis> loops = loops_around(access_);
      Scope& body = planner_.scopes_.emplace_back(
          Scope{.loops = {loops.begin(), loops.end()},
                .parallel = std::min(loops.size(), access_.scope->parallel),
                .outer = access_.scope,
                .inherited = loops.size()});
      append_loops(body.loops, axes);
      access_.scope = &body;
      access_.is_reduced = true;
      return axes;
    }

   private:
    Planner& planner_;
    const Node& node_;
    Access access_;
  };

  /// Whether there is anything to decide about `buffer`.
  [[nodiscard]] bool may_inline(const Var* buffer) const {
    return buffer->block == &block_ && buffer->producer != nullptr &&
           is_primitive(buffer->producer->op) && !facts_.is_leaf(buffer) &&
           !in_epilogue_.contains(buffer->producer);
  }

  void note(const Var* buffer, Access access) {
    while (access.scope->outer != nullptr &&
           loops_around(access).size() <= access.scope->inherited) {
      access.scope = access.scope->outer;
    }
    Accesses& accesses = demands_[buffer].accesses[access.plan->position];
    const auto same = std::ranges::find_if(accesses, [&](const Access& other) {
      return other.scope == access.scope && other.at == access.at;
    });
    if (same == accesses.end()) {
      accesses.push_back(std::move(access));
      return;
    }
    same->is_guarded |= access.is_guarded;
    same->is_reduced |= access.is_reduced;
    same->share = std::max(same->share, access.share);
  }

  void record(const Node& node, const Access& access) {
    Recorder recorder(*this, node, access);
    access.plan->operands += node.inputs.size();
    if (node.op == Op::Map && !access.is_reduced) access.plan->cost += cost_of(scalar_op_of(node));
    if (is_write(node.op)) {
      write_of(node, access.at, recorder);
    } else {
      element_of(node, access.at, recorder);
    }
  }

  Plan& add_plan(Group group) {
    Scope& scope = scopes_.emplace_back();
    append_loops(scope.loops, group.axes);
    scope.parallel = scope.loops.size();
    const int position = timeline_.position(*group.root.node);
    return plans_.emplace_back(Plan{std::move(group), position, &scope});
  }

  void start_group(const Node& root) {
    Plan& plan = add_plan(group_of(root, root.op == Op::Map && !facts_.target.is_gpu()));
    if (!is_write(root.op) && root.output()->layout.numel() == 0) return;
    last_stored_ = {&root, {&plan, plan.scope, plan.group.root.at}};
    record(root, last_stored_.second);
  }

  void start_contraction(Epilogue epilogue) {
    const ProductLoops loops = epilogue.loops;
    Group group{.root = epilogue.steps.back(), .axes = loops.batch};
    group.axes.insert(group.axes.end(), loops.rows.begin(), loops.rows.end());
    group.axes.push_back(loops.column);
    group.epilogue = std::move(epilogue);
    Plan& plan = add_plan(std::move(group));
    const std::vector<Element>& steps = plan.group.epilogue->steps;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      plan.group.members.push_back(step->node);
      if (step->node->op == Op::Map) record(*step->node, {&plan, plan.scope, step->at});
    }
    const Node& product = *steps.front().node;
    const Scope* right = add_scope({loops.batch, {loops.column}, loops.depth}, true);
    Recorder recorder(*this, product, {&plan, right});
    recorder.read(product.view(1), loops.right);
    if (const std::optional<Scores>& scores = plan.group.epilogue->scores) {
      record_scores(*scores, loops, plan);
    } else if (facts_.target.is_gpu()) {
      const Scope* left = add_scope({loops.batch, loops.rows, loops.depth}, true);
      Recorder(*this, product, {&plan, left}).read(product.view(0), loops.left);
    } else {
      recorder.load(product.view(0).buffer, 0, {});
    }
  }

  void record_scores(const Scores& scores, const ProductLoops& loops, Plan& plan) {
    const Scope* scope = add_scope({loops.batch, loops.rows, loops.depth}, false);
    for (auto step = scores.steps.rbegin(); step != scores.steps.rend(); ++step) {
      plan.group.members.push_back(step->node);
      if (step->node->op == Op::Map) record(*step->node, {&plan, scope, step->at});
    }
    const auto record_factor = [&](const Scores::Factor& factor, const Axes& axes) {
      const Access access{&plan, add_scope({loops.batch, axes, {scores.feature}}, true)};
      Recorder(*this, *scores.nodes.front(), access).read(factor.view, factor.at);
    };
    record_factor(scores.query, loops.rows);
    record_factor(scores.key, loops.depth);
  }

  const Scope* add_scope(std::initializer_list<Axes> groups, bool is_factor) {
    Scope& scope = scopes_.emplace_back(Scope{.is_factor = is_factor});
    for (const Axes& axes : groups) append_loops(scope.loops, axes);
    return &scope;
  }

  /// Everything that the nodes after `node` want of its result.
  Demand take_demand(const Node& node) {
    const Var* buffer = node.output();
    auto entry = demands_.extract(buffer);
    Demand demand = entry ? std::move(entry.mapped()) : Demand();
    const auto require_by = [&](const Node& user) {
      demand.in_memory_by = std::min(demand.in_memory_by, timeline_.position(user));
    };
    for (const Uses::Use& use : facts_.uses.of(buffer)) {
      if (use.block != &block_) {
        require_by(facts_.is_cold(use.block) ? node : block_.nodes.back());
      } else if (!is_primitive(use.node->op) && !is_write(use.node->op)) {
        require_by(*use.node);
      }
    }
    return demand;
  }

  void place(const Node& node) {
    Demand demand = take_demand(node);
    if (facts_.effects.is_mutable(node.output())) return start_group(node);
    if (demand.accesses.empty() && demand.in_memory_by == kNever) return;
    if (node.output()->layout.numel() == 0) return start_group(node);
    if (facts_.is_kept(node.output())) return start_group(node);
    if (try_inlining_everywhere(node, demand) || try_first_reader(node, demand)) return;
    if (!try_sibling(node, demand)) start_group(node);
  }

  /// What costs no more than a load is repeated in every kernel that reads it.
  bool try_inlining_everywhere(const Node& node, const Demand& demand) {
    const Var* buffer = node.output();
    const bool is_trivial =
        facts_.is_generated(buffer) || (is_widening(node) && !facts_.constants.contains(buffer));
    if (!is_trivial && !is_work_on_weights(node, demand) && !is_better_repeated(node, demand)) {
      return false;
    }
    for (const auto& [position, accesses] : demand.accesses) {
      if (!may_sink(node, accesses)) return false;
    }
    for (const auto& [position, accesses] : demand.accesses) join(node, accesses);
    if (demand.in_memory_by != kNever) start_group(node);
    return true;
  }

  /// Several products that widen one narrow weight each keep it narrow, as one alone would.
  [[nodiscard]] bool is_work_on_weights(const Node& node, const Demand& demand) const {
    if (node.op != Op::Map || !facts_.constants.contains(node.output())) return false;
    return std::ranges::all_of(demand.accesses, [&](const auto& entry) {
      const Accesses& accesses = entry.second;
      return accesses.size() == 1 && (accesses[0].scope->is_factor || is_widening(node)) &&
             fits(node, accesses);
    });
  }

  /// Whether several kernels would read no more by computing it, as `x - mean`, than by loading it.
  [[nodiscard]] bool is_better_repeated(const Node& node, const Demand& demand) const {
    if (demand.accesses.size() < 2 || demand.in_memory_by != kNever) return false;
    if (node.op != Op::Map || may_fault(node) || cost_of(scalar_op_of(node)) > 1) return false;
    const double elements = count_of(node.output()->layout.sizes);
    if (elements < kFewestRepeatedElements || facts_.constants.contains(node.output()))
      return false;
    double bytes = 0;
    for (const Operand& input : node.inputs) {
      const View& view = std::get<View>(input);
      const double read = distinct_elements_of(view);
      // Or that would be stored instead.
      if (read == elements && may_inline(view.buffer) && facts_.uses.of(view.buffer).size() == 1) {
        return false;
      }
      bytes += read * static_cast<double>(size_of(view.dtype()));
    }
    const auto suits = [&](const auto& entry) {
      return fits(node, entry.second) && evaluations_of(node, entry.second) <= elements;
    };
    return bytes < 1.5 * elements * static_cast<double>(size_of(node.output()->dtype)) &&
           std::ranges::all_of(demand.accesses, suits);
  }

  /// Computes `node` in the first kernel that reads it, which also stores it if others do too.
  bool try_first_reader(const Node& node, const Demand& demand) {
    if (demand.accesses.empty()) return false;
    const Accesses& accesses = demand.accesses.begin()->second;
    Plan& plan = *accesses.front().plan;
    auto stored = accesses.end();
    if (demand.accesses.size() > 1 || demand.in_memory_by != kNever) {
      stored = std::ranges::find_if(
          accesses, [&](const Access& access) { return covers_once(access, node.output()); });
      if (stored == accesses.end() || demand.in_memory_by <= plan.position ||
          !may_also_store(node, plan.group)) {
        return false;
      }
      // On a GPU, all that lies within the loops around a store goes to one block.
      const double blocks = points_of(loops_around(*stored));
      if (facts_.target.is_gpu() && !fills_gpu(blocks, points_of(plan.group.axes))) return false;
    }
    if (!may_sink(node, accesses) || !fits(node, accesses) || !charge_waste(node, accesses)) {
      return false;
    }
    if (stored != accesses.end()) {
      plan.group.also_stored.push_back({&node, stored->at});
      last_stored_ = {&node, *stored};
    }
    join(node, accesses);
    return true;
  }

  /// A reduction joins the one after it that reads the same elements, such as max and argmax.
  bool try_sibling(const Node& node, Demand& demand) {
    const auto& [sibling, access] = last_stored_;
    if (node.op != Op::Reduce || sibling == nullptr || sibling->op != Op::Reduce ||
        sibling->view(0) != node.view(0) || sibling->output()->layout != node.output()->layout) {
      return false;
    }
    return demand.accesses.try_emplace(access.plan->position, Accesses{access}).second &&
           try_first_reader(node, demand);
  }

  [[nodiscard]] bool may_also_store(const Node& node, const Group& group) const {
    const Node& root = *group.root.node;
    // A launch is folded whole or not at all.
    const bool is_folded = facts_.constants.contains(node.output());
    return !group.epilogue && !is_ordered(root) &&
           is_folded == (!is_write(root.op) && facts_.constants.contains(root.output()));
  }

  /// Whether `node` would read the same, and fail as early, where the kernel runs.
  [[nodiscard]] bool may_sink(const Node& node, const Accesses& accesses) const {
    const Plan& plan = *accesses.front().plan;
    const Node& root = *plan.group.root.node;
    if (timeline_.inputs_may_change(node, plan.position)) return false;
    if (may_fault(node) && timeline_.has_effect(timeline_.position(node), plan.position + 1)) {
      return false;
    }
    for (const Operand& input : node.inputs) {
      const auto* view = std::get_if<View>(&input);
      if (view == nullptr || !facts_.effects.may_write(root, view->buffer)) continue;
      // The kernel overwrites this memory, so a point may read only the element that it stores.
      const View& target = root.view(0);
      if (node.op != Op::Map || is_ordered(root) || view->buffer != target.buffer) return false;
      const Sym stored = target.offset_of(plan.group.root.at);
      for (const Access& access : accesses) {
        if (access.is_reduced || view->offset_of(access.at) != stored) return false;
      }
    }
    return true;
  }

  /// Whether the kernel can hold `node`, and would be the better for it.
  [[nodiscard]] bool fits(const Node& node, const Accesses& accesses) const {
    const Plan& plan = *accesses.front().plan;
    if (plan.operands + accesses.size() * node.inputs.size() > kMostOperands) return false;
    if (node.op == Op::Cat && node.inputs.size() > kMostInlinedParts) return false;
    const bool is_constant = facts_.constants.contains(node.output());
    return std::ranges::all_of(accesses, [&](const Access& access) {
      if (is_tangled(access.at) || (is_constant && !runs_once(access))) return false;
      // A GPU reads a factor again for each tile, so it takes only what makes that less to read.
      if (access.scope->is_factor && facts_.target.is_gpu())
        return !is_constant && is_repetition(node);
      // So does attention on a CPU, for each block of queries.
      if (access.scope->is_factor && plan.group.epilogue->scores) {
        return !is_constant && is_map(node, ScalarOp::Cast);
      }
      if (is_reduction(node.op)) return suits_reduction(node, access, facts_.target);
      if (node.op == Op::Map && !may_fault(node)) return true;
      return !plan.group.epilogue || (is_constant && guards_operands(node));
    });
  }

  /// Whether the access is in work on constants alone, which is not done on every call.
  [[nodiscard]] bool runs_once(const Access& access) const {
    const Group& group = access.plan->group;
    const Constants& constants = facts_.constants;
    if (!group.epilogue) return constants.suffice_for(*group.root.node);
    const Node& product = *group.epilogue->steps.front().node;
    return access.scope->is_factor ? constants.contains(product.view(1).buffer)
                                   : constants.suffice_for(product);
  }

  /// Books the work that the kernel would repeat, unless that is too much.
  static bool charge_waste(const Node& node, const Accesses& accesses) {
    constexpr double kRounding = 1e-9;
    Plan& plan = *accesses.front().plan;
    const double elements = count_of(node.output()->layout.sizes);
    const double repeats = evaluations_of(node, accesses) / elements;
    if (repeats <= 1 + kRounding) return true;
    if (is_reduction(node.op)) return false;
    const double waste = (repeats - 1) * (node.op == Op::Map ? cost_of(scalar_op_of(node)) : 1);
    if (plan.waste + waste * elements <= kFreeWaste) {
      plan.waste += waste * elements;
      return true;
    }
    // A window's inner loop is no place for more work: that goes with whatever made its input.
    if (node.op == Op::Map && std::ranges::any_of(accesses, &Access::is_reduced)) return false;
    if (repeats > (node.op == Op::Pad ? kMostPadRepeats : kMostRepeats) ||
        plan.waste_per_element + waste > kWastePerElement) {
      return false;
    }
    plan.waste_per_element += waste;
    return true;
  }

  void join(const Node& node, const Accesses& accesses) {
    accesses.front().plan->group.members.push_back(&node);
    for (const Access& access : accesses) record(node, access);
  }

  const Block& block_;
  const FusionFacts& facts_;
  const Timeline timeline_;
  std::unordered_map<const Node*, Epilogue> epilogues_;  ///< By the last step.
  std::unordered_set<const Node*> in_epilogue_;
  std::unordered_map<const Var*, Demand> demands_;
  std::deque<Plan> plans_;
  std::deque<Scope> scopes_;
  std::pair<const Node*, Access> last_stored_;
};

}  // namespace

std::vector<Group> plan_groups(const Block& block, const FusionFacts& facts) {
  return Planner(block, facts).run();
}

}  // namespace braze::passes
