#include "ir/builder.h"

#include <utility>

namespace braze::ir {

Builder::Builder(Graph& graph, Block& block, std::list<Node>::iterator position, Origin origin)
    : graph_(graph), block_(block), position_(position), origin_(std::move(origin)) {}

Node& Builder::add(Op op, std::vector<Operand> inputs, std::vector<Var*> outputs,
                   std::map<std::string, Value> attributes) {
  return graph_.insert(block_, position_,
                       Node{.op = op,
                            .inputs = std::move(inputs),
                            .outputs = std::move(outputs),
                            .attributes = std::move(attributes),
                            .origin = origin_});
}

View Builder::make(Op op, std::vector<Operand> inputs, DType dtype, Layout layout,
                   std::map<std::string, Value> attributes) {
  Var* buffer = graph_.add_var(Type::Buffer);
  buffer->dtype = dtype;
  buffer->layout = std::move(layout);
  add(op, std::move(inputs), {buffer}, std::move(attributes));
  return View::of(buffer);
}

}  // namespace braze::ir
