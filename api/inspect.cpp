#include "api/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "ir/graph_text.h"
#include "passes/passes.h"
#include "passes/schedule/schedule.h"

namespace braze::api {
namespace {

std::string parameter_text(const ir::source::Parameter& parameter) {
  using Kind = ir::source::Parameter::Kind;
  const char* stars = parameter.kind == Kind::Star       ? "*"
                      : parameter.kind == Kind::StarStar ? "**"
                                                         : "";
  return fmt::format("{}{}{}{}{}", stars, parameter.name, parameter.annotation.empty() ? "" : ": ",
                     parameter.annotation, parameter.default_index >= 0 ? " = ..." : "");
}

/// Each distinct kernel of the graph at one of the back end's stages.
std::string kernels_text(const ir::Graph& graph, Stage stage, const codegen::Jit& jit) {
  std::string text;
  std::unordered_set<std::string> seen;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op != ir::Op::Launch || !seen.insert(to_text(*node.launch.kernel)).second) continue;
      const ir::LoopNest nest = passes::schedule(*node.launch.kernel, jit.target());
      const std::string code = stage == Stage::Kernels ? to_text(*node.launch.kernel)
                               : stage == Stage::Loops ? to_text(nest)
                               : stage == Stage::Llvm  ? jit.llvm_text(nest)
                                                       : jit.assembly(nest);
      text += fmt::format("{}{} {}\n{}", text.empty() ? "" : "\n", stage == Stage::Llvm ? ";" : "#",
                          node.launch.name, code);
    }
  }
  return text;
}

Error error_of(const ir::Node& raise) {
  const auto* message = std::get_if<Value>(raise.inputs.data());
  return {
      raise.attributes.contains("unsupported") ? Error::Kind::Unsupported : Error::Kind::Program,
      raise.attribute("type").as_str(),
      message != nullptr ? message->as_str() : "(the message depends on the data)",
      ir::places_of(raise.origin)};
}

}  // namespace

std::string describe(Engine& engine) {
  std::string parameters;
  for (const auto& parameter : engine.session().entry_parameters()) {
    parameters += (parameters.empty() ? "" : ", ") + parameter_text(parameter);
  }
  const ir::source::Function* code = engine.session().entry_code();
  std::string text = fmt::format("{}({})\n", code != nullptr ? code->name : "entry", parameters);
  for (const auto& [name, tensor] : engine.session().entry_tensors()) {
    const ir::Syms sizes(tensor.sizes().begin(), tensor.sizes().end());
    text += fmt::format("  {}: {}{}\n", name, short_name_of(tensor.dtype()), to_text(sizes));
  }
  return text;
}

std::string inspect(Engine& engine, Stage stage, std::int64_t site,
                    std::span<const Value> arguments) {
  if (stage == Stage::Ast) return frontend::syntax_tree_text(*engine.top_level().range.file);
  if (stage == Stage::Source) return to_text(engine.top_level());
  ir::Graph graph = engine.specialise(site, arguments).graph;
  if (stage == Stage::Ir) {
    passes::simplify_control_flow(graph);
    passes::remove_dead_code(graph);
    return to_text(graph);
  }
  engine.optimize(graph);
  if (stage == Stage::Optimized) return to_text(graph);
  if (stage == Stage::Bytecode) return to_text(engine.emit(graph));
  return kernels_text(graph, stage, engine.kernels().jit());
}

std::vector<Error> check(Engine& engine, std::int64_t site, std::span<const Value> arguments) {
  std::vector<Error> errors;
  std::unordered_set<std::string> seen;
  const auto report = [&](Error error) {
    // One line may be reached through many callers.
    const Place place = error.places.empty() ? Place() : error.places.front();
    if (seen.insert(fmt::format("{}:{}:{}", place.file, place.line, error.message)).second) {
      errors.push_back(std::move(error));
    }
  };
  ir::Graph graph;
  try {
    graph = engine.specialise(site, arguments).graph;
  } catch (const Error&) {
    for (Error& error : engine.session().surveyed()) report(std::move(error));
    if (errors.empty()) throw;
    return errors;
  }
  // An error is certain only if no path returns. Those behind guards depend on the data even then.
  const bool returns = std::ranges::any_of(
      graph.blocks, [](const auto& block) { return block->nodes.back().op == ir::Op::Return; });
  std::unordered_set<const ir::Block*> cold;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      for (const ir::Edge& edge : node.targets) {
        if (node.op == ir::Op::Guard || cold.contains(block.get())) cold.insert(edge.block);
      }
    }
    const ir::Node& last = block->nodes.back();
    if (last.op != ir::Op::Raise) continue;
    Error error = error_of(last);
    const bool counts =
        error.kind == Error::Kind::Unsupported || (!returns && !cold.contains(block.get()));
    if (counts) report(std::move(error));
  }
  if (errors.empty()) {
    engine.optimize(graph);
    engine.emit(graph);
  }
  return errors;
}

}  // namespace braze::api
