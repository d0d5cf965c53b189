#include "ir/verify.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/graph_text.h"
#include "ir/kernel.h"
#include "runtime/fail.h"

namespace braze::ir {
namespace {

using Successors = std::vector<std::vector<int>>;
constexpr int kNone = -1;

/// The vertices that vertex 0 reaches.
std::vector<int> reverse_postorder(const Successors& successors) {
  std::vector<int> order;
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<int, std::size_t>> path{{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [vertex, taken] = path.back();
    if (taken == successors[vertex].size()) {
      order.push_back(vertex);
      path.pop_back();
    } else if (const int next = successors[vertex][taken++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

/// The dominator tree, by the iteration of Cooper, Harvey and Kennedy.
class Dominators {
 public:
  Dominators() = default;
  explicit Dominators(const Successors& successors)
      : order_(reverse_postorder(successors)), rank_(successors.size(), kNone) {
    const int count = static_cast<int>(order_.size());
    for (int rank = 0; rank < count; ++rank) rank_[order_[rank]] = rank;
    find_parents(successors);

    // Numbers the tree in preorder, so that each subtree is an interval.
    size_.assign(count, 1);
    for (int rank = count - 1; rank > 0; --rank) size_[parent_[rank]] += size_[rank];
    first_.assign(count, 0);
    std::vector<int> next_free(count, 1);
    for (int rank = 1; rank < count; ++rank) {
      first_[rank] = next_free[parent_[rank]];
      next_free[parent_[rank]] += size_[rank];
      next_free[rank] = first_[rank] + 1;
    }
  }

  /// Everything dominates a vertex that cannot be reached.
  [[nodiscard]] bool dominates(int above, int below) const {
    const int a = rank_[above];
    const int b = rank_[below];
    if (b == kNone) return true;
    return a != kNone && first_[a] <= first_[b] && first_[b] < first_[a] + size_[a];
  }

  /// kNone for a vertex that cannot be reached.
  [[nodiscard]] int immediate_dominator(int vertex) const {
    return rank_[vertex] == kNone ? kNone : order_[parent_[rank_[vertex]]];
  }

 private:
  void find_parents(const Successors& successors) {
    const int count = static_cast<int>(order_.size());
    // Latest first: many guards that share a target then climb their chain once in all.
    Successors predecessors(count);
    for (int rank = count - 1; rank >= 0; --rank) {
      for (const int next : successors[order_[rank]]) predecessors[rank_[next]].push_back(rank);
    }
    parent_.assign(count, kNone);
    parent_[0] = 0;
    for (bool changed = true; changed;) {
      changed = false;
      for (int rank = 1; rank < count; ++rank) {
        int parent = kNone;
        for (const int from : predecessors[rank]) {
          if (parent_[from] != kNone) parent = parent == kNone ? from : meet(parent, from);
        }
        changed |= std::exchange(parent_[rank], parent) != parent;
      }
    }
  }

  [[nodiscard]] int meet(int a, int b) const {
    while (a != b) {
      int& later = a > b ? a : b;
      later = parent_[later];
    }
    return a;
  }

  std::vector<int> order_;
  std::vector<int> rank_;  ///< Each vertex's place in `order_`, by which the others are indexed.
  std::vector<int> parent_;
  std::vector<int> first_;
  std::vector<int> size_;
};

bool is_terminator(Op op) { return op >= Op::Jump; }

std::size_t target_count(Op op) {
  if (op == Op::Branch) return 2;
  return op == Op::Jump || op == Op::Guard ? 1 : 0;
}

/// Whether `operand` can be the value of a variable of this type.
bool fits(const Operand& operand, Type type, DType dtype = DType::Float32) {
  if (type == Type::Boxed) return true;
  if (const auto* var = std::get_if<Var*>(&operand)) {
    return (*var)->type == type && (type != Type::Buffer || (*var)->dtype == dtype);
  }
  if (const auto* literal = std::get_if<Value>(&operand)) {
    return (type == Type::Bool && literal->is(Value::Tag::Bool)) ||
           (type == Type::Float && literal->is(Value::Tag::Float));
  }
  return type == Type::Int && std::holds_alternative<Sym>(operand);
}

bool fits(const Operand& operand, const KernelParameter& parameter) {
  if (parameter.kind == KernelParameter::Kind::Size) return fits(operand, Type::Int);
  if (parameter.kind == KernelParameter::Kind::Buffer) {
    return fits(operand, Type::Buffer, parameter.dtype);
  }
  return fits(operand, parameter.dtype == DType::Bool ? Type::Bool : Type::Float);
}

/// A guard leaves from the middle of a block, so control flow is between stretches: the parts of a
/// block between its guards, numbered in the order of the text.
class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), defined_in_(graph.var_count(), kNone) {}

  void run() {
    require(!graph_.blocks.empty(), "the graph has no block");
    number_stretches();
    link_stretches();
    dominators_ = Dominators(successors_);
    for (const auto& block : graph_.blocks) check_block(*block);
    check_cold_paths();
  }

 private:
  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> what, Args&&... args) const {
    if (!condition) reject(fmt::format(what, std::forward<Args>(args)...));
  }

  [[noreturn]] void reject(const std::string& what) const {
    std::string place = block_ != nullptr ? fmt::format(" in b{}", block_->id) : "";
    if (node_ != nullptr) place += fmt::format(", at a {}", name_of(node_->op));
    if (node_ != nullptr && !node_->outputs.empty() && node_->output() != nullptr) {
      place += fmt::format(" that defines variable {}", node_->output()->id);
    }
    BRAZE_BUG("invalid graph{}: {}\n{}", place, what, to_text(graph_));
  }

  void enter(const Block& block, const Node* node = nullptr) {
    block_ = &block;
    node_ = node;
  }

  void number_stretches() {
    int count = 0;
    for (const auto& block : graph_.blocks) {
      enter(*block);
      first_stretch_[block.get()] = count++;
      require(!block->nodes.empty() && is_terminator(block->nodes.back().op),
              "the block has no terminator");
      for (const Node& node : block->nodes) {
        enter(*block, &node);
        require(!is_terminator(node.op) || &node == &block->nodes.back(),
                "a terminator is not the last node");
        if (node.op == Op::Guard) ++count;
      }
    }
    successors_.resize(count);
  }

  void link_stretches() {
    for (const auto& block : graph_.blocks) {
      int stretch = first_stretch_.at(block.get());
      for (const Node& node : block->nodes) {
        enter(*block, &node);
        require(node.targets.size() == target_count(node.op), "it has {} targets, not {}",
                node.targets.size(), target_count(node.op));
        for (const Edge& edge : node.targets) {
          require(first_stretch_.contains(edge.block), "a target is not in the graph");
          successors_[stretch].push_back(first_stretch_.at(edge.block));
        }
        if (node.op != Op::Guard) continue;
        cold_.push_back(node.targets[0].block);
        successors_[stretch].push_back(stretch + 1);
        ++stretch;
      }
    }
  }

  /// Dominators come first, so a use that the text has not defined yet is not dominated either.
  void check_block(const Block& block) {
    enter(block);
    stretch_ = first_stretch_.at(&block);
    require(dominators_.immediate_dominator(stretch_) <= stretch_,
            "the block comes before one that dominates it");
    for (const Var* parameter : block.parameters) {
      define(parameter);
      require(&block != &graph_.entry() || parameter->type == Type::Boxed,
              "the graph's parameter {} is not boxed", parameter->id);
    }
    for (const Node& node : block.nodes) {
      enter(block, &node);
      check_node(node);
      if (node.op == Op::Guard) ++stretch_;
    }
  }

  void check_node(const Node& node) {
    for (const Operand& input : node.inputs) use_operand(input);
    for (const Edge& edge : node.targets) check_edge(edge);
    for (const Var* output : node.outputs) {
      require_ours(output);
      use_layout(output->layout);
    }
    for (const Var* output : node.outputs) define(output);

    if (node.op == Op::Guard || node.op == Op::Branch) {
      require(node.inputs.size() == 1 && fits(node.inputs[0], Type::Bool),
              "the condition is not one bool");
    } else if (node.op == Op::Return) {
      require(node.inputs.size() == 1, "it returns {} values", node.inputs.size());
    } else if (node.op == Op::Launch) {
      check_launch(node);
    }
  }

  void check_edge(const Edge& edge) const {
    const std::vector<Var*>& parameters = edge.block->parameters;
    require(node_->op == Op::Jump || edge.arguments.empty(), "a {} passes arguments",
            name_of(node_->op));
    require(edge.arguments.size() == parameters.size(), "b{} takes {} arguments, but is given {}",
            edge.block->id, parameters.size(), edge.arguments.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      use_operand(edge.arguments[i]);
      require_ours(parameters[i]);
      require(fits(edge.arguments[i], parameters[i]->type, parameters[i]->dtype),
              "argument {} for b{} has the wrong type", i, edge.block->id);
    }
  }

  void check_launch(const Node& node) const {
    const Launch& launch = node.launch;
    require(launch.kernel != nullptr, "it has no kernel");
    std::vector<Operand> operands(node.outputs.begin(), node.outputs.end());
    operands.insert(operands.end(), node.inputs.begin(), node.inputs.end());
    const std::vector<KernelParameter>& parameters = launch.kernel->parameters;
    require(operands.size() == parameters.size(), "the kernel takes {} operands, but is given {}",
            parameters.size(), operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      require(fits(operands[i], parameters[i]), "the kernel's operand {} has the wrong type", i);
    }
    const auto is_buffer_input = [&](std::size_t i) {
      return i < node.inputs.size() &&
             parameters[node.outputs.size() + i].kind == KernelParameter::Kind::Buffer;
    };
    for (const int input : launch.written) {
      require(is_buffer_input(input), "it writes input {}, which is no buffer", input);
    }
    for (const auto& [output, input] : launch.reuses) {
      require(static_cast<std::size_t>(output) < node.outputs.size() && is_buffer_input(input),
              "output {} cannot take the place of input {}", output, input);
    }
  }

  void check_cold_paths() {
    std::vector<bool> seen(successors_.size());
    while (!cold_.empty()) {
      const Block& block = *cold_.back();
      cold_.pop_back();
      if (seen[first_stretch_.at(&block)]) continue;
      seen[first_stretch_.at(&block)] = true;
      enter(block, &block.nodes.back());
      require(node_->op != Op::Return, "a path from a guard does not raise");
      for (const Edge& edge : node_->targets) cold_.push_back(edge.block);
    }
  }

  void require_ours(const Var* var) const {
    require(var != nullptr, "a variable is null");
    require(var->id >= 0 && var->id < graph_.var_count() && graph_.var(var->id) == var,
            "variable {} is another graph's", var->id);
  }

  void define(const Var* var) {
    require_ours(var);
    require(defined_in_[var->id] == kNone && !var->constant, "variable {} is defined twice",
            var->id);
    require(var->producer == node_, "variable {} names another producer", var->id);
    require(var->block == block_, "variable {} names another block", var->id);
    defined_in_[var->id] = stretch_;
  }

  void use(const Var* var) const {
    require_ours(var);
    if (var->constant) return;
    const int definition = defined_in_[var->id];
    const bool reachable = dominators_.immediate_dominator(stretch_) != kNone;
    require(!reachable || (definition != kNone && dominators_.dominates(definition, stretch_)),
            "no definition of variable {} dominates its use", var->id);
  }

  void use(const Sym& sym) const {
    sym.for_each_variable([&](const Sym& variable) {
      const Atom& atom = *variable.as_atom();
      if (atom.kind != Atom::Kind::Symbol || atom.id < 0 || atom.id >= graph_.var_count() ||
          graph_.var(atom.id)->type != Type::Int) {
        reject(to_text(variable) + " is no int variable");
      }
      use(graph_.var(atom.id));
    });
  }

  void use_layout(const Layout& layout) const {
    require(layout.sizes.size() == layout.strides.size(), "a layout has {} sizes but {} strides",
            layout.sizes.size(), layout.strides.size());
    for (const Sym& size : layout.sizes) use(size);
    for (const Sym& stride : layout.strides) use(stride);
    use(layout.offset);
  }

  void use_operand(const Operand& operand) const {
    if (const auto* var = std::get_if<Var*>(&operand)) {
      use(*var);
      require((*var)->type != Type::Int, "s{} is used other than by its symbol", (*var)->id);
    } else if (const auto* sym = std::get_if<Sym>(&operand)) {
      use(*sym);
    } else if (const auto* view = std::get_if<View>(&operand)) {
      use(view->buffer);
      require(view->buffer->type == Type::Buffer, "variable {} is viewed, but is no buffer",
              view->buffer->id);
      use_layout(*view);
    } else {
      require(!std::get<Value>(operand).is(Value::Tag::Int), "an int is a literal, not a Sym");
    }
  }

  const Graph& graph_;
  std::unordered_map<const Block*, int> first_stretch_;
  Successors successors_;
  Dominators dominators_;
  std::vector<int> defined_in_;     ///< By variable: the stretch.
  std::vector<const Block*> cold_;  ///< Guards' targets that are still to be followed.

  // The place that is being checked.
  const Block* block_ = nullptr;
  const Node* node_ = nullptr;
  int stretch_ = 0;
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).run(); }

}  // namespace braze::ir
