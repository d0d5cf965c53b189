#include "ir/graph.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace braze::ir {

Layout Layout::contiguous(Syms sizes) {
  std::vector<int> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  return dense(std::move(sizes), order);
}

Layout Layout::dense(Syms sizes, std::span<const int> order) {
  Syms strides(sizes.size());
  Sym stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    strides[*dim] = stride;
    if (sizes[*dim] != 0) stride *= sizes[*dim];
  }
  return {std::move(sizes), std::move(strides), 0};
}

Sym Layout::offset_of(std::span<const Sym> indices) const {
  Sym result = offset;
  for (int dim = 0; dim < rank(); ++dim) result += indices[dim] * strides[dim];
  return result;
}

namespace {

bool same_elements(const Layout& a, const Layout& b) {
  for (int dim = 0; dim < a.rank(); ++dim) {
    if (a.sizes[dim] != 1 && a.strides[dim] != b.strides[dim]) return a.numel() == 0;
  }
  return true;
}

}  // namespace

bool Layout::is_contiguous() const { return same_elements(*this, contiguous(sizes)); }

bool Layout::is_dense() const { return same_elements(*this, dense(sizes, order())); }

std::vector<int> Layout::order() const {
  std::vector<int> moving;
  for (int dim = 0; dim < rank(); ++dim) {
    if (sizes[dim] != 1) moving.push_back(dim);
  }
  std::ranges::stable_sort(moving, std::greater(), [&](int dim) { return estimate(strides[dim]); });
  std::vector<int> result;
  auto next = moving.begin();
  result.reserve(rank());
  for (int dim = 0; dim < rank(); ++dim) result.push_back(sizes[dim] == 1 ? dim : *next++);
  return result;
}

std::string_view name_of(Op op) {
#define BRAZE_NAME(enumerator, name) name,
  static constexpr std::string_view kNames[] = {BRAZE_GRAPH_OPS(BRAZE_NAME)};
#undef BRAZE_NAME
  return kNames[static_cast<int>(op)];
}

Graph::Graph() { add_block(); }

Block& Graph::add_block() {
  return *blocks.emplace_back(std::make_unique<Block>(Block{.id = next_block_++}));
}

Var* Graph::add_var(Type type, Interval range) {
  Var* var = vars_.emplace_back(std::make_unique<Var>(Var{.id = var_count(), .type = type})).get();
  if (type == Type::Int) var->symbol = Sym::symbol(var->id, range);
  return var;
}

Var* Graph::add_parameter(Block& block, Type type, Interval range) {
  Var* parameter = block.parameters.emplace_back(add_var(type, range));
  parameter->block = &block;
  return parameter;
}

Var* Graph::constant(const std::shared_ptr<Storage>& storage, DType dtype) {
  Var*& var = constants_[storage.get()];
  if (var == nullptr || var->constant != storage) {
    var = add_var(Type::Buffer);
    var->dtype = dtype;
    var->constant = storage;
  }
  return var;
}

Node& Graph::insert(Block& block, std::list<Node>::iterator position, Node node) {
  Node& inserted = *block.nodes.insert(position, std::move(node));
  for (Var* output : inserted.outputs) {
    output->producer = &inserted;
    output->block = &block;
  }
  return inserted;
}

Graph Graph::clone() const {
  Graph copy;
  copy.blocks.clear();
  copy.next_block_ = next_block_;
  for (const auto& var : vars_) {
    Var& twin = *copy.vars_.emplace_back(std::make_unique<Var>(*var));
    twin.producer = nullptr;
    twin.block = nullptr;
    if (twin.constant) copy.constants_[twin.constant.get()] = &twin;
  }
  std::unordered_map<const Block*, Block*> twins;
  for (const auto& block : blocks) {
    twins[block.get()] = copy.blocks.emplace_back(std::make_unique<Block>(*block)).get();
  }
  const auto redirect = [&](Var*& var) { var = copy.var(var->id); };
  const auto redirect_all = [&](std::vector<Operand>& operands) {
    for (Operand& operand : operands) {
      if (auto* var = std::get_if<Var*>(&operand)) redirect(*var);
      if (auto* view = std::get_if<View>(&operand)) redirect(view->buffer);
    }
  };
  for (const auto& block : copy.blocks) {
    for (Var*& parameter : block->parameters) {
      redirect(parameter);
      parameter->block = block.get();
    }
    for (Node& node : block->nodes) {
      redirect_all(node.inputs);
      for (Var*& output : node.outputs) {
        redirect(output);
        output->producer = &node;
        output->block = block.get();
      }
      for (Edge& edge : node.targets) {
        edge.block = twins.at(edge.block);
        redirect_all(edge.arguments);
      }
    }
  }
  return copy;
}

namespace {

void for_each_symbol(const Graph& graph, const Sym& value, const std::function<void(Var*)>& visit) {
  if (value.is_constant()) return;
  value.for_each_variable([&](const Sym& symbol) { visit(graph.var(symbol.as_atom()->id)); });
}

void for_each_symbol(const Graph& graph, const Layout& layout,
                     const std::function<void(Var*)>& visit) {
  for (const Sym& size : layout.sizes) for_each_symbol(graph, size, visit);
  for (const Sym& stride : layout.strides) for_each_symbol(graph, stride, visit);
  for_each_symbol(graph, layout.offset, visit);
}

}  // namespace

void Graph::for_each_use(const Operand& operand, const std::function<void(Var*)>& visit) const {
  if (const auto* var = std::get_if<Var*>(&operand)) {
    visit(*var);
  } else if (const auto* value = std::get_if<Sym>(&operand)) {
    for_each_symbol(*this, *value, visit);
  } else if (const auto* view = std::get_if<View>(&operand)) {
    visit(view->buffer);
    for_each_symbol(*this, *view, visit);
  }
}

void Graph::for_each_use(const Node& node, const std::function<void(Var*)>& visit) const {
  for (const Operand& input : node.inputs) for_each_use(input, visit);
  for (const Var* output : node.outputs) for_each_symbol(*this, output->layout, visit);
  for (const Edge& edge : node.targets) {
    for (const Operand& argument : edge.arguments) for_each_use(argument, visit);
  }
}

}  // namespace braze::ir
