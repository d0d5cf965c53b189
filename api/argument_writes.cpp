#include "api/argument_writes.h"

#include <algorithm>

#include "api/engine.h"
#include "runtime/bound_call.h"
#include "runtime/outputs.h"
#include "runtime/state.h"

namespace braze::api {
namespace {

/// The value that this one was taken out of, through any number of containers.
const ir::Var* container_of(const ir::Var* var) {
  const ir::Node* node = var->producer;
  if (node == nullptr || node->op != ir::Op::Builtin) return var;
  const std::string& name = node->attribute("name").as_str();
  if (name != "tensor.storage" && name != "item_at" && name != "getitem") return var;
  const auto* outer = std::get_if<ir::Var*>(&node->inputs.front());
  return outer != nullptr ? container_of(*outer) : var;
}

}  // namespace

ArgumentWrites argument_writes_of(const ir::Graph& graph) {
  ArgumentWrites writes;
  const std::vector<ir::Var*>& parameters = graph.blocks.front()->parameters;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op != ir::Op::Store && node.op != ir::Op::Scatter) continue;
      const ir::Var* source = container_of(node.view(0).buffer);
      if (const auto found = std::ranges::find(parameters, source); found != parameters.end()) {
        writes.written.insert(found - parameters.begin());
      } else if (!source->constant) {
        writes.writes_elsewhere |= !source->producer || source->producer->op == ir::Op::Builtin ||
                                   source->producer->op == ir::Op::Dispatch;
      }
    }
  }
  return writes;
}

Writes writes_of(Engine& engine, std::string_view method, const Arguments& arguments) {
  const runtime::Method& callee = engine.method(method);
  runtime::BoundCall call;
  call.bind(callee, arguments.positional, arguments.named);
  const auto variant = std::static_pointer_cast<const SourcedVariant>(
      engine.variant_for(engine.site_of(callee, call.keywords), call.values, false));
  Writes writes{.may_write_others = variant->writes.writes_elsewhere ||
                                    runtime::touches_state(variant->program, engine)};
  for (const std::size_t position : variant->writes.written) {
    runtime::collect_tensors(call.values[position], writes.written);
  }
  return writes;
}

}  // namespace braze::api
